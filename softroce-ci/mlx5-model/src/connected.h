/* What passes between the two ends of an RC or UC connection, which may be in different processes. */
#pragma once
#include "request.h"

/* What the responder learns of the requester from a packet's headers. */
struct envelope {
  address to;
  uint32_t source, target, psn, srq_number;
  uint8_t device_index, type, path_mtu; /* the type is the one that the responder must have */
  bool retried;                         /* it has found no receive before */
};

/* Outcomes besides SUCCESS and the syndromes. */
enum { NO_RESPONDER = -2, NO_RECEIVE = -3 };

struct answer {
  int outcome;
  uint32_t next_psn;
  uint8_t rnr_timer; /* the responder's, with NO_RECEIVE */
  uint64_t operand;  /* what an atomic found */
  const void *bytes; /* what a read found */
};

static inline bool is_atomic(uint8_t opcode) {
  return opcode == MLX5_OPCODE_ATOMIC_CS || opcode == MLX5_OPCODE_ATOMIC_FA;
}

/* Whether the request's data is where the answer goes, instead of what is sent. */
static inline bool fetches(uint8_t opcode) { return opcode == MLX5_OPCODE_RDMA_READ || is_atomic(opcode); }

static inline uint32_t psn_after(const struct envelope *envelope, const struct request *request) {
  uint32_t mtu = mtu_bytes(envelope->path_mtu);
  return (envelope->psn + MAX((request->data.length + mtu - 1) / mtu, 1)) & LOW_24_BITS;
}

/* Executes the request on a queue pair of this process. */
struct answer respond(const struct envelope *envelope, const struct request *request);

/* The same for another process. The outcome is NOT_YET until the request is executed again after the answer came. */
struct answer remote_respond(struct queue *queue, const struct envelope *envelope, const struct request *request);
