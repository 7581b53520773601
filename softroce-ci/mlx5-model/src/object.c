#include "object.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include "fork.h"

/* Lower numbers would collide with the special QPs, and with the key that ends a scatter list. */
enum { FIRST_NUMBER = 0x100, INITIAL_CAPACITY = 1 << 14, CACHE_LINE = 64 };
enum { INDEX_MASK = (1 << INDEX_BITS) - 1, MAX_OBJECTS = 500000 };

unsigned own_process;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_int lock_waiters;
static int holders_cancel_state;
static char refusal[256];

static struct object **by_number;
static uint32_t capacity, total, next_number = FIRST_NUMBER;
static struct {
  struct object *first, *last;
  uint32_t count;
} kinds[KIND_COUNT];

AFTER_FORK(forget_objects) {
  pthread_mutex_init(&mutex, NULL);
  lock_waiters = 0;
  by_number = NULL;
  capacity = total = 0;
  next_number = FIRST_NUMBER;
  memset(kinds, 0, sizeof kinds);
}

/* Programs such as rping cancel a thread that waits for events, which must not take the lock with it. */
void lock(void) {
  if (pthread_mutex_trylock(&mutex)) {
    lock_waiters++;
    pthread_mutex_lock(&mutex);
    lock_waiters--;
  }
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &holders_cancel_state);
}

void unlock(void) {
  int cancel_state = holders_cancel_state;
  pthread_mutex_unlock(&mutex);
  pthread_setcancelstate(cancel_state, NULL);
}

bool lock_is_wanted(void) { return lock_waiters > 0; }

int refuse(int error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(refusal, sizeof refusal, format, arguments);
  va_end(arguments);
  return error;
}

const char *last_refusal(void) { return refusal; }

static void *or_abort(void *memory) {
  if (memory) return memory;
  fputs("mlx5 model: out of memory\n", stderr);
  abort();
}

void *allocate(size_t size) { return or_abort(calloc(1, size)); }

/* Goes round the table, so that a stale number stays invalid for long. */
static uint32_t free_number(void) {
  if (total >= capacity / 2 && capacity <= INDEX_MASK) {
    uint32_t larger = MAX(2 * capacity, (uint32_t)INITIAL_CAPACITY);
    by_number = or_abort(realloc(by_number, larger * sizeof(void *)));
    memset(by_number + capacity, 0, (larger - capacity) * sizeof(void *));
    capacity = larger;
  }
  for (;; next_number++) {
    if (next_number == capacity) next_number = FIRST_NUMBER;
    if (!by_number[next_number]) return own_process << INDEX_BITS | next_number++;
  }
}

int object_check_room(void) {
  return total < MAX_OBJECTS ? 0 : refuse(ENOMEM, "a process has %d objects at most", MAX_OBJECTS);
}

void *object_create(enum kind kind, struct context *context, size_t size, void (*release)(void *)) {
  /* Whole cache lines, so that benchmark threads on different queues share none. */
  size = (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
  struct object *object = memset(or_abort(aligned_alloc(CACHE_LINE, size)), 0, size);
  *object = (struct object){
      .previous = kinds[kind].last, .kind = kind, .number = free_number(), .context = context, .release = release};
  *(object->previous ? &object->previous->next : &kinds[kind].first) = object;
  kinds[kind].last = by_number[object->number & INDEX_MASK] = object;
  kinds[kind].count++;
  total++;
  return object;
}

void *object_use(void *user, void *used) {
  if (!used) return NULL;
  struct object **slot = ((struct object *)user)->used;
  while (*slot) slot++;
  *slot = used;
  (*slot)->users++;
  return used;
}

void object_destroy(void *self) {
  struct object *object = self;
  if (object->release) object->release(object);
  for (size_t i = 0; i < MAX_USED && object->used[i]; i++) object->used[i]->users--;
  *(object->previous ? &object->previous->next : &kinds[object->kind].first) = object->next;
  *(object->next ? &object->next->previous : &kinds[object->kind].last) = object->previous;
  by_number[object->number & INDEX_MASK] = NULL;
  kinds[object->kind].count--;
  total--;
  free(object);
}

void *object_with_number(enum kind kind, uint32_t number) {
  struct object *object = (number & INDEX_MASK) < capacity ? by_number[number & INDEX_MASK] : NULL;
  return object && object->number == number && object->kind == kind ? object : NULL;
}

void *object_find(const struct context *context, enum kind kind, uint32_t handle) {
  struct object *object = object_with_number(kind, handle);
  if (object && object->context == context) return object;
  refuse(EINVAL, "this context has no %s with handle %u", kind_name(kind), handle);
  return NULL;
}

void *object_first(enum kind kind) { return kinds[kind].first; }

uint32_t object_count(enum kind kind) { return kinds[kind].count; }

const char *kind_name(enum kind kind) {
  static const char *const names[KIND_COUNT] = {
      [FLOW] = "flow",
      [FLOW_COUNTERS] = "set of flow counters",
      [MULTICAST_ATTACHMENT] = "multicast attachment",
      [RSS_QUEUE_PAIR] = "RSS queue pair",
      [INDIRECTION_TABLE] = "indirection table",
      [QUEUE_PAIR] = "queue pair",
      [EFA_QUEUE_PAIR] = "queue pair",
      [WORK_QUEUE] = "work queue",
      [SHARED_RECEIVE_QUEUE] = "shared receive queue",
      [XRC_DOMAIN] = "XRC domain",
      [COMPLETION_QUEUE] = "completion queue",
      [EFA_COMPLETION_QUEUE] = "completion queue",
      [COMPLETION_CHANNEL] = "completion channel",
      [ADDRESS_HANDLE] = "address handle",
      [MEMORY_WINDOW] = "memory window",
      [MEMORY_REGION] = "memory region",
      [DEVICE_MEMORY] = "device memory",
      [PROTECTION_DOMAIN] = "protection domain",
      [DOORBELL_PAGE] = "UAR",
      [CONTEXT] = "context",
      [CM_MEMBERSHIP] = "membership",
      [CM_IDENTIFIER] = "identifier",
      [CM_CHANNEL] = "event channel",
  };
  return names[kind];
}
