/* Takes requests off a send ring, hands each to its transport, and completes it. */
#include "connected.h"
#include "memory.h"
#include "settings.h"
#include "window.h"

/* With XRC it follows the control segment, and starts with the number of the peer's shared queue. */
enum { XRC_SEGMENT_BYTES = 16 };

/* The size of an operation's own segments, which precede the data, or -1 if the transport lacks the operation. */
static int header_size(enum ibv_qp_type type, uint8_t opcode) {
  bool connected = is_reliable(type) || type == IBV_QPT_UC;
  switch (opcode) {
  case MLX5_OPCODE_NOP:
    return 0;
  case MLX5_OPCODE_SEND:
    if (type == IBV_QPT_RAW_PACKET) return offsetof(struct mlx5_wqe_eth_seg, inline_hdr);
    return connected ? 0 : sizeof(struct mlx5_wqe_datagram_seg);
  case MLX5_OPCODE_TSO:
    return type == IBV_QPT_RAW_PACKET ? (int)sizeof(struct mlx5_wqe_eth_seg) : -1;
  case MLX5_OPCODE_SEND_IMM:
    if (type == IBV_QPT_UD) return sizeof(struct mlx5_wqe_datagram_seg);
    return connected ? 0 : -1;
  case MLX5_OPCODE_SEND_INVAL:
  case MLX5_OPCODE_UMR:
    return connected ? 0 : -1;
  case MLX5_OPCODE_RDMA_WRITE:
  case MLX5_OPCODE_RDMA_WRITE_IMM:
    return connected ? (int)sizeof(struct mlx5_wqe_raddr_seg) : -1;
  case MLX5_OPCODE_RDMA_READ:
    return is_reliable(type) ? (int)sizeof(struct mlx5_wqe_raddr_seg) : -1;
  case MLX5_OPCODE_ATOMIC_CS:
  case MLX5_OPCODE_ATOMIC_FA:
    return is_reliable(type) ? (int)(sizeof(struct mlx5_wqe_raddr_seg) + sizeof(struct mlx5_wqe_atomic_seg)) : -1;
  default:
    return -1;
  }
}

static size_t whole_segments(size_t bytes) { return (bytes + 15) / 16 * 16; }

/* With TSO the Ethernet segment runs on for as long as the frame's headers, which are inside it. */
static size_t size_with_headers(const struct mlx5_wqe_eth_seg *segment) {
  return whole_segments(offsetof(struct mlx5_wqe_eth_seg, inline_hdr_start) + be16toh(segment->inline_hdr_sz));
}

static int resolve_data(const struct queue *queue, struct request *request, char *at, const char *end) {
  bool scatters = fetches(request->opcode);
  unsigned access = scatters ? IBV_ACCESS_LOCAL_WRITE : 0;
  if (request->opcode == MLX5_OPCODE_RDMA_READ && has_quirk(MODEL_READS_NEED_REMOTE_WRITE))
    access |= IBV_ACCESS_REMOTE_WRITE;
  while (at < end) {
    const struct mlx5_wqe_data_seg *segment = (const void *)at;
    if (be32toh(segment->byte_count) & MLX5_INLINE_SEG) {
      uint32_t length = be32toh(segment->byte_count) & ~MLX5_INLINE_SEG;
      char *bytes = at + sizeof(struct mlx5_wqe_inl_data_seg);
      if (scatters || length > end - bytes) return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
      /* A card without room for the data sends something else, and says nothing. */
      for (uint32_t i = queue->inline_limit; i < length; i++) bytes[i] ^= 0xff;
      buffer_append(&request->data, bytes, length);
      /* More segments may follow, as when UCX sends a header inline and its payload from registered memory. */
      at += whole_segments(sizeof(struct mlx5_wqe_inl_data_seg) + length);
      continue;
    }
    if ((uint32_t)request->data.count >= queue->gather_limit) return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
    uint64_t length = segment_length(segment);
    if (request->data.length + length > MAX_MESSAGE_BYTES) return MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR;
    char *bytes = region_resolve(queue->domain, be32toh(segment->lkey), be64toh(segment->addr), length, access);
    if (!bytes) return MLX5_CQE_SYNDROME_LOCAL_PROT_ERR;
    buffer_append(&request->data, bytes, length);
    at += sizeof *segment;
  }
  bool too_short = is_atomic(request->opcode) && request->data.length < sizeof(uint64_t);
  return too_short ? MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR : SUCCESS;
}

