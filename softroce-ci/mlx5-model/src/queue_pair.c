/* Creating, querying and destroying queue pairs. */
#include "command.h"
#include "queue.h"
#include "settings.h"

static int check_type(const struct command *command, const struct ib_uverbs_ex_create_qp *request) {
  switch (request->qp_type) {
  case IBV_QPT_RC:
  case IBV_QPT_UC:
  case IBV_QPT_UD:
  case IBV_QPT_XRC_SEND:
  case IBV_QPT_XRC_RECV:
    return 0;
  case IBV_QPT_RAW_PACKET:
    if (!settings.net_raw) return refuse(EPERM, "a raw packet queue pair needs CAP_NET_RAW");
    return command->device->ethernet ? 0 : refuse(EOPNOTSUPP, "a raw packet queue pair needs an Ethernet port");
  case IBV_QPT_DRIVER:
    return refuse(EOPNOTSUPP, "DC is not modelled");
  default:
    return refuse(EINVAL, "%u is no queue pair type", request->qp_type);
  }
}

static int check_flags(const struct ib_uverbs_ex_create_qp *request, const struct mlx5_ib_create_qp *driver) {
  uint32_t allowed = IBV_QP_CREATE_BLOCK_SELF_MCAST_LB;
  if (request->qp_type == IBV_QPT_RAW_PACKET) allowed |= IBV_QP_CREATE_CVLAN_STRIPPING;
  if (request->create_flags & ~allowed) {
    return refuse(EOPNOTSUPP, "this queue pair cannot have creation flags %#x", request->create_flags & ~allowed);
  }
  if (driver->flags & (MLX5_QP_FLAG_SIGNATURE | MLX5_QP_FLAG_PACKET_BASED_CREDIT_MODE)) {
    return refuse(EOPNOTSUPP, "WQE signatures and packet-based credits are not modelled");
  }
  if (driver->sq_wqe_count > MAX_QUEUE_DEPTH || driver->rq_wqe_count > MAX_QUEUE_DEPTH) {
    return refuse(EINVAL, "a ring holds at most %d entries", MAX_QUEUE_DEPTH);
  }
  return 0;
}

static void lay_out_rings(struct queue *queue, const struct mlx5_ib_create_qp *driver) {
  const __be32 *doorbell = POINTER(driver->db_addr);
  char *memory = POINTER(driver->buf_addr);
  queue->receives = (struct ring){.entries = memory,
                                  .doorbell = doorbell + MLX5_RCV_DBR,
                                  .size = queue->srq ? 0 : driver->rq_wqe_count,
                                  .entry_shift = driver->rq_wqe_shift};
  char *after_receives = memory + ((size_t)driver->rq_wqe_count << driver->rq_wqe_shift);
  queue->sends = (struct ring){.entries = driver->sq_buf_addr ? POINTER(driver->sq_buf_addr) : after_receives,
                               .doorbell = doorbell + MLX5_SND_DBR,
                               .size = driver->sq_wqe_count,
                               .entry_shift = MLX5_SEND_WQE_SHIFT};
}

static void apply_flags(struct queue *queue, const struct ib_uverbs_ex_create_qp *request, uint32_t driver_flags) {
  bool scatter = driver_flags & MLX5_QP_FLAG_SCATTER_CQE;
  queue->signals_all = request->sq_sig_all;
  queue->receives_into_cqe = scatter && (queue->type == IBV_QPT_RC || queue->type == IBV_QPT_UC);
  queue->responses_into_cqe =
      scatter && queue->type == IBV_QPT_RC && (request->sq_sig_all || driver_flags & MLX5_QP_FLAG_ALLOW_SCATTER_CQE);
  queue->strips_vlan = request->create_flags & IBV_QP_CREATE_CVLAN_STRIPPING;
  queue->blocks_own_multicast = request->create_flags & IBV_QP_CREATE_BLOCK_SELF_MCAST_LB;
}

/* What a queue pair is made from. XRC's two kinds each lack some of it. */
struct parents {
  struct object *domain, *xrc_domain;
  struct completion_queue *send_cq, *receive_cq;
  struct shared_receive_queue *srq;
};

static int find_parents(const struct command *command, struct parents *found) {
  const struct ib_uverbs_ex_create_qp *request = command->request;
  const struct mlx5_ib_create_qp *driver = command->driver_request;
  const struct context *context = command->context;
  if (request->qp_type == IBV_QPT_XRC_RECV) {
    found->xrc_domain = object_find(context, XRC_DOMAIN, request->pd_handle);
    return found->xrc_domain ? 0 : EINVAL;
  }
  found->domain = object_find(context, PROTECTION_DOMAIN, request->pd_handle);
  found->send_cq = object_find(context, COMPLETION_QUEUE, request->send_cq_handle);
  if (!found->domain || !found->send_cq) return EINVAL;
  uint32_t sends = driver->sq_wqe_count > 0;
  if (request->qp_type == IBV_QPT_XRC_SEND) {
    return request->is_srq ? refuse(EINVAL, "an XRC sender takes no SRQ") : cq_check_sharing(found->send_cq, sends);
  }
  found->receive_cq = object_find(context, COMPLETION_QUEUE, request->recv_cq_handle);
  found->srq = request->is_srq ? object_find(context, SHARED_RECEIVE_QUEUE, request->srq_handle) : NULL;
  if (!found->receive_cq || (request->is_srq && !found->srq)) return EINVAL;
  if (found->srq && found->srq->xrc_domain) return refuse(EINVAL, "the SRQ is for XRC");
  if (request->qp_type != IBV_QPT_RAW_PACKET && found->send_cq->real_time != found->receive_cq->real_time) {
    return refuse(EOPNOTSUPP, "the two CQs have different formats of timestamp");
  }
  uint32_t receives = driver->rq_wqe_count || found->srq;
  int error = cq_check_sharing(found->send_cq, sends + (found->receive_cq == found->send_cq ? receives : 0));
  return error ? error : cq_check_sharing(found->receive_cq, receives);
}

