/* EFA's completion queues. Each is several rings, of which the device gives one to each queue that completes there. */
#include <rdma/efa-abi.h>
#include <stdatomic.h>

#include "completion_queue.h"
#include "efa.h"
#include "engine.h"
#include "events.h"

enum { SHORT_ENTRY_BYTES = 16 };

static int (*_Atomic arm_in_libefa)(struct ibv_cq *cq, int solicited_only);

static uint16_t unpolled(const struct efa_cq *cq) {
  uint32_t produced = 0;
  for (int i = 0; i < EFA_SUB_CQS; i++) produced += cq->produced[i];
  return produced - __atomic_load_n(cq->doorbell, __ATOMIC_ACQUIRE);
}

static void fire_if_due(struct efa_cq *cq) {
  if (!cq->armed || !cq->channel || !unpolled(cq)) return;
  cq->armed = false;
  raise_completion_event(cq->channel->events, &cq->queue.object);
}

/*
 * Arming and polling write to one register. A device sees every write, but a thread that looks at memory would miss an
 * arming that a poll has overwritten. So this stands in front of libefa's function.
 */
static int arm(struct ibv_cq *armed, int solicited_only) {
  int error = arm_in_libefa(armed, solicited_only);
  lock();
  struct efa_cq *cq = error ? NULL : object_with_number(EFA_COMPLETION_QUEUE, armed->handle);
  if (cq && cq->queue.object.user_handle == (uintptr_t)armed) {
    cq->armed = true;
    fire_if_due(cq);
    engine_wake();
  }
  unlock();
  return error;
}

static void watch_arming(struct ibv_context *context) {
  if (context->ops.req_notify_cq == arm) return;
  arm_in_libefa = context->ops.req_notify_cq;
  context->ops.req_notify_cq = arm;
}

static void release_cq(void *self) {
  struct efa_cq *cq = self;
  if (cq->channel) events_withdraw(cq->channel->events, &cq->queue.object);
  free(cq->unwritten);
  efa_queue_unmap(&cq->queue);
}

static int check_request(const struct ib_uverbs_ex_create_cq *request, const struct efa_ibv_create_cq *driver) {
  if (request->flags) return refuse(EOPNOTSUPP, "a CQ takes no flags");
  if (!request->cqe || request->cqe > EFA_MAX_CQ_ENTRIES) {
    return refuse(EINVAL, "a CQ holds from 1 to %d entries", EFA_MAX_CQ_ENTRIES);
  }
  if (driver->num_sub_cqs != EFA_SUB_CQS) return refuse(EINVAL, "a CQ has %d rings", EFA_SUB_CQS);
  bool may_be_short = !(driver->flags & EFA_CREATE_CQ_WITH_SGID);
  bool fits =
      driver->cq_entry_size == sizeof(struct efa_cqe) || (may_be_short && driver->cq_entry_size == SHORT_ENTRY_BYTES);
  return fits ? 0 : refuse(EINVAL, "an entry cannot have %u bytes", driver->cq_entry_size);
}

int efa_create_cq(struct command *command) {
  const struct ib_uverbs_ex_create_cq *request = command->request;
  const struct efa_ibv_create_cq *driver = command->driver_request;
  struct channel *channel = NULL;
  int error = cq_find_channel(command, &channel);
  if (!error) error = check_request(request, driver);
  if (error) return error;

  size_t rings = whole_pages((size_t)EFA_SUB_CQS * request->cqe * driver->cq_entry_size);
  struct efa_cq *cq =
      efa_queue_create(EFA_COMPLETION_QUEUE, command->context, sizeof *cq, rings + whole_pages(1), release_cq);
  if (!cq) return refuse(ENOMEM, "the host has no memory for the CQ");
  cq->queue.object.user_handle = request->user_handle;
  cq->depth = request->cqe;
  cq->entry_size = driver->cq_entry_size;
  cq->doorbell = (const void *)(cq->queue.memory + rings);
  cq->tells_source_gid = driver->flags & EFA_CREATE_CQ_WITH_SGID;
  cq->channel = object_use(cq, channel);
  cq->unwritten = allocate(cq->depth * sizeof *cq->unwritten);
  if (channel) watch_arming(((struct ibv_cq *)POINTER(request->user_handle))->context);

  struct ib_uverbs_ex_create_cq_resp *reply = command->reply;
  reply->base.cq_handle = cq->queue.object.number;
  reply->base.cqe = request->cqe;
  reply->response_length = sizeof *reply;
  *(struct efa_ibv_create_cq_resp *)command->driver_reply =
      (struct efa_ibv_create_cq_resp){.comp_mask = EFA_CREATE_CQ_RESP_DB_OFF,
                                      .q_mmap_key = efa_mapping_key(&cq->queue, 0),
                                      .q_mmap_size = rings,
                                      .cq_idx = cq->queue.object.number,
                                      .db_mmap_key = efa_mapping_key(&cq->queue, rings)};
  return 0;
}

int efa_destroy_cq(struct command *command) { return cq_destroy(command, EFA_COMPLETION_QUEUE); }

/* What finds the queue full is lost, and nothing tells of that. */
void efa_cq_add(struct efa_cq *cq, uint8_t sub_cq, struct efa_cqe entry) {
  if (unpolled(cq) + cq->unwritten_count >= cq->depth) return;
  cq->unwritten[cq->unwritten_count++] = (struct efa_unwritten){entry, sub_cq};
}

/* libefa takes an entry for new by the lowest bit of its flags, which changes with each lap. */
static void write_entry(struct efa_cq *cq, const struct efa_unwritten *next) {
  uint32_t index = cq->produced[next->sub_cq]++;
  struct efa_cqe *slot = (void *)(cq->queue.memory + (next->sub_cq * cq->depth + index % cq->depth) * cq->entry_size);
  struct efa_cqe unseen = next->entry;
  unseen.flags = slot->flags;
  memcpy(slot, &unseen, cq->entry_size);
  __atomic_store_n(&slot->flags, next->entry.flags | !(index / cq->depth & 1), __ATOMIC_RELEASE);
}

void efa_cq_write(struct efa_cq *cq) {
  if (!cq->unwritten_count) return;
  efa_shuffle(cq->unwritten, cq->unwritten_count, sizeof *cq->unwritten);
  for (uint32_t i = 0; i < cq->unwritten_count; i++) write_entry(cq, &cq->unwritten[i]);
  cq->unwritten_count = 0;
  fire_if_due(cq);
}
