/* What tests have asked for through model.h. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

#pragma GCC visibility push(default)
#include "../model.h"
#pragma GCC visibility pop

enum { MELLANOX = 0x02c9, CONNECTX_5 = 4119 };

struct planned_failure {
  int countdown, error;
};

extern struct settings {
  struct planned_failure command_failure, destroy_failure;
  atomic_int command_delay_microseconds; /* read without the lock */
  bool cqs_shareable, net_raw, paused;
  long locked_memory_limit;
  int lost_path_queries;
  atomic_uint quirks; /* read without the lock */
  uint32_t vendor_id, part_id, gather_limit, inline_limit;
  uint32_t held_write_bytes;
  bool held_writes_stalled;
} settings;

static inline bool has_quirk(enum model_quirk quirk) { return settings.quirks & quirk; }
