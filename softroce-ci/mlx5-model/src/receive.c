/* Consuming receives, from a queue's own ring or from a shared one. */
#include "events.h"
#include "memory.h"
#include "queue.h"

uint16_t receives_pending(const struct queue *queue) {
  if (queue->srq) return ring_pending(&queue->srq->ring);
  return queue->receives.size ? ring_pending(&queue->receives) : 0;
}

static void fail_receive(struct queue *queue, uint16_t index, int syndrome) {
  struct mlx5_cqe64 entry = {.srqn_uidx = htobe32(queue->user_index),
                             .sop_drop_qpn = htobe32(queue->object.number),
                             .wqe_counter = htobe16(index)};
  cqe_set_error(&entry, MLX5_CQE_RESP_ERR, syndrome);
  cq_add(queue->receive_cq, &entry, false);
}

bool receives_flush(struct queue *queue) {
  uint16_t count = queue->srq ? 0 : receives_pending(queue);
  for (uint16_t i = 0; i < count; i++) fail_receive(queue, receives_take(queue), MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
  return count;
}

/* Checks only as much of the scatter list as the message needs. Returns a syndrome. */
static int resolve_scatter_list(const struct queue *queue, uint16_t index, uint64_t length, struct buffer *target) {
  const struct ring *ring = queue->srq ? &queue->srq->ring : &queue->receives;
  const struct object *domain = queue->srq ? queue->srq->domain : queue->domain;
  const struct mlx5_wqe_data_seg *segment = ring_entry(ring, index);
  const struct mlx5_wqe_data_seg *end = segment + (1u << ring->entry_shift) / sizeof *segment;
  if (queue->srq) segment++; /* past the link */
  for (buffer_clear(target); target->length < length; segment++) {
    if (segment == end || be32toh(segment->lkey) == MLX5_INVALID_LKEY) return MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR;
    uint64_t part = MIN(segment_length(segment), length - target->length);
    char *bytes = region_resolve(domain, be32toh(segment->lkey), be64toh(segment->addr), part, IBV_ACCESS_LOCAL_WRITE);
    if (!bytes) return MLX5_CQE_SYNDROME_LOCAL_PROT_ERR;
    buffer_append(target, bytes, part);
  }
  return SUCCESS;
}

static void check_limit(struct shared_receive_queue *srq) {
  if (ring_pending(&srq->ring) >= srq->limit) return;
  srq->limit = 0;
  raise_async_event(&srq->object, IBV_EVENT_SRQ_LIMIT_REACHED);
}

int receive_message(struct queue *queue, const struct buffer *payload, struct mlx5_cqe64 *entry, bool solicited) {
  uint16_t index = receives_take(queue);
  if (queue->srq) check_limit(queue->srq);
  if (payload) {
    struct buffer target;
    int syndrome = resolve_scatter_list(queue, index, payload->length, &target);
    if (syndrome) {
      fail_receive(queue, index, syndrome);
      return syndrome;
    }
    if (queue->receives_into_cqe && payload->length && payload->length <= CQE_DATA_BYTES) {
      buffer_read(payload, entry);
      entry->op_own |= MLX5_INLINE_SCATTER_32;
    } else {
      buffer_copy(&target, payload);
    }
    entry->byte_cnt = htobe32(payload->length);
  }
  entry->srqn_uidx = htobe32(queue->user_index);
  entry->wqe_counter = htobe16(index);
  entry->op_own |= solicited << 1;
  cq_add(queue->receive_cq, entry, solicited);
  return SUCCESS;
}
