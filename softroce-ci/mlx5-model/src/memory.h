/* Protection domains, regions and windows: what a key lets the card touch. */
#pragma once
#include "object.h"

/* A region or a window. Its key is its number and then eight more bits. */
struct keyed_memory {
  struct object object;
  const struct object *domain;
  uint32_t key;
  unsigned access;
  uint64_t start, length; /* as requests address it */
};

/* Creates the common part. */
void *keyed_memory_create(enum kind kind, struct object *domain, size_t size, void (*release)(void *));

bool keyed_memory_allows(const struct keyed_memory *memory, const struct object *domain, uint32_t key, uint64_t start,
                         uint64_t length, unsigned access);

/* Where these bytes of a region are, or NULL if the key, the domain, the range or the access is wrong. */
char *region_resolve(const struct object *domain, uint32_t key, uint64_t start, uint64_t length, unsigned access);

long pinned_bytes(void);
