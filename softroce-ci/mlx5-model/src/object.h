/* What the kernel keeps for a process: numbered objects that belong to a context, and the lock over all of them. */
#pragma once
#include <errno.h>
#include <infiniband/mlx5dv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define POINTER(address) ((void *)(uintptr_t)(address))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Queue pair numbers, packet sequence numbers and CQ indices are this wide. */
#define LOW_24_BITS 0xffffffu

/* The number of an object is that of its process, and then an index of this many bits. */
enum { INDEX_BITS = 19 };
extern unsigned own_process;

/* Each kind comes before those it can use, which is the order in which a closing context destroys them. */
enum kind {
  FLOW,
  FLOW_COUNTERS,
  MULTICAST_ATTACHMENT,
  RSS_QUEUE_PAIR,
  INDIRECTION_TABLE,
  QUEUE_PAIR,
  EFA_QUEUE_PAIR,
  WORK_QUEUE,
  SHARED_RECEIVE_QUEUE,
  XRC_DOMAIN,
  COMPLETION_QUEUE,
  EFA_COMPLETION_QUEUE,
  COMPLETION_CHANNEL,
  ADDRESS_HANDLE,
  MEMORY_WINDOW,
  MEMORY_REGION,
  DEVICE_MEMORY,
  PROTECTION_DOMAIN,
  DOORBELL_PAGE,
  CONTEXT,
  CM_MEMBERSHIP,
  CM_IDENTIFIER,
  CM_CHANNEL,
  KIND_COUNT
};

enum { MAX_USED = 4 };

/* The first member of every object. */
struct object {
  struct object *next, *previous; /* of the same kind, oldest first */
  enum kind kind;
  uint32_t number; /* its handle; also its QP number, WQ number or key index */
  struct context *context;
  uint64_t user_handle; /* libibverbs' own struct, by which events name it */
  uint32_t events_read, completion_events_read;
  uint32_t users;
  struct object *used[MAX_USED];
  void (*release)(void *self);
};

struct context {
  struct object object;
  struct device *device;
  struct event_queue *async_events;
  bool removed, kept_by_librdmacm;
};

#define FOR_EACH(type, item, kind) for (type *item = object_first(kind); item; item = object_next(item))

/* Everything in the model needs this lock, unless it says otherwise. */
void lock(void);
void unlock(void);
bool lock_is_wanted(void);

#define LOCKED(statement) \
  do {                    \
    lock();               \
    statement;            \
    unlock();             \
  } while (0)

/* Notes the reason for model_last_refusal, and returns the error. */
int refuse(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));
const char *last_refusal(void);

/* A zeroed object. `release`, which may be NULL, runs when it is destroyed. */
void *object_create(enum kind kind, struct context *context, size_t size, void (*release)(void *));

/* Refuses with ENOMEM once the process is short of numbers. Returns 0 or an errno. */
int object_check_room(void);

/* Keeps `used`, which may be NULL, busy for as long as `user` lives. Returns it. */
void *object_use(void *user, void *used);

void object_destroy(void *object);

/* NULL if the number names nothing of that kind. */
void *object_with_number(enum kind kind, uint32_t number);

/* As above, within one context. Notes a refusal if it returns NULL. */
void *object_find(const struct context *context, enum kind kind, uint32_t handle);

void *object_first(enum kind kind);
static inline void *object_next(const void *object) { return ((const struct object *)object)->next; }
uint32_t object_count(enum kind kind);
const char *kind_name(enum kind kind);

/* Zeroed memory. A test rig cannot go on without it, so this aborts instead of failing. */
void *allocate(size_t size);