int create_qp(struct command *command) {
  const struct ib_uverbs_ex_create_qp *request = command->request;
  const struct mlx5_ib_create_qp *driver = command->driver_request;
  int error = check_type(command, request);
  if (error) return error;
  if (request->comp_mask & IB_UVERBS_CREATE_QP_MASK_IND_TABLE) return create_rss_qp(command);

  struct parents parents = {0};
  error = find_parents(command, &parents);
  if (!error) error = check_flags(request, driver);
  if (error) return error;
  if (object_count(QUEUE_PAIR) == MAX_QUEUE_PAIRS) return refuse(ENOMEM, "the card has no queue pair left");

  struct queue *queue = object_create(QUEUE_PAIR, command->context, sizeof *queue, queue_release);
  queue->object.user_handle = request->user_handle;
  queue->type = request->qp_type;
  queue->user_index = driver->uidx;
  queue->domain = object_use(queue, parents.domain);
  queue->xrc_domain = object_use(queue, parents.xrc_domain);
  queue->send_cq = object_use(queue, parents.send_cq);
  queue->receive_cq = object_use(queue, parents.receive_cq);
  queue->srq = object_use(queue, parents.srq);
  queue->ece_options = driver->ece_options && is_reliable(queue->type) ? ECE_OPTIONS : 0;
  ((struct mlx5_ib_create_qp_resp *)command->driver_reply)->ece_options = queue->ece_options;
  queue->gather_limit = settings.gather_limit;
  queue->inline_limit = has_quirk(MODEL_NO_INLINE_DATA) ? 0 : settings.inline_limit;
  lay_out_rings(queue, driver);
  apply_flags(queue, request, driver->flags);
  if (!queue->send_cq) queue->sends.size = 0;
  if (!queue->receive_cq) queue->receives.size = 0;
  queue_join_cqs(queue);

  struct ib_uverbs_ex_create_qp_resp *reply = command->reply;
  reply->base.qp_handle = reply->base.qpn = queue->object.number;
  reply->base.max_send_wr = request->max_send_wr;
  reply->base.max_recv_wr = request->max_recv_wr;
  reply->base.max_send_sge = MIN(request->max_send_sge, settings.gather_limit);
  reply->base.max_recv_sge = request->max_recv_sge;
  reply->base.max_inline_data = MIN(request->max_inline_data, settings.inline_limit);
  reply->response_length = sizeof *reply;
  return 0;
}

static int check_query(const struct queue *queue) {
  if (has_quirk(MODEL_NO_QUERY_QP)) return refuse(EOPNOTSUPP, "this driver cannot query a queue pair");
  return queue->receives_failed ? refuse(EINVAL, "the receive queue is in ERR and the send queue is not") : 0;
}

int query_qp(struct command *command) {
  const struct ib_uverbs_query_qp *request = command->request;
  struct queue *queue = object_find(command->context, QUEUE_PAIR, request->qp_handle);
  if (!queue) return EINVAL;
  int error = check_query(queue);
  if (error) return error;
  const struct ib_uverbs_modify_qp *set = &queue->attributes;
  const struct ring *receives = &queue->receives;
  queue->driver_state = queue->state;
  *(struct ib_uverbs_query_qp_resp *)command->reply = (struct ib_uverbs_query_qp_resp){
      .dest = set->dest,
      .max_recv_wr = receives->size,
      .max_recv_sge = receives->size ? (1u << receives->entry_shift) / sizeof(struct mlx5_wqe_data_seg) : 0,
      .qkey = set->qkey,
      .rq_psn = set->rq_psn,
      .sq_psn = set->sq_psn,
      .dest_qp_num = set->dest_qp_num,
      .qp_access_flags = set->qp_access_flags,
      .pkey_index = set->pkey_index,
      .qp_state = queue->state,
      .cur_qp_state = queue->state,
      .path_mtu = queue->type == IBV_QPT_UD ? IBV_MTU_4096 : set->path_mtu,
      .max_rd_atomic = set->max_rd_atomic,
      .max_dest_rd_atomic = set->max_dest_rd_atomic,
      .min_rnr_timer = set->min_rnr_timer,
      .port_num = set->port_num,
      .timeout = set->timeout,
      .retry_cnt = set->retry_cnt,
      .rnr_retry = set->rnr_retry,
      .sq_sig_all = queue->signals_all,
  };
  return 0;
}

int destroy_qp(struct command *command) {
  const struct ib_uverbs_destroy_qp *request = command->request;
  struct ib_uverbs_destroy_qp_resp *reply = command->reply;
  enum kind kind = object_with_number(RSS_QUEUE_PAIR, request->qp_handle) ? RSS_QUEUE_PAIR : QUEUE_PAIR;
  queue_catch_up(object_with_number(QUEUE_PAIR, request->qp_handle));
  return destroy_by_handle(command, kind, request->qp_handle, &reply->events_reported);
}
