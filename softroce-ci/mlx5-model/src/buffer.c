#include "buffer.h"

/* Programs wait for an RDMA write by watching its last byte, which memmove alone might store early. */
static void copy_in_order(char *target, const char *source, uint64_t length) {
  char last = source[length - 1];
  memmove(target, source, length - 1);
  __atomic_store_n(target + length - 1, last, __ATOMIC_RELEASE);
}

void buffer_copy(const struct buffer *target, const struct buffer *source) {
  const struct span *to = target->spans;
  uint64_t filled = 0;
  for (const struct span *from = source->spans; from < source->spans + source->count; from++) {
    for (uint64_t taken = 0; taken < from->length;) {
      for (; filled == to->length; filled = 0) to++;
      uint64_t part = MIN(from->length - taken, to->length - filled);
      if (from->bytes) copy_in_order(to->bytes + filled, from->bytes + taken, part);
      taken += part;
      filled += part;
    }
  }
}

void buffer_read(const struct buffer *source, void *target) {
  struct buffer flat;
  buffer_clear(&flat);
  buffer_append(&flat, target, source->length);
  buffer_copy(&flat, source);
}

void buffer_write(const struct buffer *target, const void *source, uint64_t length) {
  struct buffer flat;
  buffer_clear(&flat);
  buffer_append(&flat, source, length);
  buffer_copy(target, &flat);
}
