/* A UD queue pair's membership of a multicast group. */
#pragma once
#include "queue.h"

struct attachment {
  struct object object;
  struct queue *queue;
  uint8_t gid[16];
  uint16_t lid;
};

static inline bool lid_is_multicast(uint16_t lid) { return lid >= 0xc000 && lid != 0xffff; }
