/*
 * A forked child has none of the model's threads, so it starts afresh as another process of the host. What it has
 * inherited may be in the middle of a change, and is dropped without a look.
 */
#pragma once
#include <pthread.h>

/* Defines a function that runs in the child, for a file that has such state. */
#define AFTER_FORK(name)                                                                               \
  static void name(void);                                                                              \
  __attribute__((constructor)) static void register_##name(void) { pthread_atfork(NULL, NULL, name); } \
  static void name(void)
