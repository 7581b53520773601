#include "queue.h"

#include "events.h"
#include "held_writes.h"
#include "settings.h"

struct queue *queue_with_number(uint32_t number) {
  struct queue *queue = object_with_number(QUEUE_PAIR, number);
  return queue ? queue : object_with_number(WORK_QUEUE, number);
}

void queue_join_cqs(struct queue *queue) {
  if (queue->sends.size) queue->send_cq->queues_served++;
  if (queue_has_receives(queue)) queue->receive_cq->queues_served++;
}

void queue_release(void *self) {
  struct queue *queue = self;
  held_writes_drop(queue);
  if (queue->sends.size) queue->send_cq->queues_served--;
  if (queue_has_receives(queue)) queue->receive_cq->queues_served--;
}

void queue_reset(struct queue *queue) {
  queue->was_reset |= queue->state != IBV_QPS_RESET;
  queue->receives_failed = false;
  queue->state = IBV_QPS_RESET;
  held_writes_drop(queue);
  queue->sends.consumed = queue->receives.consumed = 0;
  queue->waiting = NOT_WAITING;
  queue->exchange = (struct exchange){0};
  queue->pacing = (struct pacing){0};
  memset(&queue->attributes, 0, sizeof queue->attributes);
}

void queue_enter_error(struct queue *queue) {
  if (queue->state == IBV_QPS_ERR) return;
  queue->state = IBV_QPS_ERR;
  held_writes_drop(queue);
  queue->receives_failed = false;
  queue_progress(queue);
  if (queue->srq) raise_async_event(&queue->object, IBV_EVENT_QP_LAST_WQE_REACHED);
}

static bool has_two_states(const struct queue *queue) {
  return queue->type == IBV_QPT_RAW_PACKET && queue->sends.size && queue->receives.size &&
         has_quirk(MODEL_TWO_RAW_STATES);
}

void queue_fail_sends(struct queue *queue) {
  if (queue->type == IBV_QPT_UD || queue->type == IBV_QPT_UC || (has_two_states(queue) && !queue->receives_failed)) {
    queue->state = IBV_QPS_SQE;
  } else {
    queue_enter_error(queue);
  }
}

void queue_fail_receives(struct queue *queue) {
  if (has_two_states(queue) && queue->state < IBV_QPS_SQE) {
    queue->receives_failed = true;
    receives_flush(queue);
  } else {
    queue_enter_error(queue);
  }
}

void queue_fault(struct queue *queue) {
  raise_async_event(&queue->object, queue->object.kind == WORK_QUEUE ? IBV_EVENT_WQ_FATAL : IBV_EVENT_QP_FATAL);
  queue_fail_receives(queue);
}

bool queue_progress(struct queue *queue) {
  if (queue->state < IBV_QPS_RTS) return queue->receives_failed && receives_flush(queue);
  bool retired = queue->sends.size && ring_pending(&queue->sends) && sends_progress(queue);
  return ((queue->state == IBV_QPS_ERR || queue->receives_failed) && receives_flush(queue)) || retired;
}

void queue_catch_up(struct queue *queue) {
  if (queue && !settings.paused && queue->state == IBV_QPS_RTS) queue_progress(queue);
}

void cqe_set_error(struct mlx5_cqe64 *entry, uint8_t opcode, int syndrome) {
  struct mlx5_err_cqe error = {.srqn = entry->srqn_uidx,
                               .syndrome = syndrome,
                               .s_wqe_opcode_qpn = entry->sop_drop_qpn,
                               .wqe_counter = entry->wqe_counter,
                               .op_own = opcode << 4};
  memcpy(entry, &error, sizeof *entry);
}
