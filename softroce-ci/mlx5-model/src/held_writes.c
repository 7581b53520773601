#include "held_writes.h"

#include <stdlib.h>

#include "engine.h"
#include "settings.h"
#include "window.h"

struct held_write {
  struct held_write *next;
  struct mlx5_wqe_raddr_seg target;
  uint64_t length;
  char data[];
};

bool held_writes_add(struct queue *responder, const struct request *request) {
  uint64_t length = request->data.length;
  if (!settings.held_write_bytes || length < settings.held_write_bytes || responder->type != IBV_QPT_RC) return false;
  struct held_write *write = malloc(sizeof *write + length);
  if (!write) return false;
  *write = (struct held_write){.target = *(const struct mlx5_wqe_raddr_seg *)request->segments, .length = length};
  buffer_read(&request->data, write->data);
  *(responder->oldest_held ? &responder->newest_held->next : &responder->oldest_held) = write;
  responder->newest_held = write;
  return true;
}

static void drop_oldest(struct queue *responder) {
  struct held_write *write = responder->oldest_held;
  responder->oldest_held = write->next;
  free(write);
}

int held_writes_place(struct queue *responder) {
  if (responder->oldest_held && settings.held_writes_stalled) return NOT_YET;
  for (; responder->oldest_held; drop_oldest(responder)) {
    const struct held_write *write = responder->oldest_held;
    char *bytes = remote_resolve(responder, be32toh(write->target.rkey), be64toh(write->target.raddr), write->length,
                                 IBV_ACCESS_REMOTE_WRITE);
    if (!bytes) return MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR;
    memcpy(bytes, write->data, write->length);
  }
  return SUCCESS;
}

void held_writes_drop(struct queue *responder) {
  while (responder->oldest_held) drop_oldest(responder);
  responder->write_awaits_held = false;
}

void model_hold_writes(uint32_t bytes, int stalled) {
  LOCKED(settings.held_write_bytes = bytes; settings.held_writes_stalled = stalled; engine_wake());
}

int model_held_writes(void) {
  int count = 0;
  lock();
  FOR_EACH (struct queue, queue, QUEUE_PAIR) {
    for (const struct held_write *write = queue->oldest_held; write; write = write->next) count++;
  }
  unlock();
  return count;
}
