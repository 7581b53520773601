/* ibv_modify_qp: which transitions exist, which attributes each takes, and their ranges. */
#include "command.h"
#include "engine.h"
#include "queue.h"
#include "settings.h"

enum { RC = 1 << IBV_QPT_RC, UC = 1 << IBV_QPT_UC, UD = 1 << IBV_QPT_UD, RAW = 1 << IBV_QPT_RAW_PACKET };
enum { XRC_SEND = 1 << IBV_QPT_XRC_SEND, XRC_RECV = 1 << IBV_QPT_XRC_RECV, XRC = XRC_SEND | XRC_RECV };

enum {
  PARTITION = IBV_QP_PKEY_INDEX | IBV_QP_PORT,
  PEER = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
  RC_RESPONDER = IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
  RC_REQUESTER = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC,
  BEFORE_RECEIVING = IBV_QP_ALT_PATH | IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX,
  WHILE_CONNECTED = IBV_QP_CUR_STATE | IBV_QP_ALT_PATH | IBV_QP_ACCESS_FLAGS | IBV_QP_PATH_MIG_STATE,
};

/* Apart from these, any state leads to RESET, and any but RESET to ERR. The mlx5 driver has no way into SQD. */
static const struct transition {
  enum ibv_qp_state from, to;
  unsigned types, required, optional;
} transitions[] = {
    {IBV_QPS_RESET, IBV_QPS_INIT, RC | UC | XRC, PARTITION | IBV_QP_ACCESS_FLAGS, 0},
    {IBV_QPS_RESET, IBV_QPS_INIT, UD, PARTITION | IBV_QP_QKEY, 0},
    {IBV_QPS_RESET, IBV_QPS_INIT, RAW, IBV_QP_PORT, 0},
    {IBV_QPS_INIT, IBV_QPS_INIT, RC | UC | XRC, 0, PARTITION | IBV_QP_ACCESS_FLAGS},
    {IBV_QPS_INIT, IBV_QPS_INIT, UD, 0, PARTITION | IBV_QP_QKEY},
    {IBV_QPS_INIT, IBV_QPS_INIT, RAW, 0, 0},
    {IBV_QPS_INIT, IBV_QPS_RTR, RC | XRC_RECV, PEER | RC_RESPONDER, BEFORE_RECEIVING},
    {IBV_QPS_INIT, IBV_QPS_RTR, UC | XRC_SEND, PEER, BEFORE_RECEIVING},
    {IBV_QPS_INIT, IBV_QPS_RTR, UD, 0, IBV_QP_PKEY_INDEX | IBV_QP_QKEY},
    {IBV_QPS_INIT, IBV_QPS_RTR, RAW, 0, 0},
    {IBV_QPS_RTR, IBV_QPS_RTS, RC, IBV_QP_SQ_PSN | RC_REQUESTER, WHILE_CONNECTED | IBV_QP_MIN_RNR_TIMER},
    {IBV_QPS_RTR, IBV_QPS_RTS, XRC_SEND, IBV_QP_SQ_PSN | RC_REQUESTER, WHILE_CONNECTED},
    {IBV_QPS_RTR, IBV_QPS_RTS, XRC_RECV, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT, WHILE_CONNECTED | IBV_QP_MIN_RNR_TIMER},
    {IBV_QPS_RTR, IBV_QPS_RTS, UC, IBV_QP_SQ_PSN, WHILE_CONNECTED},
    {IBV_QPS_RTR, IBV_QPS_RTS, UD, IBV_QP_SQ_PSN, IBV_QP_CUR_STATE | IBV_QP_QKEY},
    {IBV_QPS_RTR, IBV_QPS_RTS, RAW, 0, IBV_QP_RATE_LIMIT},
    {IBV_QPS_RTS, IBV_QPS_RTS, RC | XRC_RECV, 0, WHILE_CONNECTED | IBV_QP_MIN_RNR_TIMER},
    {IBV_QPS_RTS, IBV_QPS_RTS, UC | XRC_SEND, 0, WHILE_CONNECTED},
    {IBV_QPS_RTS, IBV_QPS_RTS, UD, 0, IBV_QP_CUR_STATE | IBV_QP_QKEY},
    {IBV_QPS_RTS, IBV_QPS_RTS, RAW, 0, IBV_QP_RATE_LIMIT},
    {IBV_QPS_SQE, IBV_QPS_RTS, UC, 0, IBV_QP_CUR_STATE | IBV_QP_ACCESS_FLAGS},
    {IBV_QPS_SQE, IBV_QPS_RTS, UD, 0, IBV_QP_CUR_STATE | IBV_QP_QKEY},
};

