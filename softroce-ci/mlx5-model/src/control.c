/* The controls of model.h, apart from those in host.c, clock.c, efa_order.c, held_writes.c and benchmark.c. */
#include <stdio.h>

#include "cm.h"
#include "command.h"
#include "efa.h"
#include "engine.h"
#include "events.h"
#include "flow.h"
#include "memory.h"
#include "queue.h"
#include "settings.h"

struct settings settings = {.cqs_shareable = true,
                            .net_raw = true,
                            .locked_memory_limit = -1,
                            .vendor_id = MELLANOX,
                            .part_id = CONNECTX_5,
                            .gather_limit = UINT32_MAX,
                            .inline_limit = UINT32_MAX};

static long read_locked(long (*counter)(void)) {
  long value;
  LOCKED(value = counter());
  return value;
}

static long live_objects(void) {
  long count = 0;
  for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
    if (kind != MULTICAST_ATTACHMENT && kind != DOORBELL_PAGE) count += object_count(kind);
  }
  FOR_EACH (struct context, context, CONTEXT) count -= context->kept_by_librdmacm;
  return count;
}

int model_live_objects(void) { return read_locked(live_objects); }

int model_queues_on_vector(int vector) {
  int count = 0;
  lock();
  FOR_EACH (struct completion_queue, cq, COMPLETION_QUEUE) count += cq->vector == (uint32_t)vector;
  unlock();
  return count;
}

long model_pinned_bytes(void) { return read_locked(pinned_bytes); }

long model_command_count(void) { return read_locked(counted_commands); }

long model_dropped_frames(void) { return read_locked(dropped_frames); }

void model_fail_command(int nth, int error) {
  LOCKED(settings.command_failure = ((struct planned_failure){nth, error}));
}

void model_fail_destroy(int nth, int error) {
  LOCKED(settings.destroy_failure = ((struct planned_failure){nth, error}));
}

void model_delay_commands(int microseconds) { settings.command_delay_microseconds = microseconds; }

void model_lose_path_queries(int count) { LOCKED(settings.lost_path_queries = count); }

void model_set_cqs_shareable(int shareable) { LOCKED(settings.cqs_shareable = shareable); }

void model_set_net_raw(int allowed) { LOCKED(settings.net_raw = allowed); }

void model_set_locked_memory_limit(long bytes) { LOCKED(settings.locked_memory_limit = bytes); }

void model_inject_frame(const void *frame, uint32_t length) { LOCKED(steer_frame(frame, length)); }

void model_progress(void) { LOCKED(engine_pass()); }

const char *model_last_refusal(void) {
  static _Thread_local char copy[256];
  LOCKED(snprintf(copy, sizeof copy, "%s", last_refusal()));
  return copy;
}

void *model_queue(uint32_t number) {
  void *queue;
  LOCKED(queue = efa_pair_with_number(number) ?: (void *)queue_with_number(number));
  return queue;
}

int model_fail_queue(uint32_t number) {
  lock();
  struct efa_pair *pair = efa_pair_with_number(number);
  struct queue *queue = queue_with_number(number);
  int error = !pair && !queue ? ENOENT : (pair ? pair->state : queue->state) == IBV_QPS_RESET ? EINVAL : 0;
  if (!error) pair ? efa_pair_enter_error(pair) : queue_fault(queue);
  unlock();
  return error;
}

void model_remove_device(void) {
  lock();
  cm_remove_device();
  FOR_EACH (struct context, context, CONTEXT) context_remove(context);
  unlock();
}

void model_set_port_active(int active) {
  lock();
  struct device *device = main_device();
  bool raises_event = device != &efa_device && device->port_active != !!active;
  FOR_EACH (struct context, context, CONTEXT) {
    if (!raises_event || context->device != device || context->removed) continue;
    raise_port_event(context, THE_PORT, active ? IBV_EVENT_PORT_ACTIVE : IBV_EVENT_PORT_ERR);
  }
  device->port_active = active;
  unlock();
}

/* The device thread works only under the lock, so holding that is proof that it has stopped. */
void model_set_paused(int paused) {
  lock();
  settings.paused = paused;
  if (!paused) engine_wake();
  unlock();
}
