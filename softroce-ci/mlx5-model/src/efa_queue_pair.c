/* EFA's UD and SRD queue pairs: their commands, and taking requests from their rings. */
#include <rdma/efa-abi.h>

#include "efa.h"
#include "engine.h"
#include "fork.h"
#include "queue.h"

enum { RECEIVE_DOORBELL_OFFSET = 64, FOR_EVER = 7 };

/* libefa finds a queue pair by the low bits of its number, as this does. */
static struct efa_pair *pairs[EFA_MAX_QUEUE_PAIRS];

AFTER_FORK(forget_pairs) { memset(pairs, 0, sizeof pairs); }

struct efa_pair *efa_pair_with_number(uint32_t number) {
  struct efa_pair *pair = pairs[number % EFA_MAX_QUEUE_PAIRS];
  return pair && pair->number == number ? pair : NULL;
}

/* Goes round, so that a stale number stays invalid for long. */
static uint16_t free_number(void) {
  static uint16_t last;
  do last = (last + 1) % (1 << EFA_INDEX_BITS);
  while (pairs[last % EFA_MAX_QUEUE_PAIRS]);
  return own_process << EFA_INDEX_BITS | last;
}

static uint8_t sub_cq_of(const struct efa_pair *pair, bool receives) { return (pair->number + receives) % EFA_SUB_CQS; }

void efa_take_requests(struct efa_pair *pair) {
  uint16_t posted = __atomic_load_n(pair->send_doorbell, __ATOMIC_ACQUIRE);
  for (; pair->sends_taken != posted && pair->request_count < pair->sizes.max_send_wr; pair->sends_taken++) {
    pair->requests[pair->request_count++] =
        (struct efa_request){.wqe = pair->sends[pair->sends_taken % pair->sizes.max_send_wr]};
  }
}

void efa_end_request(struct efa_pair *pair, struct efa_request *request, enum efa_status status) {
  request->ended = true;
  efa_cq_add(pair->send_cq, sub_cq_of(pair, false),
             (struct efa_cqe){.id = request->wqe.id,
                              .status = status,
                              .flags = EFA_OF_SENDS | request->wqe.operation << EFA_OPERATION_SHIFT,
                              .queue_pair = pair->number});
}

void efa_drop_ended_requests(struct efa_pair *pair) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < pair->request_count; i++) {
    if (!pair->requests[i].ended) pair->requests[kept++] = pair->requests[i];
  }
  pair->request_count = kept;
}

int efa_take_receive(struct efa_pair *pair, struct efa_receive_range ranges[EFA_MAX_SCATTER]) {
  int count = 0;
  do ranges[count] = pair->receives[pair->receives_taken++ % pair->receive_ring_size];
  while (!ranges[count++].is_last && count < EFA_MAX_SCATTER);
  return count;
}

void efa_end_receive(struct efa_pair *pair, struct efa_cqe entry) {
  entry.flags |= EFA_OF_RECEIVES;
  entry.queue_pair = pair->number;
  efa_cq_add(pair->receive_cq, sub_cq_of(pair, true), entry);
}

static void end_every_request(struct efa_pair *pair, enum efa_status status) {
  efa_take_requests(pair);
  for (uint32_t i = 0; i < pair->request_count; i++) {
    if (!pair->requests[i].ended) efa_end_request(pair, &pair->requests[i], status);
  }
  pair->request_count = 0;
  efa_cq_write(pair->send_cq);
}

void efa_complete_sends(struct efa_pair *pair) { end_every_request(pair, EFA_OK); }

void efa_pair_enter_error(struct efa_pair *pair) {
  pair->state = IBV_QPS_ERR;
  end_every_request(pair, EFA_FLUSHED);
  while (efa_has_receive(pair)) {
    struct efa_receive_range ranges[EFA_MAX_SCATTER];
    efa_take_receive(pair, ranges);
    efa_end_receive(pair, (struct efa_cqe){.id = ranges[0].id, .status = EFA_FLUSHED});
  }
  efa_cq_write(pair->receive_cq);
}

/* Its flushed requests stay in the CQs, where libefa then finds entries of a queue pair that it does not know. */
static void release_pair(void *self) {
  struct efa_pair *pair = self;
  if (pair->state != IBV_QPS_RESET && !pair->queue.object.context->removed) efa_pair_enter_error(pair);
  pairs[pair->number % EFA_MAX_QUEUE_PAIRS] = NULL;
  free(pair->requests);
  efa_queue_unmap(&pair->queue);
}

