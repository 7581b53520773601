/* Creating, arming, querying and destroying shared receive queues. */
#include "command.h"
#include "queue.h"

static uint32_t ceiling_log2(uint32_t value) { return value <= 1 ? 0 : 32 - __builtin_clz(value - 1); }

/* The first segment of an entry is its link. */
static uint32_t scatter_entries(const struct ring *ring) {
  return (1u << ring->entry_shift) / sizeof(struct mlx5_wqe_data_seg) - 1;
}

static void release_srq(void *self) {
  struct shared_receive_queue *srq = self;
  if (srq->cq) srq->cq->queues_served--;
}

int create_srq(struct command *command) {
  const struct ib_uverbs_create_srq *basic = command->request;
  struct ib_uverbs_create_xsrq typed = {.user_handle = basic->user_handle,
                                        .srq_type = IBV_SRQT_BASIC,
                                        .pd_handle = basic->pd_handle,
                                        .max_wr = basic->max_wr,
                                        .max_sge = basic->max_sge};
  struct command restated = *command;
  restated.request = &typed;
  return create_typed_srq(&restated);
}

int create_typed_srq(struct command *command) {
  const struct ib_uverbs_create_xsrq *request = command->request;
  const struct mlx5_ib_create_srq *driver = command->driver_request;
  struct object *domain = object_find(command->context, PROTECTION_DOMAIN, request->pd_handle);
  if (request->srq_type > IBV_SRQT_XRC) return refuse(EOPNOTSUPP, "tag matching is not modelled");
  bool xrc = request->srq_type == IBV_SRQT_XRC;
  struct object *xrc_domain = xrc ? object_find(command->context, XRC_DOMAIN, request->xrcd_handle) : NULL;
  struct object *cq = xrc ? object_find(command->context, COMPLETION_QUEUE, request->cq_handle) : NULL;
  if (!domain || (xrc && (!xrc_domain || !cq))) return EINVAL;
  if (request->max_wr >= MAX_QUEUE_DEPTH) return refuse(EINVAL, "an SRQ holds at most %d", MAX_QUEUE_DEPTH - 1);
  if (request->max_sge >= MAX_RECEIVE_WQE_BYTES / sizeof(struct mlx5_wqe_data_seg)) {
    return refuse(EINVAL, "%u scatter entries are too many", request->max_sge);
  }
  if (driver->flags & MLX5_SRQ_FLAG_SIGNATURE) return refuse(EOPNOTSUPP, "WQE signatures are not modelled");

  struct shared_receive_queue *srq = object_create(SHARED_RECEIVE_QUEUE, command->context, sizeof *srq, release_srq);
  srq->object.user_handle = request->user_handle;
  srq->domain = object_use(srq, domain);
  srq->xrc_domain = object_use(srq, xrc_domain);
  srq->cq = object_use(srq, cq);
  if (srq->cq) srq->cq->queues_served++;
  srq->user_index = driver->uidx;
  srq->ring = (struct ring){
      .entries = POINTER(driver->buf_addr),
      .doorbell = POINTER(driver->db_addr),
      .size = 1u << ceiling_log2(request->max_wr + 1),
      .entry_shift = ceiling_log2((MAX(request->max_sge, 1) + 1) * sizeof(struct mlx5_wqe_data_seg)),
  };
  struct ib_uverbs_create_srq_resp *reply = command->reply;
  reply->srq_handle = ((struct mlx5_ib_create_srq_resp *)command->driver_reply)->srqn = srq->object.number;
  reply->srqn = xrc ? srq->object.number : 0;
  reply->max_wr = srq->ring.size - 1;
  reply->max_sge = request->max_sge;
  return 0;
}

int modify_srq(struct command *command) {
  const struct ib_uverbs_modify_srq *request = command->request;
  struct shared_receive_queue *srq = object_find(command->context, SHARED_RECEIVE_QUEUE, request->srq_handle);
  if (!srq) return EINVAL;
  if (request->attr_mask & IBV_SRQ_MAX_WR) return refuse(EINVAL, "the card cannot resize an SRQ");
  if (!(request->attr_mask & IBV_SRQ_LIMIT)) return 0;
  if (request->srq_limit >= srq->ring.size) return refuse(EINVAL, "the limit is beyond the size of the SRQ");
  srq->limit = request->srq_limit;
  return 0;
}

int query_srq(struct command *command) {
  const struct ib_uverbs_query_srq *request = command->request;
  struct shared_receive_queue *srq = object_find(command->context, SHARED_RECEIVE_QUEUE, request->srq_handle);
  if (!srq) return EINVAL;
  *(struct ib_uverbs_query_srq_resp *)command->reply = (struct ib_uverbs_query_srq_resp){
      .max_wr = srq->ring.size - 1, .max_sge = scatter_entries(&srq->ring), .srq_limit = srq->limit};
  return 0;
}

int destroy_srq(struct command *command) {
  const struct ib_uverbs_destroy_srq *request = command->request;
  struct ib_uverbs_destroy_srq_resp *reply = command->reply;
  return destroy_by_handle(command, SHARED_RECEIVE_QUEUE, request->srq_handle, &reply->events_reported);
}