static const char *const state_names[] = {"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR"};

static const struct transition *find_transition(enum ibv_qp_type type, enum ibv_qp_state from, enum ibv_qp_state to) {
  static const struct transition without_attributes;
  if (to == IBV_QPS_RESET || (to == IBV_QPS_ERR && from != IBV_QPS_RESET)) return &without_attributes;
  for (const struct transition *row = transitions; row < transitions + COUNT(transitions); row++) {
    if (row->from == from && row->to == to && row->types & 1u << type) return row;
  }
  return NULL;
}

int check_transition_of(enum ibv_qp_type type, enum ibv_qp_state from, enum ibv_qp_state to, uint32_t mask) {
  if (from > IBV_QPS_ERR || to > IBV_QPS_ERR) return refuse(EINVAL, "there is no such state");
  const struct transition *transition = find_transition(type, from, to);
  if (!transition) return refuse(EINVAL, "there is no way from %s to %s", state_names[from], state_names[to]);
  uint32_t missing = transition->required & ~mask;
  uint32_t surplus = mask & ~(transition->required | transition->optional | IBV_QP_STATE);
  if (!missing && !surplus) return 0;
  return refuse(EINVAL, "%s to %s: attributes %#x are missing and %#x surplus", state_names[from], state_names[to],
                missing, surplus);
}

static int check_transition(const struct queue *queue, enum ibv_qp_state from, enum ibv_qp_state to, uint32_t mask) {
  int error = check_transition_of(queue->type, from, to, mask);
  if (error) return error;
  if (to == IBV_QPS_INIT && queue->was_reset && has_quirk(MODEL_NO_REUSE_AFTER_RESET)) {
    return refuse(EINVAL, "this card cannot use a queue pair again after a reset");
  }
  if (to != IBV_QPS_RESET && to != IBV_QPS_ERR && from != queue->state) {
    return refuse(EINVAL, "the card has the queue pair in %s, not %s", state_names[queue->state], state_names[from]);
  }
  return 0;
}

static int check_values(const struct device *device, const struct ib_uverbs_ex_modify_qp *request) {
  const struct ib_uverbs_modify_qp *given = &request->base;
  uint32_t mask = given->attr_mask;
  if (mask & IBV_QP_PORT && given->port_num != THE_PORT) return refuse(EINVAL, "there is no port %u", given->port_num);
  if (mask & IBV_QP_QKEY && given->qkey & CONTROLLED_QKEY && !settings.net_raw) {
    return refuse(EPERM, "a controlled Q_Key needs CAP_NET_RAW");
  }
  if (mask & IBV_QP_PKEY_INDEX && given->pkey_index >= device->pkey_table_length) {
    return refuse(EINVAL, "there is no P_Key index %u", given->pkey_index);
  }
  if (mask & IBV_QP_PATH_MTU &&
      (given->path_mtu < IBV_MTU_256 || given->path_mtu > MAX(device->active_mtu, IBV_MTU_4096))) {
    return refuse(EINVAL, "%u is no MTU", given->path_mtu);
  }
  if ((mask & IBV_QP_MAX_QP_RD_ATOMIC && given->max_rd_atomic > MAX_READ_DEPTH) ||
      (mask & IBV_QP_MAX_DEST_RD_ATOMIC && given->max_dest_rd_atomic > MAX_READ_DEPTH)) {
    return refuse(EINVAL, "a read depth is over %d", MAX_READ_DEPTH);
  }
  if (mask & IBV_QP_ALT_PATH) return refuse(device->ethernet ? EINVAL : EOPNOTSUPP, "the card has no alternate paths");
  if (mask & IBV_QP_RATE_LIMIT && request->rate_limit > MAX_RATE_LIMIT) {
    return refuse(EINVAL, "the rate limit is over %d kbit/s", MAX_RATE_LIMIT);
  }
  return mask & IBV_QP_AV ? address_check(device, &given->dest) : 0;
}

/* The card keeps a read depth as a logarithm. */
static uint8_t round_depth(uint8_t depth) { return depth <= 1 ? depth : 1 << (32 - __builtin_clz(depth - 1)); }