/* Requests run one at a time, each to its end, so every fence is honoured without looking at it. */
static int execute(struct queue *queue, const struct mlx5_wqe_ctrl_seg *control, struct request *request, char *copy) {
  size_t size = (be32toh(control->qpn_ds) & 0xff) * 16;
  int header = header_size(queue->type, request->opcode);
  bool is_local = request->opcode == MLX5_OPCODE_UMR || request->opcode == MLX5_OPCODE_NOP;
  bool names_srq = queue->type == IBV_QPT_XRC_SEND && !is_local;
  size_t start = sizeof *control + (names_srq ? XRC_SEGMENT_BYTES : 0);
  if (header < 0 || size > MAX_SEND_WQE_BYTES || size < start + header) return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
  if (request->opcode == MLX5_OPCODE_NOP) return SUCCESS;
  for (size_t at = 0; at < size; at += MLX5_SEND_WQE_BB) {
    memcpy(copy + at, ring_entry(&queue->sends, queue->sends.consumed + at / MLX5_SEND_WQE_BB), MLX5_SEND_WQE_BB);
  }
  request->srq_number = names_srq ? be32toh(*(const __be32 *)(copy + sizeof *control)) & LOW_24_BITS : 0;
  request->segments = copy + start;
  if (request->opcode == MLX5_OPCODE_UMR) return window_execute(queue, request);
  size_t data = start + (request->opcode == MLX5_OPCODE_TSO ? size_with_headers(request->segments) : (size_t)header);
  int syndrome =
      data > size ? MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR : resolve_data(queue, request, copy + data, copy + size);
  if (syndrome) return syndrome;
  if (request->opcode == MLX5_OPCODE_TSO) return segmentation_execute(queue, request);
  if (queue->type == IBV_QPT_RAW_PACKET) return raw_packet_execute(queue, request);
  return queue->type == IBV_QPT_UD ? datagram_execute(queue, request) : connected_execute(queue, request);
}

/* Returns false if the request has to wait. */
static bool retire_oldest(struct queue *queue) {
  if (queue->state == IBV_QPS_RTS && !pacing_allows(&queue->pacing)) return false;
  const struct mlx5_wqe_ctrl_seg *control = ring_entry(&queue->sends, queue->sends.consumed);
  _Alignas(16) char copy[MAX_SEND_WQE_BYTES]; /* of the request in one piece, since it may wrap around the ring */
  struct request request;
  request.opcode = be32toh(control->opmod_idx_opcode);
  request.signalled = control->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE;
  request.solicited = control->fm_ce_se & MLX5_WQE_CTRL_SOLICITED;
  request.immediate = control->imm;
  buffer_clear(&request.data);
  request.completion =
      (struct mlx5_cqe64){.srqn_uidx = htobe32(queue->user_index),
                          .sop_drop_qpn = htobe32((uint32_t)request.opcode << 24 | queue->object.number),
                          .wqe_counter = htobe16(queue->sends.consumed),
                          .op_own = MLX5_CQE_REQ << 4};

  uint16_t index = queue->sends.consumed;
  int syndrome = queue->state == IBV_QPS_RTS ? execute(queue, control, &request, copy) : MLX5_CQE_SYNDROME_WR_FLUSH_ERR;
  if (syndrome == NOT_YET) return false;
  /* A queue pair that sends to itself can fail as the responder, which has flushed this request already. */
  if (queue->sends.consumed != index) return true;

  queue->waiting = NOT_WAITING;
  queue->exchange = (struct exchange){0};
  queue->sends.consumed += MAX(request_entries(control), 1);
  pacing_charge(&queue->pacing, fetches(request.opcode) ? 0 : request.data.length, !ring_pending(&queue->sends));
  if (syndrome) cqe_set_error(&request.completion, MLX5_CQE_REQ_ERR, syndrome);
  if (syndrome || request.signalled) cq_add(queue->send_cq, &request.completion, false);
  if (syndrome && queue->state == IBV_QPS_RTS) queue_fail_sends(queue);
  return true;
}

bool sends_progress(struct queue *queue) {
  /* Only what is there now, so that a busy poster cannot keep the lock held for ever. */
  uint16_t first = queue->sends.consumed, pending = ring_pending(&queue->sends);
  while ((uint16_t)(queue->sends.consumed - first) < pending && retire_oldest(queue)) continue;
  return queue->sends.consumed != first;
}

struct mlx5_cqe64 request_arrival(const struct request *request, uint32_t sender, const struct queue *responder) {
  uint8_t opcode = request->opcode == MLX5_OPCODE_SEND         ? MLX5_CQE_RESP_SEND
                   : request->opcode == MLX5_OPCODE_SEND_IMM   ? MLX5_CQE_RESP_SEND_IMM
                   : request->opcode == MLX5_OPCODE_SEND_INVAL ? MLX5_CQE_RESP_SEND_INV
                                                               : MLX5_CQE_RESP_WR_IMM;
  return (struct mlx5_cqe64){.slid = htobe16(queue_device(responder)->lid),
                             .flags_rqpn = htobe32(sender),
                             .imm_inval_pkey = opcode == MLX5_CQE_RESP_SEND ? 0 : request->immediate,
                             .byte_cnt = htobe32(request->data.length),
                             .sop_drop_qpn = htobe32(responder->object.number),
                             .op_own = opcode << 4};
}
