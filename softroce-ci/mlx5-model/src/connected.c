/* RC and UC. The requester and the responder act in one step, so a message arrives whole or not at all. */
#include "clock.h"
#include "events.h"
#include "request.h"
#include "window.h"

/* A real card may retry for minutes before it gives up on a peer, which no test wants to wait for. */
#define LONGEST_PEER_WAIT_NANOSECONDS 250000000ull
#define FOR_EVER UINT64_MAX

/* Whether the end that sends to `back` takes a packet that was sent to `there`. */
static bool paths_agree(const struct device *device, const address *there, const address *back) {
  if (!device->ethernet) return back->dlid == address_source_lid(device, there);
  const struct gid *source = address_source(device, there), *answering = address_source(device, back);
  return source && answering && source->type == answering->type;
}

/* The queue pair that would take this one's next packet and, for RC, whose acknowledgement would come back. */
static struct queue *find_responder(const struct queue *queue) {
  const struct device *device = queue_device(queue);
  struct queue *peer = object_with_number(QUEUE_PAIR, queue->attributes.dest_qp_num);
  if (!peer || queue_device(peer) != device || peer->type != queue->type || !queue_is_receiving(peer)) return NULL;
  if (!address_is_local(device, &queue->attributes.dest) ||
      !paths_agree(device, &queue->attributes.dest, &peer->attributes.dest))
    return NULL;
  if (queue->type == IBV_QPT_UC) return peer;
  bool in_step = peer->attributes.dest_qp_num == queue->object.number &&
                 peer->attributes.rq_psn == queue->attributes.sq_psn &&
                 address_is_local(device, &peer->attributes.dest) &&
                 paths_agree(device, &peer->attributes.dest, &queue->attributes.dest);
  return in_step ? peer : NULL;
}

static uint64_t patience_for_peer(const struct queue *queue) {
  if (!queue->attributes.timeout) return FOR_EVER;
  uint64_t total = (4096ull << queue->attributes.timeout) * (queue->attributes.retry_cnt + 1);
  return MIN(total, LONGEST_PEER_WAIT_NANOSECONDS);
}

/* The RNR timer's codes run 10, 20, 30, 40, 60, 80, 120 ... microseconds, and 0 follows 31. */
static uint64_t patience_for_receive(const struct queue *queue, const struct queue *responder) {
  if (queue->attributes.rnr_retry == 7) return FOR_EVER;
  unsigned code = responder->attributes.min_rnr_timer ? responder->attributes.min_rnr_timer : 32;
  uint64_t delay = code == 1 ? 10000 : (code % 2 ? 15000ull : 10000ull) << code / 2;
  return delay * queue->attributes.rnr_retry;
}

static int retry(struct queue *queue, enum wait_reason reason, uint64_t patience, int syndrome) {
  uint64_t now = now_nanoseconds();
  if (queue->waiting != reason) queue->waiting_since = now;
  queue->waiting = reason;
  return now - queue->waiting_since < patience ? NOT_YET : syndrome;
}

/* An RC responder fails along with the request, and has no completion to say so with. UC only drops the message. */
static int reject(struct queue *responder, int syndrome) {
  if (responder->type == IBV_QPT_UC) return syndrome;
  bool denied = syndrome == MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR;
  raise_async_event(&responder->object, denied ? IBV_EVENT_QP_ACCESS_ERR : IBV_EVENT_QP_REQ_ERR);
  queue_enter_error(responder);
  return syndrome;
}

static int respond_to_send(const struct queue *queue, struct queue *responder, const struct request *request) {
  bool invalidates = request->opcode == MLX5_OPCODE_SEND_INVAL;
  if (invalidates) {
    uint32_t key = be32toh(request->immediate);
    if (!window_can_invalidate(responder, key)) return reject(responder, MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR);
    window_invalidate(key);
  }
  struct mlx5_cqe64 arrival = request_arrival(request, queue, responder);
  int syndrome = receive_message(responder, &request->data, &arrival, request->solicited);
  if (!syndrome) return SUCCESS;
  queue_enter_error(responder);
  bool too_long = syndrome == MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR;
  return too_long ? MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR : MLX5_CQE_SYNDROME_REMOTE_OP_ERR;
}

/* Finds the bytes that a write, read or atomic names. The key of an empty range is not checked. */
static int resolve_target(struct queue *responder, const struct request *request, uint64_t length, unsigned access,
                          char **bytes) {
  const struct mlx5_wqe_raddr_seg *target = request->segments;
  unsigned enabled = responder->attributes.qp_access_flags;
  if (!responder->attributes.max_dest_rd_atomic) enabled &= IBV_ACCESS_REMOTE_WRITE;
  bool misaligned = access == IBV_ACCESS_REMOTE_ATOMIC && be64toh(target->raddr) % sizeof(uint64_t);
  if (!(enabled & access) || misaligned) return reject(responder, MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR);
  *bytes = remote_resolve(responder, be32toh(target->rkey), be64toh(target->raddr), length, access);
  return *bytes || !length ? SUCCESS : reject(responder, MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR);
}

