/* XRC domains, and how a receive queue pair reaches the shared queue that a request names. */
#pragma once
#include <sys/types.h>

#include "queue.h"

/* One context's handle. Those that were opened through one file, on one device, are the same domain. */
struct xrc_domain {
  struct object object;
  dev_t file_system;
  ino_t inode; /* 0 without a file */
};

/*
 * For one request, gives a receive queue pair the shared queue with this number, and that queue's CQ and protection
 * domain. False if its XRC domain has no such queue.
 */
bool xrc_select(struct queue *responder, uint32_t srq_number);
void xrc_deselect(struct queue *responder);
