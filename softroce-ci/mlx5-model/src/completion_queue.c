#include "completion_queue.h"

#include "clock.h"
#include "command.h"
#include "device.h"
#include "engine.h"
#include "events.h"
#include "settings.h"

/* libmlx5 never reads its arm word or writes this to it, so the model can use it to mark an arming as seen. */
#define ARMING_SEEN UINT32_MAX

static bool new_overrun;

static void release_channel(void *self) { events_shut_down(((struct channel *)self)->events); }

int create_channel(struct command *command) {
  struct channel *channel = object_create(COMPLETION_CHANNEL, command->context, sizeof *channel, release_channel);
  int fd = events_open(&channel->events, &channel->object);
  if (fd < 0) {
    int error = refuse(errno, "the host has no descriptor for a channel");
    object_destroy(channel);
    return error;
  }
  ((struct ib_uverbs_create_comp_channel_resp *)command->reply)->fd = fd;
  return 0;
}

static void release_cq(void *self) {
  struct completion_queue *cq = self;
  if (cq->channel) events_withdraw(cq->channel->events, &cq->object);
}

static int check_size(uint32_t entries) {
  return entries >= MAX_CQ_ENTRIES ? refuse(EINVAL, "a CQ holds at most %d entries", MAX_CQ_ENTRIES - 1) : 0;
}

int cq_find_channel(const struct command *command, struct channel **found) {
  const struct ib_uverbs_ex_create_cq *request = command->request;
  if (request->comp_vector >= COMPLETION_VECTORS) return refuse(EINVAL, "no vector %u", request->comp_vector);
  struct object *channel = request->comp_channel < 0 ? NULL : events_channel(request->comp_channel, COMPLETION_CHANNEL);
  if (request->comp_channel >= 0 && !channel) return refuse(EBADF, "the descriptor is no completion channel");
  if (channel && channel->context != command->context) return refuse(EBADF, "the channel is of another context");
  *found = (struct channel *)channel;
  return 0;
}

int create_cq(struct command *command) {
  const struct ib_uverbs_ex_create_cq *request = command->request;
  const struct mlx5_ib_create_cq *driver = command->driver_request;
  struct channel *channel = NULL;
  int error = cq_find_channel(command, &channel);
  if (!error) error = check_size(request->cqe);
  if (error) return error;

  struct completion_queue *cq = object_create(COMPLETION_QUEUE, command->context, sizeof *cq, release_cq);
  cq->object.user_handle = request->user_handle;
  cq->ring = POINTER(driver->buf_addr);
  cq->size = request->cqe + 1;
  cq->entry_size = driver->cqe_size;
  cq->doorbell = POINTER(driver->db_addr);
  cq->doorbell[ARM_WORD] = ARMING_SEEN;
  cq->ignores_overrun = request->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;
  cq->real_time = driver->flags & MLX5_IB_CREATE_CQ_FLAGS_REAL_TIME_TS;
  cq->channel = object_use(cq, channel);
  cq->vector = request->comp_vector;
  cq->fired_sequence = -1;

  struct ib_uverbs_ex_create_cq_resp *reply = command->reply;
  reply->base.cq_handle = ((struct mlx5_ib_create_cq_resp *)command->driver_reply)->cqn = cq->object.number;
  reply->base.cqe = request->cqe;
  reply->response_length = sizeof *reply;
  return 0;
}

static void append_entry(struct completion_queue *cq, const struct mlx5_cqe64 *entry) {
  memcpy(cq_slot(cq, cq->produced), entry, offsetof(struct mlx5_cqe64, op_own));
  cq_hand_over(cq, cq->produced++, entry->op_own);
}

static uint32_t unpolled(struct completion_queue *cq) {
  uint32_t consumed = cq_consumed(cq);
  if (consumed != cq->consumed_at_resize) cq->unreported_resizes = 0;
  return (cq->produced - consumed - cq->unreported_resizes) & LOW_24_BITS;
}

/* A marker ends the old ring. libmlx5 then copies what precedes it into the new ring, each entry one slot on. */
int resize_cq(struct command *command) {
  const struct ib_uverbs_resize_cq *request = command->request;
  const struct mlx5_ib_resize_cq *driver = command->driver_request;
  struct completion_queue *cq = object_find(command->context, COMPLETION_QUEUE, request->cq_handle);
  if (!cq) return EINVAL;
  int error = request->cqe ? check_size(request->cqe) : refuse(EINVAL, "a CQ needs at least one entry");
  if (error) return error;
  /* A card would have completed what is posted long before the device thread looks. */
  if (!settings.paused) engine_pass();
  if (cq->overrun) return refuse(EINVAL, "the CQ has overrun");
  if (unpolled(cq) > MIN(request->cqe, cq->size - 1)) return refuse(EINVAL, "the CQ holds %u entries", unpolled(cq));

  cq_check_arming(cq);
  append_entry(cq, &(struct mlx5_cqe64){.op_own = MLX5_CQE_RESIZE_CQ << 4});
  cq->armed_at++;
  cq->produced_at_solicited++;
  cq->consumed_at_resize = cq_consumed(cq);
  cq->unreported_resizes++;
  cq->ring = POINTER(driver->buf_addr);
  cq->size = request->cqe + 1;
  ((struct ib_uverbs_resize_cq_resp *)command->reply)->cqe = request->cqe;
  return 0;
}

