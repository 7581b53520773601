/* Queue pairs and work queues. A work queue is a raw packet queue pair with no send ring, whose RDY is RTR. */
#pragma once
#include "address.h"
#include "buffer.h"
#include "completion_queue.h"
#include "pacing.h"

/* The outcome of a request is a syndrome of mlx5dv.h, or one of these. */
enum { SUCCESS = 0, NOT_YET = -1 };

/* Only a privileged process may give a queue pair such a Q_Key. In a request it stands for the sender's own. */
#define CONTROLLED_QKEY 0x80000000u

/* The most that fits into a CQE. */
enum { CQE_DATA_BYTES = 32 };

/* Entries in libmlx5's memory. Its doorbell record counts those posted, modulo 2^16. */
struct ring {
  char *entries;
  const __be32 *doorbell;
  uint32_t size, entry_shift;
  uint16_t consumed;
};

static inline uint16_t ring_posted(const struct ring *ring) {
  return be32toh(__atomic_load_n(ring->doorbell, __ATOMIC_ACQUIRE));
}

static inline uint16_t ring_pending(const struct ring *ring) { return ring_posted(ring) - ring->consumed; }

static inline void *ring_entry(const struct ring *ring, uint32_t index) {
  return ring->entries + ((size_t)(index & (ring->size - 1)) << ring->entry_shift);
}

/* Its entries form a linked list, because they are freed in any order. */
struct shared_receive_queue {
  struct object object;
  const struct object *domain;
  struct ring ring;
  uint16_t next_index;
  uint32_t limit;

  /* Only with XRC, where these belong to the shared queue instead of a queue pair. */
  const struct xrc_domain *xrc_domain;
  struct completion_queue *cq;
  uint32_t user_index;
};

enum wait_reason { NOT_WAITING, WAITING_FOR_PEER, WAITING_FOR_RECEIVE };

/* An RC request that is with another process. */
struct exchange {
  uint64_t ticket, link;       /* the ticket is 0 if there is none */
  const struct answer *answer; /* only while the answer is being handed over */
};

struct queue {
  struct object object;
  enum ibv_qp_state state;        /* in the card */
  enum ibv_qp_state driver_state; /* what the driver last set or queried; a fault does not change it */
  enum ibv_qp_type type;
  uint32_t user_index; /* by which libmlx5 finds the queue of a CQE */
  struct ring sends, receives;
  struct completion_queue *send_cq, *receive_cq;
  struct shared_receive_queue *srq;
  const struct object *domain;
  const struct xrc_domain *xrc_domain; /* of an XRC receive queue pair */
  bool signals_all, receives_into_cqe, responses_into_cqe, strips_vlan, blocks_own_multicast;
  bool was_reset, receives_failed; /* the latter while only that direction is in ERR */
  uint32_t gather_limit, inline_limit;
  struct ib_uverbs_modify_qp attributes; /* the two PSNs advance with traffic */
  struct pacing pacing;
  uint32_t ece_options;

  /* Why the oldest RC request is being retried, and since when. */
  enum wait_reason waiting;
  uint64_t waiting_since;
  struct exchange exchange;

  struct held_write *oldest_held, *newest_held;
  bool write_awaits_held; /* a signalled write has arrived, and is not answered until those are in place */
};

static inline struct device *queue_device(const struct queue *queue) { return queue->object.context->device; }
static inline bool is_reliable(enum ibv_qp_type type) {
  return type == IBV_QPT_RC || type == IBV_QPT_XRC_SEND || type == IBV_QPT_XRC_RECV;
}
static inline bool queue_has_receives(const struct queue *queue) { return queue->receives.size || queue->srq; }

/* libmlx5 holds back the doorbell of a raw packet queue pair until RTR, so this is true of those as well. */
static inline bool queue_is_receiving(const struct queue *queue) {
  return queue->state >= IBV_QPS_RTR && queue->state != IBV_QPS_ERR && !queue->receives_failed;
}

/* The QP or WQ with this number, or NULL. */
struct queue *queue_with_number(uint32_t number);

/* Counts the queue's rings as served by their CQs. */
void queue_join_cqs(struct queue *queue);

/* Undoes that, and frees what the queue holds. */
void queue_release(void *queue);

void queue_reset(struct queue *queue);

/* Enters ERR and flushes. */
void queue_enter_error(struct queue *queue);

/* What a failed send or receive does: it ends that direction if the other can go on alone, and else both. */
void queue_fail_sends(struct queue *queue);
void queue_fail_receives(struct queue *queue);

/* Fails the receives, with the event of a hardware fault. */
void queue_fault(struct queue *queue);

/* Executes or flushes what has been posted. Returns whether it retired anything. */
bool queue_progress(struct queue *queue);

/* Before a command ends a queue pair: a card would have taken up its requests long before the device thread looks. */
void queue_catch_up(struct queue *queue);

/* Makes `entry` report the failure of the request that it names. */
void cqe_set_error(struct mlx5_cqe64 *entry, uint8_t opcode, int syndrome);

/* queue_pair_state.c. Whether the kernel allows this step with these attributes. Returns 0 or an errno. */
int check_transition_of(enum ibv_qp_type type, enum ibv_qp_state from, enum ibv_qp_state to, uint32_t mask);

/* send.c */
bool sends_progress(struct queue *queue);

/* receive.c */
uint16_t receives_pending(const struct queue *queue);
bool receives_flush(struct queue *queue);

/* Consumes the oldest receive and returns its index. One must be pending. Needs no lock. */
static inline uint16_t receives_take(struct queue *queue) {
  struct shared_receive_queue *srq = queue->srq;
  if (!srq) return queue->receives.consumed++;
  uint16_t index = srq->next_index;
  srq->next_index = be16toh(((struct mlx5_wqe_srq_next_seg *)ring_entry(&srq->ring, index))->next_wqe_index);
  srq->ring.consumed++;
  return index;
}

/*
 * Puts a message into the oldest receive, which must be pending, and completes that with `entry`, which holds what the
 * transport knows. A write with immediate has no payload. Returns a syndrome; on failure the caller ends the queue.
 */
int receive_message(struct queue *queue, const struct buffer *payload, struct mlx5_cqe64 *entry, bool solicited);
