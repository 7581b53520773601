/* The requester of RC, UC and XRC: its retries, and what it does with an answer. */
#include "connected.h"

#include "clock.h"
#include "fabric.h"

/* A real card may retry for minutes before it gives up on a peer, which no test wants to wait for. */
#define LONGEST_PEER_WAIT_NANOSECONDS 250000000ull
#define FOR_EVER UINT64_MAX

static uint64_t patience_for_peer(const struct queue *queue) {
  if (!queue->attributes.timeout) return FOR_EVER;
  uint64_t total = (4096ull << queue->attributes.timeout) * (queue->attributes.retry_cnt + 1);
  return MIN(total, LONGEST_PEER_WAIT_NANOSECONDS);
}

/* The RNR timer's codes run 10, 20, 30, 40, 60, 80, 120 ... microseconds, and 0 follows 31. */
static uint64_t patience_for_receive(const struct queue *queue, uint8_t timer) {
  if (queue->attributes.rnr_retry == 7) return FOR_EVER;
  unsigned code = timer ? timer : 32;
  uint64_t delay = code == 1 ? 10000 : (code % 2 ? 15000ull : 10000ull) << code / 2;
  return delay * queue->attributes.rnr_retry;
}

static int retry(struct queue *queue, enum wait_reason reason, uint64_t patience, int syndrome) {
  uint64_t now = now_nanoseconds();
  if (queue->waiting != reason) queue->waiting_since = now;
  queue->waiting = reason;
  return now - queue->waiting_since < patience ? NOT_YET : syndrome;
}

static void take_response(const struct queue *queue, struct request *request, const void *bytes, uint32_t length) {
  request->completion.byte_cnt = htobe32(length);
  if (queue->responses_into_cqe && request->signalled && length && length <= CQE_DATA_BYTES) {
    /* The card converts an atomic's result to host order only on its way to a buffer. In a CQE it is big-endian. */
    __be64 result = is_atomic(request->opcode) ? htobe64(*(const uint64_t *)bytes) : 0;
    memcpy(&request->completion, is_atomic(request->opcode) ? &result : bytes, length);
    request->completion.op_own |= MLX5_INLINE_SCATTER_32;
  } else {
    buffer_write(&request->data, bytes, length);
  }
}

static struct answer ask(struct queue *queue, const struct request *request) {
  const struct device *device = queue_device(queue);
  struct envelope envelope = {.to = queue->attributes.dest,
                              .source = queue->object.number,
                              .target = queue->attributes.dest_qp_num,
                              .psn = queue->attributes.sq_psn,
                              .srq_number = request->srq_number,
                              .device_index = device_index(device),
                              .type = queue->type == IBV_QPT_XRC_SEND ? IBV_QPT_XRC_RECV : queue->type,
                              .path_mtu = queue->attributes.path_mtu,
                              .retried = queue->waiting == WAITING_FOR_RECEIVE};
  /* A request that has left is answered, whatever has become of the port since. */
  if (!queue->exchange.ticket && !address_is_local(device, &envelope.to))
    return (struct answer){.outcome = NO_RESPONDER};
  return process_of(envelope.target) == own_process ? respond(&envelope, request)
                                                    : remote_respond(queue, &envelope, request);
}

int connected_execute(struct queue *queue, struct request *request) {
  struct answer answer = ask(queue, request);
  if (answer.outcome == NOT_YET) return NOT_YET;
  if (answer.outcome >= SUCCESS) queue->attributes.sq_psn = answer.next_psn;
  if (queue->type == IBV_QPT_UC) return SUCCESS;
  if (answer.outcome == NO_RESPONDER) {
    return retry(queue, WAITING_FOR_PEER, patience_for_peer(queue), MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR);
  }
  if (answer.outcome == NO_RECEIVE) {
    return retry(queue, WAITING_FOR_RECEIVE, patience_for_receive(queue, answer.rnr_timer),
                 MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR);
  }
  if (answer.outcome) return answer.outcome;
  if (request->opcode == MLX5_OPCODE_RDMA_READ) take_response(queue, request, answer.bytes, request->data.length);
  if (is_atomic(request->opcode)) take_response(queue, request, &answer.operand, sizeof answer.operand);
  return SUCCESS;
}
