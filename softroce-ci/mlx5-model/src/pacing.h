/* How fast a send queue may go: its rate limit, or the static rate of its path. */
#pragma once
#include "object.h"

struct pacing {
  uint32_t kilobits_per_second; /* 0 for no limit */
  uint32_t burst_bytes;         /* what may leave at once after a pause */
  uint64_t next_start;          /* by now_nanoseconds */
  bool backlogged;
};

/* For an enum ibv_rate. One that the port cannot exceed is no limit. */
struct pacing pacing_of_static_rate(uint8_t rate);

/* Whether a request may start now. */
bool pacing_allows(struct pacing *pacing);

/* Counts a request that has left. `last` says that no other waits behind it. */
void pacing_charge(struct pacing *pacing, uint64_t bytes, bool last);