static int check_request(const struct ib_uverbs_ex_create_qp *request, const struct efa_ibv_create_qp *driver) {
  if (request->max_send_wr > EFA_MAX_SEND_DEPTH || request->max_recv_wr > EFA_MAX_RECEIVE_DEPTH ||
      request->max_send_sge > EFA_MAX_GATHER || request->max_recv_sge > EFA_MAX_SCATTER ||
      request->max_inline_data > EFA_MAX_INLINE) {
    return refuse(EINVAL, "a depth, a scatter list or the inline data is over the device's limit");
  }
  bool srd = request->qp_type == IBV_QPT_DRIVER && driver->driver_qp_type == EFA_QP_DRIVER_TYPE_SRD;
  if (!srd && request->qp_type != IBV_QPT_UD) return refuse(EOPNOTSUPP, "the device has only UD and SRD");
  if (request->is_srq || request->create_flags) return refuse(EOPNOTSUPP, "the device has no SRQ and no flags");
  if (driver->sq_ring_size != request->max_send_wr * sizeof(struct efa_wqe) || !driver->sq_ring_size) {
    return refuse(EINVAL, "the send ring does not fit its depth");
  }
  return object_count(EFA_QUEUE_PAIR) < EFA_MAX_QUEUE_PAIRS ? 0 : refuse(ENOMEM, "the device has no queue pair left");
}

/* Its memory is the send ring, the receive ring, and a page for both doorbells. */
static void lay_out(struct efa_pair *pair, const struct efa_ibv_create_qp *driver, void *driver_reply) {
  size_t receives = whole_pages(driver->sq_ring_size), doorbells = receives + whole_pages(driver->rq_ring_size);
  char *memory = pair->queue.memory;
  pair->sends = (const void *)memory;
  pair->receives = (const void *)(memory + receives);
  pair->receive_ring_size = driver->rq_ring_size / sizeof *pair->receives;
  pair->send_doorbell = (const void *)(memory + doorbells);
  pair->receive_doorbell = (const void *)(memory + doorbells + RECEIVE_DOORBELL_OFFSET);
  *(struct efa_ibv_create_qp_resp *)driver_reply =
      (struct efa_ibv_create_qp_resp){.rq_db_offset = RECEIVE_DOORBELL_OFFSET,
                                      .rq_mmap_key = efa_mapping_key(&pair->queue, receives),
                                      .rq_mmap_size = doorbells - receives,
                                      .rq_db_mmap_key = efa_mapping_key(&pair->queue, doorbells),
                                      .sq_db_mmap_key = efa_mapping_key(&pair->queue, doorbells),
                                      .llq_desc_mmap_key = efa_mapping_key(&pair->queue, 0),
                                      .send_sub_cq_idx = sub_cq_of(pair, false),
                                      .recv_sub_cq_idx = sub_cq_of(pair, true)};
}

int efa_create_qp(struct command *command) {
  const struct ib_uverbs_ex_create_qp *request = command->request;
  const struct efa_ibv_create_qp *driver = command->driver_request;
  struct object *domain = object_find(command->context, PROTECTION_DOMAIN, request->pd_handle);
  struct efa_cq *send_cq = object_find(command->context, EFA_COMPLETION_QUEUE, request->send_cq_handle);
  struct efa_cq *receive_cq = object_find(command->context, EFA_COMPLETION_QUEUE, request->recv_cq_handle);
  int error = domain && send_cq && receive_cq ? check_request(request, driver) : EINVAL;
  if (error) return error;

  size_t memory = whole_pages(driver->sq_ring_size) + whole_pages(driver->rq_ring_size) + whole_pages(1);
  struct efa_pair *pair = efa_queue_create(EFA_QUEUE_PAIR, command->context, sizeof *pair, memory, release_pair);
  if (!pair) return refuse(ENOMEM, "the host has no memory for the queue pair");
  pair->queue.object.user_handle = request->user_handle;
  pair->number = free_number();
  pairs[pair->number % EFA_MAX_QUEUE_PAIRS] = pair;
  pair->reliable = request->qp_type == IBV_QPT_DRIVER;
  pair->rnr_retry = FOR_EVER;
  pair->sizes = (struct ib_uverbs_qp_cap){request->max_send_wr, request->max_recv_wr, request->max_send_sge,
                                          request->max_recv_sge, request->max_inline_data};
  pair->domain = object_use(pair, domain);
  pair->send_cq = object_use(pair, send_cq);
  pair->receive_cq = object_use(pair, receive_cq);
  pair->requests = allocate(request->max_send_wr * sizeof *pair->requests);
  lay_out(pair, driver, command->driver_reply);

  struct ib_uverbs_ex_create_qp_resp *reply = command->reply;
  reply->response_length = sizeof *reply;
  reply->base = (struct ib_uverbs_create_qp_resp){.qp_handle = pair->queue.object.number,
                                                  .qpn = pair->number,
                                                  .max_send_wr = request->max_send_wr,
                                                  .max_recv_wr = request->max_recv_wr,
                                                  .max_send_sge = request->max_send_sge,
                                                  .max_recv_sge = request->max_recv_sge,
                                                  .max_inline_data = request->max_inline_data};
  return 0;
}

