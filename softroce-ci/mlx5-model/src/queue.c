#include "queue.h"

#include "events.h"

struct queue *queue_with_number(uint32_t number) {
  struct queue *queue = object_with_number(QUEUE_PAIR, number);
  return queue ? queue : object_with_number(WORK_QUEUE, number);
}

void queue_join_cqs(struct queue *queue) {
  if (queue->sends.size) queue->send_cq->queues_served++;
  if (queue_has_receives(queue)) queue->receive_cq->queues_served++;
}

void queue_leave_cqs(void *self) {
  struct queue *queue = self;
  if (queue->sends.size) queue->send_cq->queues_served--;
  if (queue_has_receives(queue)) queue->receive_cq->queues_served--;
}

void queue_reset(struct queue *queue) {
  queue->state = IBV_QPS_RESET;
  queue->sends.consumed = queue->receives.consumed = 0;
  queue->waiting = NOT_WAITING;
  memset(&queue->attributes, 0, sizeof queue->attributes);
}

void queue_enter_error(struct queue *queue) {
  if (queue->state == IBV_QPS_ERR) return;
  queue->state = IBV_QPS_ERR;
  queue_progress(queue);
  if (queue->srq) raise_async_event(&queue->object, IBV_EVENT_QP_LAST_WQE_REACHED);
}

void queue_fault(struct queue *queue) {
  raise_async_event(&queue->object, queue->object.kind == WORK_QUEUE ? IBV_EVENT_WQ_FATAL : IBV_EVENT_QP_FATAL);
  queue_enter_error(queue);
}

bool queue_progress(struct queue *queue) {
  if (queue->state < IBV_QPS_RTS) return false;
  bool retired = queue->sends.size && ring_pending(&queue->sends) && sends_progress(queue);
  return (queue->state == IBV_QPS_ERR && receives_flush(queue)) || retired;
}

void cqe_set_error(struct mlx5_cqe64 *entry, uint8_t opcode, int syndrome) {
  struct mlx5_err_cqe error = {.srqn = entry->srqn_uidx,
                               .syndrome = syndrome,
                               .s_wqe_opcode_qpn = entry->sop_drop_qpn,
                               .wqe_counter = entry->wqe_counter,
                               .op_own = opcode << 4};
  memcpy(entry, &error, sizeof *entry);
}
