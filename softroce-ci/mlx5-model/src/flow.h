/* Flow rules, and steering frames by them. */
#pragma once
#include "counters.h"
#include "frame.h"

/*
 * The driver's tables, in the order in which a frame visits them. Each priority has two: first for the rules that let
 * a frame go on, then for those that keep it. Multicast rules come after all of those, whatever their priority.
 */
enum { FLOW_PRIORITIES = 16 };
enum rank { SNIFFER_RANK, FIRST_PRIORITY_RANK, MULTICAST_RANK = 1 + 2 * FLOW_PRIORITIES, DEFAULT_RANK };

struct rule {
  struct fields value, mask;
  int rank;
  bool passes_on, drops, has_tag, counts;
  uint32_t tag, counters_handle;
};

struct flow {
  struct object object;
  struct object *target; /* a raw packet queue pair, plain or RSS */
  struct counters *counters;
  struct rule rule;
};

/* The card holds such rules as one entry with several targets. */
static inline bool rules_coincide(const struct rule *a, const struct rule *b) {
  return a->rank == b->rank && !memcmp(&a->mask, &b->mask, sizeof a->mask) &&
         !memcmp(&a->value, &b->value, sizeof a->value);
}

void steer_frame(const void *bytes, uint32_t length);
long dropped_frames(void);