/* The driver cuts a value down to its field instead of refusing it, so a retry count of 8 means 0. */
static void store(struct ib_uverbs_modify_qp *set, const struct ib_uverbs_modify_qp *given) {
  uint32_t mask = given->attr_mask;
  if (mask & IBV_QP_AV) set->dest = given->dest;
  if (mask & IBV_QP_PORT) set->port_num = given->port_num;
  if (mask & IBV_QP_PKEY_INDEX) set->pkey_index = given->pkey_index;
  if (mask & IBV_QP_QKEY) set->qkey = given->qkey;
  if (mask & IBV_QP_ACCESS_FLAGS) set->qp_access_flags = given->qp_access_flags;
  if (mask & IBV_QP_PATH_MTU) set->path_mtu = given->path_mtu;
  if (mask & IBV_QP_DEST_QPN) set->dest_qp_num = given->dest_qp_num & LOW_24_BITS;
  if (mask & IBV_QP_RQ_PSN) set->rq_psn = given->rq_psn & LOW_24_BITS;
  if (mask & IBV_QP_SQ_PSN) set->sq_psn = given->sq_psn & LOW_24_BITS;
  if (mask & IBV_QP_MAX_QP_RD_ATOMIC) set->max_rd_atomic = round_depth(given->max_rd_atomic);
  if (mask & IBV_QP_MAX_DEST_RD_ATOMIC) set->max_dest_rd_atomic = round_depth(given->max_dest_rd_atomic);
  if (mask & IBV_QP_MIN_RNR_TIMER) set->min_rnr_timer = given->min_rnr_timer & 31;
  if (mask & IBV_QP_TIMEOUT) set->timeout = given->timeout & 31;
  if (mask & IBV_QP_RETRY_CNT) set->retry_cnt = given->retry_cnt & 7;
  if (mask & IBV_QP_RNR_RETRY) set->rnr_retry = given->rnr_retry & 7;
}

static void set_pacing(struct queue *queue, const struct command *command) {
  const struct ib_uverbs_ex_modify_qp *request = command->request;
  const struct mlx5_ib_modify_qp *driver = command->driver_request;
  if (request->base.attr_mask & IBV_QP_AV) queue->pacing = pacing_of_static_rate(request->base.dest.static_rate);
  if (request->base.attr_mask & IBV_QP_RATE_LIMIT) {
    queue->pacing =
        (struct pacing){.kilobits_per_second = request->rate_limit, .burst_bytes = driver->burst_info.max_burst_sz};
  }
}

/* The card answers a wish for options with those of them that it has. */
static void negotiate_ece(struct queue *queue, const struct command *command) {
  uint32_t wanted = ((const struct mlx5_ib_modify_qp *)command->driver_request)->ece_options;
  struct mlx5_ib_modify_qp_resp *reply = command->driver_reply;
  if (wanted && is_reliable(queue->type)) queue->ece_options = wanted & ECE_OPTIONS;
  reply->response_length = sizeof *reply;
  reply->ece_options = queue->ece_options;
}

/* The kernel drops what concerns the half that an XRC queue pair lacks, so that programs can treat it as RC. */
static uint32_t ignored_attributes(enum ibv_qp_type type) {
  return type == IBV_QPT_XRC_SEND ? RC_RESPONDER : type == IBV_QPT_XRC_RECV ? RC_REQUESTER & ~IBV_QP_TIMEOUT : 0;
}

int modify_qp(struct command *command) {
  const struct ib_uverbs_ex_modify_qp *request = command->request;
  const struct ib_uverbs_modify_qp *given = &request->base;
  uint32_t mask = given->attr_mask, known = (2 * IBV_QP_DEST_QPN - 1) | IBV_QP_RATE_LIMIT;
  if (mask & ~known) return refuse(EOPNOTSUPP, "attributes %#x are unknown", mask & ~known);
  struct queue *queue = object_find(command->context, QUEUE_PAIR, given->qp_handle);
  if (!queue) return EINVAL;
  queue_catch_up(queue);
  enum ibv_qp_state from = mask & IBV_QP_CUR_STATE ? given->cur_qp_state : queue->driver_state;
  enum ibv_qp_state to = mask & IBV_QP_STATE ? given->qp_state : from;
  int error = check_values(command->device, request);
  if (!error) error = check_transition(queue, from, to, mask & ~ignored_attributes(queue->type));
  if (error) return error;

  store(&queue->attributes, given);
  set_pacing(queue, command);
  negotiate_ece(queue, command);
  if (to == IBV_QPS_RESET) queue_reset(queue);
  if (to == IBV_QPS_ERR) queue_enter_error(queue);
  if (to == IBV_QPS_RTS) engine_wake();
  queue->state = queue->driver_state = to;
  return 0;
}