int moderate_cq(struct command *command) {
  const struct ib_uverbs_ex_modify_cq *request = command->request;
  if (request->attr_mask != IBV_CQ_ATTR_MODERATE) return refuse(EINVAL, "a CQ has only its moderation to modify");
  struct completion_queue *cq = object_find(command->context, COMPLETION_QUEUE, request->cq_handle);
  if (!cq) return EINVAL;
  if (request->attr.cq_period > MAX_CQ_PERIOD) return refuse(EINVAL, "the period is over %d", MAX_CQ_PERIOD);
  cq->moderation_count = request->attr.cq_count;
  cq->moderation_microseconds = request->attr.cq_period;
  return 0;
}

int cq_destroy(struct command *command, enum kind kind) {
  const struct ib_uverbs_destroy_cq *request = command->request;
  struct ib_uverbs_destroy_cq_resp *reply = command->reply;
  struct object *cq = object_find(command->context, kind, request->cq_handle);
  if (!cq) return EINVAL;
  reply->comp_events_reported = cq->completion_events_read;
  return destroy_by_handle(command, kind, request->cq_handle, &reply->async_events_reported);
}

int destroy_cq(struct command *command) { return cq_destroy(command, COMPLETION_QUEUE); }

int cq_check_sharing(const struct completion_queue *cq, uint32_t more_queues) {
  if (settings.cqs_shareable || !more_queues || cq->queues_served + more_queues == 1) return 0;
  return refuse(EINVAL, "a CQ of this card serves one queue only");
}

/* libmlx5 advances the sequence number when it reads an event. Until then an arming repeats one that has fired. */
static bool note_arming(struct completion_queue *cq) {
  if (__atomic_load_n(&cq->doorbell[ARM_WORD], __ATOMIC_RELAXED) == ARMING_SEEN) return false;
  uint32_t word = be32toh(__atomic_exchange_n(&cq->doorbell[ARM_WORD], ARMING_SEEN, __ATOMIC_ACQ_REL));
  int sequence = word >> 28 & 3;
  if (sequence == cq->fired_sequence) return true;
  enum arming arming = word & MLX5_CQ_DB_REQ_NOT_SOL ? ARMED_FOR_SOLICITED : ARMED_FOR_NEXT;
  cq->arming = MAX(cq->arming, arming);
  cq->arm_sequence = sequence;
  cq->armed_at = word & LOW_24_BITS;
  return true;
}

static void fire(struct completion_queue *cq) {
  cq->arming = UNARMED;
  cq->held_since = 0;
  cq->fired_sequence = cq->arm_sequence;
  raise_completion_event(cq->channel->events, &cq->object);
}

void cq_check_period(struct completion_queue *cq) {
  if (cq->held_since && now_nanoseconds() - cq->held_since >= cq->moderation_microseconds * 1000ull) fire(cq);
}

/* An arming carries the consumer index, so entries that were unpolled at the time fire it as well. */
static void fire_if_due(struct completion_queue *cq) {
  uint32_t since_arming = (cq->produced - cq->armed_at) & LOW_24_BITS;
  uint32_t since_solicited = cq->produced - cq->produced_at_solicited;
  if (cq->arming == UNARMED || since_arming <= (cq->arming == ARMED_FOR_NEXT ? 0 : since_solicited)) return;
  if (!cq->moderation_microseconds || (cq->moderation_count && since_arming >= cq->moderation_count)) {
    fire(cq);
  } else if (!cq->held_since) {
    cq->held_since = now_nanoseconds();
  }
}

bool cq_check_arming(struct completion_queue *cq) {
  if (!cq->channel) return false;
  bool found = note_arming(cq);
  fire_if_due(cq);
  return found;
}

void cq_add(struct completion_queue *cq, struct mlx5_cqe64 *entry, bool solicited) {
  if (cq->overrun) return;
  if (!cq->ignores_overrun && unpolled(cq) >= cq->size - 1) {
    cq->overrun = new_overrun = true;
    raise_async_event(&cq->object, IBV_EVENT_CQ_ERR);
    return;
  }
  /* An error entry keeps its syndrome where the timestamp would be. */
  bool failed = entry->op_own >> 4 == MLX5_CQE_REQ_ERR || entry->op_own >> 4 == MLX5_CQE_RESP_ERR;
  if (!failed) entry->timestamp = htobe64(cq->real_time ? clock_real_time() : clock_tick());
  append_entry(cq, entry);
  if (solicited || failed) cq->produced_at_solicited = cq->produced;
  cq_check_arming(cq);
}

bool cq_take_overruns(void) {
  bool any = new_overrun;
  new_overrun = false;
  return any;
}