/* SRD takes the steps of UD, and on the last of them also a count of retries. */
static int check_change(const struct efa_pair *pair, const struct ib_uverbs_modify_qp *given, enum ibv_qp_state to) {
  uint32_t mask = given->attr_mask;
  uint32_t known = IBV_QP_STATE | IBV_QP_CUR_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
                   IBV_QP_QKEY | IBV_QP_SQ_PSN | IBV_QP_RNR_RETRY;
  if (mask & ~known) return refuse(EOPNOTSUPP, "the driver cannot modify %#x", mask & ~known);
  bool takes_retries = pair->reliable && pair->state == IBV_QPS_RTR && to == IBV_QPS_RTS;
  int error = check_transition_of(IBV_QPT_UD, pair->state, to, takes_retries ? mask & ~IBV_QP_RNR_RETRY : mask);
  if (error) return error;
  if (mask & IBV_QP_PORT && given->port_num != THE_PORT) return refuse(EINVAL, "there is no port %u", given->port_num);
  return mask & IBV_QP_PKEY_INDEX && given->pkey_index ? refuse(EOPNOTSUPP, "the port has one P_Key") : 0;
}

static void reset(struct efa_pair *pair) {
  pair->request_count = pair->sends_taken = pair->receives_taken = 0;
  *(uint32_t *)pair->send_doorbell = *(uint32_t *)pair->receive_doorbell = 0;
}

int efa_modify_qp(struct command *command) {
  const struct ib_uverbs_modify_qp *given = command->request;
  struct efa_pair *pair = object_find(command->context, EFA_QUEUE_PAIR, given->qp_handle);
  if (!pair) return EINVAL;
  enum ibv_qp_state to = given->attr_mask & IBV_QP_STATE ? given->qp_state : pair->state;
  int error = check_change(pair, given, to);
  if (error) return error;
  if (given->attr_mask & IBV_QP_QKEY) pair->qkey = given->qkey;
  if (given->attr_mask & IBV_QP_SQ_PSN) pair->send_psn = given->sq_psn;
  if (given->attr_mask & IBV_QP_RNR_RETRY) pair->rnr_retry = given->rnr_retry;
  if (to == IBV_QPS_RESET) reset(pair);
  if (to == IBV_QPS_ERR) efa_pair_enter_error(pair);
  if (to == IBV_QPS_RTS) engine_wake();
  pair->state = to;
  return 0;
}

int efa_query_qp(struct command *command) {
  const struct ib_uverbs_query_qp *request = command->request;
  const struct efa_pair *pair = object_find(command->context, EFA_QUEUE_PAIR, request->qp_handle);
  if (!pair) return EINVAL;
  uint32_t unknown = request->attr_mask & ~(IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY |
                                            IBV_QP_SQ_PSN | IBV_QP_CAP | IBV_QP_RNR_RETRY);
  if (unknown) return refuse(EOPNOTSUPP, "the driver cannot query %#x", unknown);
  *(struct ib_uverbs_query_qp_resp *)command->reply =
      (struct ib_uverbs_query_qp_resp){.qp_state = pair->state,
                                       .qkey = pair->qkey,
                                       .sq_psn = pair->send_psn,
                                       .port_num = THE_PORT,
                                       .rnr_retry = pair->rnr_retry,
                                       .max_send_wr = pair->sizes.max_send_wr,
                                       .max_recv_wr = pair->sizes.max_recv_wr,
                                       .max_send_sge = pair->sizes.max_send_sge,
                                       .max_recv_sge = pair->sizes.max_recv_sge,
                                       .max_inline_data = pair->sizes.max_inline_data};
  return 0;
}

int efa_destroy_qp(struct command *command) {
  const struct ib_uverbs_destroy_qp *request = command->request;
  return destroy_by_handle(command, EFA_QUEUE_PAIR, request->qp_handle, NULL);
}
