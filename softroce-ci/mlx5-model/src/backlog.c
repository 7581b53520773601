#include "backlog.h"

#include "object.h"

/* The room that one huge message needed is given back. */
enum { KEPT_CAPACITY = 1 << 25 };

void *backlog_reserve(struct backlog *backlog, size_t size) {
  if (backlog->capacity - backlog->end < size) {
    size_t waiting = backlog_size(backlog), start = backlog->start % 8;
    size_t capacity = MAX(backlog->capacity, start + 2 * waiting + size);
    char *memory = capacity > backlog->capacity ? allocate(capacity) : backlog->memory;
    if (waiting) memmove(memory + start, backlog->memory + backlog->start, waiting);
    if (memory != backlog->memory) free(backlog->memory);
    *backlog = (struct backlog){memory, start, start + waiting, capacity};
  }
  return backlog->memory + backlog->end;
}

void backlog_consume(struct backlog *backlog, size_t size) {
  backlog->start += size;
  if (backlog_size(backlog)) return;
  backlog->start = backlog->end = 0;
  if (backlog->capacity <= KEPT_CAPACITY) return;
  free(backlog->memory);
  *backlog = (struct backlog){0};
}
