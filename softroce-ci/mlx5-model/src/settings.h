/* What tests have asked for through model.h. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

struct planned_failure {
  int countdown, error;
};

extern struct settings {
  struct planned_failure command_failure, destroy_failure;
  atomic_int command_delay_microseconds; /* read without the lock */
  bool cqs_shareable, net_raw, paused;
  long locked_memory_limit;
} settings;
