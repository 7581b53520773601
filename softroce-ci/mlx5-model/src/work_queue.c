/* Creating, modifying and destroying work queues. */
#include "command.h"
#include "queue.h"

int create_wq(struct command *command) {
  const struct ib_uverbs_ex_create_wq *request = command->request;
  const struct mlx5_ib_create_wq *driver = command->driver_request;
  if (!command->device->ethernet) return refuse(EOPNOTSUPP, "a work queue needs an Ethernet port");
  struct object *domain = object_find(command->context, PROTECTION_DOMAIN, request->pd_handle);
  struct completion_queue *cq = object_find(command->context, COMPLETION_QUEUE, request->cq_handle);
  if (!domain || !cq) return EINVAL;
  if (request->wq_type != IBV_WQT_RQ) return refuse(EINVAL, "%u is no work queue type", request->wq_type);
  if (!driver->rq_wqe_count || driver->rq_wqe_count > MAX_QUEUE_DEPTH) {
    return refuse(EINVAL, "a work queue holds from 1 to %d receives", MAX_QUEUE_DEPTH);
  }
  if (request->create_flags & ~IBV_WQ_FLAGS_CVLAN_STRIPPING || driver->flags || driver->comp_mask) {
    return refuse(EOPNOTSUPP, "of the options of a work queue the card has only VLAN stripping");
  }
  int error = cq_check_sharing(cq, 1);
  if (error) return error;

  struct queue *queue = object_create(WORK_QUEUE, command->context, sizeof *queue, queue_release);
  queue->object.user_handle = request->user_handle;
  queue->type = IBV_QPT_RAW_PACKET;
  queue->user_index = driver->user_index;
  queue->domain = object_use(queue, domain);
  queue->receive_cq = object_use(queue, cq);
  queue->strips_vlan = request->create_flags & IBV_WQ_FLAGS_CVLAN_STRIPPING;
  queue->receives = (struct ring){.entries = POINTER(driver->buf_addr),
                                  .doorbell = (const __be32 *)POINTER(driver->db_addr) + MLX5_RCV_DBR,
                                  .size = driver->rq_wqe_count,
                                  .entry_shift = driver->rq_wqe_shift};
  queue_join_cqs(queue);
  struct ib_uverbs_ex_create_wq_resp *reply = command->reply;
  *reply = (struct ib_uverbs_ex_create_wq_resp){.response_length = sizeof *reply,
                                                .wq_handle = queue->object.number,
                                                .max_wr = request->max_wr,
                                                .max_sge = request->max_sge,
                                                .wqn = queue->object.number};
  return 0;
}

static bool transition_exists(enum ibv_qp_state from, enum ibv_qp_state to) {
  return from == IBV_QPS_RTR || to == (from == IBV_QPS_RESET ? IBV_QPS_RTR : IBV_QPS_RESET);
}

static const char *state_name(enum ibv_qp_state state) {
  return state == IBV_QPS_RESET ? "RESET" : state == IBV_QPS_RTR ? "RDY" : "ERR";
}

int modify_wq(struct command *command) {
  static const enum ibv_qp_state states[] = {
      [IBV_WQS_RESET] = IBV_QPS_RESET, [IBV_WQS_RDY] = IBV_QPS_RTR, [IBV_WQS_ERR] = IBV_QPS_ERR};
  const struct ib_uverbs_ex_modify_wq *request = command->request;
  uint32_t mask = request->attr_mask;
  if (!mask || mask >= IBV_WQ_ATTR_RESERVED) return refuse(EINVAL, "%#x is no mask for a work queue", mask);
  struct queue *queue = object_find(command->context, WORK_QUEUE, request->wq_handle);
  if (!queue) return EINVAL;
  if ((mask & IBV_WQ_ATTR_CURR_STATE && request->curr_wq_state > IBV_WQS_ERR) ||
      (mask & IBV_WQ_ATTR_STATE && request->wq_state > IBV_WQS_ERR)) {
    return refuse(EINVAL, "there is no such state");
  }
  uint32_t changed_flags = mask & IBV_WQ_ATTR_FLAGS ? request->flags_mask : 0;
  if (changed_flags & IBV_WQ_FLAGS_PCI_WRITE_END_PADDING) return refuse(EOPNOTSUPP, "padding cannot be changed");
  enum ibv_qp_state from = mask & IBV_WQ_ATTR_CURR_STATE ? states[request->curr_wq_state] : queue->driver_state;
  enum ibv_qp_state to = mask & IBV_WQ_ATTR_STATE ? states[request->wq_state] : from;
  if (from != queue->state) {
    return refuse(EINVAL, "the card has the work queue in %s, not %s", state_name(queue->state), state_name(from));
  }
  if (!transition_exists(from, to)) {
    return refuse(EINVAL, "there is no way from %s to %s", state_name(from), state_name(to));
  }

  if (changed_flags & IBV_WQ_FLAGS_CVLAN_STRIPPING) queue->strips_vlan = request->flags & IBV_WQ_FLAGS_CVLAN_STRIPPING;
  if (to == IBV_QPS_RESET) queue_reset(queue);
  if (to == IBV_QPS_ERR) queue_enter_error(queue);
  queue->state = queue->driver_state = to;
  return 0;
}

int destroy_wq(struct command *command) {
  const struct ib_uverbs_ex_destroy_wq *request = command->request;
  struct ib_uverbs_ex_destroy_wq_resp *reply = command->reply;
  reply->response_length = sizeof *reply;
  return destroy_by_handle(command, WORK_QUEUE, request->wq_handle, &reply->events_reported);
}