static int respond_to_write(const struct queue *queue, struct queue *responder, const struct request *request) {
  char *bytes;
  int syndrome = resolve_target(responder, request, request->data.length, IBV_ACCESS_REMOTE_WRITE, &bytes);
  if (syndrome) return syndrome;
  buffer_read(&request->data, bytes);
  if (request->opcode == MLX5_OPCODE_RDMA_WRITE) return SUCCESS;
  struct mlx5_cqe64 arrival = request_arrival(request, queue, responder);
  return receive_message(responder, NULL, &arrival, request->solicited);
}

static void take_response(const struct queue *queue, struct request *request, const void *bytes, uint32_t length) {
  request->completion.byte_cnt = htobe32(length);
  if (queue->responses_into_cqe && request->signalled && length && length <= CQE_DATA_BYTES) {
    memcpy(&request->completion, bytes, length);
    request->completion.op_own |= MLX5_INLINE_SCATTER_32;
  } else {
    buffer_write(&request->data, bytes, length);
  }
}

static int respond_to_read(const struct queue *queue, struct queue *responder, struct request *request) {
  char *bytes;
  int syndrome = resolve_target(responder, request, request->data.length, IBV_ACCESS_REMOTE_READ, &bytes);
  if (!syndrome) take_response(queue, request, bytes, request->data.length);
  return syndrome;
}

/* In host byte order, which is what the driver selects on a card that reports IBV_ATOMIC_HCA. */
static int respond_to_atomic(const struct queue *queue, struct queue *responder, struct request *request) {
  const struct mlx5_wqe_atomic_seg *operands = (const void *)((const struct mlx5_wqe_raddr_seg *)request->segments + 1);
  char *bytes;
  int syndrome = resolve_target(responder, request, sizeof(uint64_t), IBV_ACCESS_REMOTE_ATOMIC, &bytes);
  if (syndrome) return syndrome;
  uint64_t *word = (uint64_t *)bytes, operand = be64toh(operands->swap_add);
  uint64_t before = request->opcode == MLX5_OPCODE_ATOMIC_FA
                        ? __sync_fetch_and_add(word, operand)
                        : __sync_val_compare_and_swap(word, be64toh(operands->compare), operand);
  take_response(queue, request, &before, sizeof before);
  return SUCCESS;
}

static int respond(struct queue *queue, struct queue *responder, struct request *request) {
  uint32_t mtu = mtu_bytes(queue->attributes.path_mtu), responder_mtu = mtu_bytes(responder->attributes.path_mtu);
  /* Every packet but the last must be exactly one MTU long. */
  if (mtu != responder_mtu && request->data.length > MIN(mtu, responder_mtu)) {
    if (request->opcode == MLX5_OPCODE_RDMA_READ) return MLX5_CQE_SYNDROME_BAD_RESP_ERR;
    return reject(responder, MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR);
  }
  uint32_t packets = MAX((request->data.length + mtu - 1) / mtu, 1);
  queue->attributes.sq_psn = responder->attributes.rq_psn = (queue->attributes.sq_psn + packets) & LOW_24_BITS;
  switch (request->opcode) {
  case MLX5_OPCODE_RDMA_WRITE:
  case MLX5_OPCODE_RDMA_WRITE_IMM:
    return respond_to_write(queue, responder, request);
  case MLX5_OPCODE_RDMA_READ:
    return respond_to_read(queue, responder, request);
  case MLX5_OPCODE_ATOMIC_CS:
  case MLX5_OPCODE_ATOMIC_FA:
    return respond_to_atomic(queue, responder, request);
  default:
    return respond_to_send(queue, responder, request);
  }
}

static bool needs_receive(uint8_t opcode) {
  return opcode == MLX5_OPCODE_SEND || opcode == MLX5_OPCODE_SEND_IMM || opcode == MLX5_OPCODE_SEND_INVAL ||
         opcode == MLX5_OPCODE_RDMA_WRITE_IMM;
}

int connected_execute(struct queue *queue, struct request *request) {
  struct queue *responder = find_responder(queue);
  bool ready = responder && (!needs_receive(request->opcode) || receives_pending(responder));
  if (responder && !ready && queue->waiting != WAITING_FOR_RECEIVE) queue_device(responder)->out_of_buffer++;
  if (queue->type == IBV_QPT_UC) {
    if (ready) respond(queue, responder, request);
    return SUCCESS;
  }
  if (ready) return respond(queue, responder, request);
  if (!responder) {
    return retry(queue, WAITING_FOR_PEER, patience_for_peer(queue), MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR);
  }
  return retry(queue, WAITING_FOR_RECEIVE, patience_for_receive(queue, responder), MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR);
}
