/* The responder of RC, UC and XRC. It acts in one step, so a message arrives whole or not at all. */
#include "connected.h"
#include "events.h"
#include "held_writes.h"
#include "window.h"
#include "xrc.h"

/* Whether the end that sends to `back` takes a packet that was sent to `there`. */
static bool paths_agree(const struct device *device, const address *there, const address *back) {
  if (!device->ethernet) return back->dlid == address_source_lid(device, there);
  const struct gid *source = address_source(device, there), *answering = address_source(device, back);
  return source && answering && source->type == answering->type;
}

/* The queue pair that would take this packet and, for RC, whose acknowledgement would come back. */
static struct queue *find_responder(const struct envelope *envelope) {
  const struct device *device = device_with_index(envelope->device_index);
  struct queue *peer = object_with_number(QUEUE_PAIR, envelope->target);
  if (!peer || queue_device(peer) != device || peer->type != envelope->type || !queue_is_receiving(peer)) return NULL;
  const address *back = &peer->attributes.dest;
  if (!device->port_active || !paths_agree(device, &envelope->to, back)) return NULL;
  if (peer->type == IBV_QPT_UC) return peer;
  bool in_step = peer->attributes.dest_qp_num == envelope->source && peer->attributes.rq_psn == envelope->psn &&
                 address_is_local(device, back) && paths_agree(device, back, &envelope->to);
  return in_step ? peer : NULL;
}

/* An RC responder fails along with the request, and has no completion to say so with. UC only drops the message. */
static int reject(struct queue *responder, int syndrome) {
  if (responder->type == IBV_QPT_UC) return syndrome;
  bool denied = syndrome == MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR;
  raise_async_event(&responder->object, denied ? IBV_EVENT_QP_ACCESS_ERR : IBV_EVENT_QP_REQ_ERR);
  queue_enter_error(responder);
  return syndrome;
}

static int respond_to_send(uint32_t source, struct queue *responder, const struct request *request) {
  bool invalidates = request->opcode == MLX5_OPCODE_SEND_INVAL;
  if (invalidates) {
    uint32_t key = be32toh(request->immediate);
    if (!window_can_invalidate(responder, key)) return reject(responder, MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR);
    window_invalidate(key);
  }
  struct mlx5_cqe64 arrival = request_arrival(request, source, responder);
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

static int place_held_writes(struct queue *responder) {
  int outcome = held_writes_place(responder);
  return outcome > SUCCESS ? reject(responder, outcome) : outcome;
}

static int respond_to_write(uint32_t source, struct queue *responder, const struct request *request) {
  char *bytes = NULL;
  int syndrome = resolve_target(responder, request, request->data.length, IBV_ACCESS_REMOTE_WRITE, &bytes);
  if (syndrome) return syndrome;
  bool plain = request->opcode == MLX5_OPCODE_RDMA_WRITE;
  /* The data of a write that is being retried has been taken already. */
  if (!responder->write_awaits_held && !(plain && held_writes_add(responder, request)))
    buffer_read(&request->data, bytes);
  if (plain) {
    /* A completion tells the requester that all its earlier writes are in place. */
    int outcome = request->signalled ? place_held_writes(responder) : SUCCESS;
    responder->write_awaits_held = outcome == NOT_YET;
    return outcome;
  }
  struct mlx5_cqe64 arrival = request_arrival(request, source, responder);
  return receive_message(responder, NULL, &arrival, request->solicited);
}

static int respond_to_read(struct queue *responder, const struct request *request, struct answer *answer) {
  char *bytes = NULL;
  int syndrome = resolve_target(responder, request, request->data.length, IBV_ACCESS_REMOTE_READ, &bytes);
  answer->bytes = bytes;
  return syndrome;
}

/* In host byte order, which is what the driver selects on a card that reports IBV_ATOMIC_HCA. */
static int respond_to_atomic(struct queue *responder, const struct request *request, struct answer *answer) {
  const struct mlx5_wqe_atomic_seg *operands = (const void *)((const struct mlx5_wqe_raddr_seg *)request->segments + 1);
  char *bytes = NULL;
  int syndrome = resolve_target(responder, request, sizeof(uint64_t), IBV_ACCESS_REMOTE_ATOMIC, &bytes);
  if (syndrome) return syndrome;
  uint64_t *word = (uint64_t *)bytes, operand = be64toh(operands->swap_add);
  answer->operand = request->opcode == MLX5_OPCODE_ATOMIC_FA
                        ? __sync_fetch_and_add(word, operand)
                        : __sync_val_compare_and_swap(word, be64toh(operands->compare), operand);
  return SUCCESS;
}

static int respond_to(uint32_t source, struct queue *responder, const struct request *request, struct answer *answer) {
  switch (request->opcode) {
  case MLX5_OPCODE_RDMA_WRITE:
  case MLX5_OPCODE_RDMA_WRITE_IMM:
    return respond_to_write(source, responder, request);
  case MLX5_OPCODE_RDMA_READ:
    return respond_to_read(responder, request, answer);
  case MLX5_OPCODE_ATOMIC_CS:
  case MLX5_OPCODE_ATOMIC_FA:
    return respond_to_atomic(responder, request, answer);
  default:
    return respond_to_send(source, responder, request);
  }
}

static int execute(const struct envelope *envelope, struct queue *responder, const struct request *request,
                   struct answer *answer) {
  uint32_t mtu = mtu_bytes(envelope->path_mtu), responder_mtu = mtu_bytes(responder->attributes.path_mtu);
  /* Every packet but the last must be exactly one MTU long. */
  if (mtu != responder_mtu && request->data.length > MIN(mtu, responder_mtu)) {
    if (request->opcode == MLX5_OPCODE_RDMA_READ) return MLX5_CQE_SYNDROME_BAD_RESP_ERR;
    return reject(responder, MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR);
  }
  int outcome = request->opcode == MLX5_OPCODE_RDMA_WRITE ? SUCCESS : place_held_writes(responder);
  if (!outcome) outcome = respond_to(envelope->source, responder, request, answer);
  if (outcome != NOT_YET) answer->next_psn = responder->attributes.rq_psn = psn_after(envelope, request);
  return outcome;
}

static bool needs_receive(uint8_t opcode) {
  return opcode == MLX5_OPCODE_SEND || opcode == MLX5_OPCODE_SEND_IMM || opcode == MLX5_OPCODE_SEND_INVAL ||
         opcode == MLX5_OPCODE_RDMA_WRITE_IMM;
}

static struct answer answer_of(struct queue *responder, const struct envelope *envelope,
                               const struct request *request) {
  if (needs_receive(request->opcode) && !receives_pending(responder)) {
    queue_device(responder)->out_of_buffer += !envelope->retried;
    return (struct answer){.outcome = NO_RECEIVE, .rnr_timer = responder->attributes.min_rnr_timer};
  }
  struct answer answer = {.next_psn = envelope->psn};
  answer.outcome = execute(envelope, responder, request, &answer);
  return answer;
}

struct answer respond(const struct envelope *envelope, const struct request *request) {
  struct queue *responder = find_responder(envelope);
  if (!responder) return (struct answer){.outcome = NO_RESPONDER};
  if (responder->type != IBV_QPT_XRC_RECV) return answer_of(responder, envelope, request);
  if (!xrc_select(responder, envelope->srq_number)) {
    return (struct answer){.outcome = reject(responder, MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR),
                           .next_psn = envelope->psn};
  }
  struct answer answer = answer_of(responder, envelope, request);
  xrc_deselect(responder);
  return answer;
}
