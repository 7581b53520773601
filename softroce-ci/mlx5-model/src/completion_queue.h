/* Completion queues: the ring that libmlx5 polls, and the events that arming asks for. */
#pragma once
#include "command.h"

/* The words of a CQ's doorbell record. */
enum { CONSUMER_WORD, ARM_WORD };

enum arming { UNARMED, ARMED_FOR_SOLICITED, ARMED_FOR_NEXT };

struct channel {
  struct object object;
  struct event_queue *events;
};

struct completion_queue {
  struct object object;
  char *ring;
  uint32_t size, entry_size;
  __be32 *doorbell;
  uint32_t produced;
  uint32_t queues_served, vector;
  bool ignores_overrun, overrun, real_time;

  /* A resize advances libmlx5's consumer index, but the doorbell record shows that only after the next poll. */
  uint32_t consumed_at_resize, unreported_resizes;

  struct channel *channel;
  enum arming arming;
  uint32_t armed_at, produced_at_solicited;
  int arm_sequence, fired_sequence;

  /* Moderation holds an event back until this many entries have come, or the first has waited for the period. */
  uint16_t moderation_count, moderation_microseconds;
  uint64_t held_since; /* 0 if no event is held */
};

/* These three need no lock. In a ring of 128-byte slots the entry is the second half. */
static inline struct mlx5_cqe64 *cq_slot(const struct completion_queue *cq, uint32_t index) {
  return (struct mlx5_cqe64 *)(cq->ring + (size_t)((index & (cq->size - 1)) + 1) * cq->entry_size) - 1;
}

/* Stores the last byte of an entry, with the owner bit that makes libmlx5 see it. */
static inline void cq_hand_over(const struct completion_queue *cq, uint32_t index, uint8_t op_own) {
  __atomic_store_n(&cq_slot(cq, index)->op_own, op_own | !!(index & cq->size), __ATOMIC_RELEASE);
}

static inline uint32_t cq_consumed(const struct completion_queue *cq) {
  return be32toh(__atomic_load_n(&cq->doorbell[CONSUMER_WORD], __ATOMIC_ACQUIRE));
}

/* Checks the vector and finds the channel, if any, that a command to create a CQ names. Returns 0 or an errno. */
int cq_find_channel(const struct command *command, struct channel **found);

/* The command that destroys a CQ of this kind. */
int cq_destroy(struct command *command, enum kind kind);

/* Adds a timestamp and the entry, or overruns the CQ. */
void cq_add(struct completion_queue *cq, struct mlx5_cqe64 *entry, bool solicited);

/* Takes note of a new arming, and raises the event if it is due. Returns whether it found one. */
bool cq_check_arming(struct completion_queue *cq);

/* Raises the event that moderation holds back, if its period is over. */
void cq_check_period(struct completion_queue *cq);

/* Whether any CQ has overrun since the last call. */
bool cq_take_overruns(void);

/* Refuses to give the CQ this many more queues if CQs cannot be shared. Returns 0 or an errno. */
int cq_check_sharing(const struct completion_queue *cq, uint32_t more_queues);
