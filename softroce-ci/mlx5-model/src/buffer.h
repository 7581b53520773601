/* A scatter or gather list whose keys have been checked. */
#pragma once
#include "device.h"

struct buffer {
  uint64_t length;
  int count;
  struct span {
    char *bytes; /* in a source, NULL leaves that much of the target as it is */
    uint64_t length;
  } spans[MAX_SEND_WQE_BYTES / sizeof(struct mlx5_wqe_data_seg) + 1];
};

static inline void buffer_clear(struct buffer *buffer) { buffer->length = buffer->count = 0; }

static inline void buffer_append(struct buffer *buffer, const void *bytes, uint64_t length) {
  buffer->spans[buffer->count++] = (struct span){(char *)bytes, length};
  buffer->length += length;
}

/* The card reads a count of zero as 2 GiB. */
static inline uint64_t segment_length(const struct mlx5_wqe_data_seg *segment) {
  return segment->byte_count ? be32toh(segment->byte_count) : 1ull << 31;
}

/* The target must be at least as long as the source. */
void buffer_copy(const struct buffer *target, const struct buffer *source);
void buffer_read(const struct buffer *source, void *target);
void buffer_write(const struct buffer *target, const void *source, uint64_t length);
