/* Bytes that wait to be sent or to be parsed. They lie from `start` to `end`. */
#pragma once
#include <stddef.h>

struct backlog {
  char *memory;
  size_t start, end, capacity;
};

static inline size_t backlog_size(const struct backlog *backlog) { return backlog->end - backlog->start; }

/* Makes room for at least this much after `end`, and returns where that is. Bytes keep their alignment to eight. */
void *backlog_reserve(struct backlog *backlog, size_t size);

void backlog_consume(struct backlog *backlog, size_t size);
