/* Protection domains, regions and windows: what a key lets the card touch. */
#pragma once
#include "object.h"

/* A region or a window. Its key is its number and then a tag, which on mlx5 has eight bits. */
struct keyed_memory {
  struct object object;
  const struct object *domain;
  uint32_t key;
  unsigned access;
  uint64_t start, length; /* as requests address it */
};

struct region {
  struct keyed_memory memory;
  enum source { PINNED, ON_DEMAND, DMA_BUF, ON_CARD } source;
  char *bytes;   /* where the model finds them, which for a DMA_BUF is a mapping of its own */
  bool writable; /* whether its pages were taken for writing */
  long pinned;
};

enum {
  DEVICE_MEMORY_BYTES = 128 << 10,
  WRITING_ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND,
};

/* Creates the common part. */
void *keyed_memory_create(enum kind kind, struct object *domain, size_t size, void (*release)(void *));

bool keyed_memory_allows(const struct keyed_memory *memory, const struct object *domain, uint32_t key, uint64_t start,
                         uint64_t length, unsigned access);

/* Where these bytes of a region are, or NULL if the key, the domain, the range or the access is wrong. */
char *region_resolve(const struct object *domain, uint32_t key, uint64_t start, uint64_t length, unsigned access);

struct region *region_create(struct object *domain, enum source source, unsigned access, uint64_t start,
                             uint64_t length, char *bytes);

/* The kernel's checks of a region's access flags. Returns 0 or an errno. */
int check_access(unsigned access);

/* Brings pages into memory, as a page fault of the card does. False if one is unmapped, protected or past its file. */
bool fault_in(char *bytes, size_t length, bool for_writing);

/* As mmap, for the device memory that has this index. */
void *device_memory_map(uint16_t page_index, size_t length);

long pinned_bytes(void);
