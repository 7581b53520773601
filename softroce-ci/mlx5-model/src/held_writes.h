/* Out-of-order placement: RDMA writes that the responder has accepted, but whose data is not yet in memory. */
#pragma once
#include "request.h"

/* Keeps a copy of the write if model_hold_writes asks for that. Returns whether it did. */
bool held_writes_add(struct queue *responder, const struct request *request);

/* Puts them into memory, oldest first. Returns SUCCESS, NOT_YET while stalled, or the syndrome for a key that is gone.
 */
int held_writes_place(struct queue *responder);

void held_writes_drop(struct queue *responder);
