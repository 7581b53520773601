/* Memory windows, and remote keys in general. */
#pragma once
#include "request.h"

/* Where these bytes are for a request that arrives on `responder`, through a region or a window. NULL if denied. */
char *remote_resolve(const struct queue *responder, uint32_t key, uint64_t start, uint64_t length, unsigned access);

/* Whether `queue` may invalidate this key. */
bool window_can_invalidate(const struct queue *queue, uint32_t key);
void window_invalidate(uint32_t key);

/* Executes a bind or a local invalidate, both of which libmlx5 posts as a UMR request. Returns a syndrome. */
int window_execute(struct queue *queue, const struct request *request);
