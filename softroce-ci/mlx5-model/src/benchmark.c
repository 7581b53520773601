/* Completions at the least possible cost, so that a benchmark measures the library and not the model. */
#pragma GCC visibility push(default)
#include "../model.h"
#pragma GCC visibility pop

#include "clock.h"
#include "efa.h"
#include "request.h"

/* Pays for an atomic only if another queue, and so perhaps another thread, uses the CQ too. */
static inline uint32_t claim(struct completion_queue *cq, const struct queue *queue, uint32_t count) {
  uint32_t own_queues = queue->send_cq == queue->receive_cq && queue->sends.size && queue_has_receives(queue) ? 2 : 1;
  if (cq->queues_served > own_queues) return __atomic_fetch_add(&cq->produced, count, __ATOMIC_RELAXED);
  return (cq->produced += count) - count;
}

static inline uint32_t room(const struct completion_queue *cq) {
  /* The owner of such a CQ need not say what it has polled, and UCX does not. */
  if (cq->ignores_overrun) return cq->size - 1;
  uint32_t consumed = cq_consumed(cq);
  uint32_t used = (__atomic_load_n(&cq->produced, __ATOMIC_RELAXED) - consumed) & LOW_24_BITS;
  return used < cq->size ? cq->size - 1 - used : 0;
}

/* Writes field by field: building an entry and copying it would stall on store forwarding. */
static inline void publish(const struct completion_queue *cq, uint32_t index, const struct queue *queue, uint8_t opcode,
                           uint32_t opcode_and_number, uint16_t counter, uint32_t length) {
  struct mlx5_cqe64 *slot = cq_slot(cq, index);
  memset(slot, 0, offsetof(struct mlx5_cqe64, byte_cnt));
  slot->srqn_uidx = htobe32(queue->user_index);
  slot->byte_cnt = htobe32(length);
  slot->timestamp = htobe64(clock_cycles);
  slot->sop_drop_qpn = htobe32(opcode_and_number);
  slot->wqe_counter = htobe16(counter);
  cq_hand_over(cq, index, opcode << 4);
}

void model_complete_sends(void *handle) {
  if (((struct object *)handle)->kind == EFA_QUEUE_PAIR) {
    efa_complete_sends(handle);
    return;
  }
  struct queue *queue = handle;
  struct ring ring = queue->sends;
  if (!ring.size) return;
  for (uint16_t posted = ring_posted(&ring); ring.consumed != posted;) {
    const struct mlx5_wqe_ctrl_seg *control = ring_entry(&ring, ring.consumed);
    if (control->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE) {
      if (!room(queue->send_cq)) break;
      uint32_t opcode_and_number = be32toh(control->opmod_idx_opcode) << 24 | queue->object.number;
      publish(queue->send_cq, claim(queue->send_cq, queue, 1), queue, MLX5_CQE_REQ, opcode_and_number, ring.consumed,
              0);
    }
    /* A predicted branch lets the next load start before this one has told the request's size. */
    uint16_t entries = request_entries(control);
    if (__builtin_expect(entries > 1, 0)) ring.consumed += entries - 1;
    ring.consumed++;
  }
  queue->sends.consumed = ring.consumed;
}

void model_complete_receives(void *handle, uint32_t count, uint32_t length) {
  struct queue *queue = handle;
  struct completion_queue *cq = queue->receive_cq;
  uint32_t pending = receives_pending(queue), space = room(cq);
  count = MIN(count, MIN(pending, space));
  uint32_t number = queue->type == IBV_QPT_RAW_PACKET ? 0 : queue->object.number;
  for (uint32_t index = claim(cq, queue, count); count; count--, index++) {
    publish(cq, index, queue, MLX5_CQE_RESP_SEND, number, receives_take(queue), length);
  }
}
