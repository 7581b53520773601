/* rdma_init_qp_attr: the attributes with which a queue pair follows its identifier into each state. */
#include "cm.h"

uint8_t cm_route_timeout(const struct route *route) {
  int there_and_back = route->packet_lifetime + 1;
  /* The logarithm of a sum, rounded as the kernel does. */
  return MIN(MAX(there_and_back, ACK_DELAY) + (abs(there_and_back - ACK_DELAY) <= 1), 31);
}

static void to_init(const struct cm_id *id, struct ib_uverbs_qp_attr *reply) {
  reply->qp_attr_mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT;
  reply->port_num = THE_PORT;
  if (id->type == IBV_QPT_UD) {
    reply->qp_attr_mask |= IBV_QP_QKEY;
    reply->qkey = UDP_QKEY;
    return;
  }
  reply->qp_attr_mask |= IBV_QP_ACCESS_FLAGS;
  if (id->stage < CONNECTED) return;
  reply->qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
  if (id->responder_resources) reply->qp_access_flags |= IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;
}

/* The RNR timer stays 0, which is the longest: 655 ms. */
static void to_rtr(const struct cm_id *id, struct ib_uverbs_qp_attr *reply) {
  reply->qp_attr_mask = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
  reply->ah_attr = cm_address_vector(id, &id->route.destination);
  reply->path_mtu = id->route.mtu;
  reply->dest_qp_num = id->theirs.parameters.qp_num;
  reply->rq_psn = id->own.psn;
  if (id->type != IBV_QPT_RC) return;
  reply->qp_attr_mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
  reply->max_dest_rd_atomic = id->responder_resources;
}

/* Each end says how often the other is to retry for want of a receive. */
static void to_rts(const struct cm_id *id, struct ib_uverbs_qp_attr *reply) {
  reply->qp_attr_mask = IBV_QP_STATE | IBV_QP_SQ_PSN;
  reply->sq_psn = id->theirs.psn;
  if (id->type != IBV_QPT_RC) return;
  reply->qp_attr_mask |= IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT;
  reply->retry_cnt = id->retry_count;
  reply->rnr_retry = id->theirs.parameters.rnr_retry_count;
  reply->max_rd_atomic = id->initiator_depth;
  reply->timeout = id->ack_timeout_chosen ? id->ack_timeout : cm_route_timeout(&id->route);
}

int cm_queue_pair_attributes(struct cm_command *command) {
  const struct rdma_ucm_init_qp_attr *request = command->request;
  const struct cm_id *id = command->id;
  struct ib_uverbs_qp_attr *reply = command->reply;
  uint32_t state = reply->qp_state = request->qp_state;
  if (state > IBV_QPS_ERR) return refuse(EINVAL, "there is no such state");
  bool knows_peer = id->state >= REQUEST_RECEIVED && id->state <= CONNECTION_ESTABLISHED;
  if (id->stage < CONNECTED || id->type == IBV_QPT_UD ||
      (state == IBV_QPS_INIT && (knows_peer || id->state == REQUEST_SENT))) {
    to_init(id, reply);
  } else if (knows_peer && state == IBV_QPS_RTR) {
    to_rtr(id, reply);
  } else if (knows_peer && state == IBV_QPS_RTS) {
    to_rts(id, reply);
  } else {
    return refuse(EINVAL, "the connection is not at a point where a queue pair could enter state %u", state);
  }
  return 0;
}
