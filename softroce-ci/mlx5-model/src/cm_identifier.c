/* The life of an identifier: its channel, its events, its options and its timer. */
#include "clock.h"
#include "cm.h"
#include "events.h"
#include "fabric.h"

/* A listener takes with it the requests that were never read. */
static void release_identifier(void *self) {
  struct cm_id *id = self;
  events_withdraw(id->channel->events, &id->object);
  cm_abandon(id);
  cm_port_release(id);
  for (struct cm_membership *member = object_first(CM_MEMBERSHIP), *next; member; member = next) {
    next = object_next(member);
    if (member->id == id) object_destroy(member);
  }
  if (!id->unread_requests) return;
  for (struct cm_id *request = object_next(id), *next; request; request = next) {
    next = object_next(request);
    if (request->listener == id) object_destroy(request);
  }
}

struct cm_id *cm_id_create(struct cm_channel *channel, enum rdma_ucm_port_space space, enum ibv_qp_type type) {
  struct cm_id *id = object_create(CM_IDENTIFIER, NULL, sizeof *id, release_identifier);
  id->channel = channel;
  id->space = space;
  id->type = type;
  id->own.psn = now_nanoseconds() & LOW_24_BITS; /* for the kernel's random one */
  return id;
}

int cm_create(struct cm_command *command) {
  const struct rdma_ucm_create_id *request = command->request;
  bool datagrams = request->ps == RDMA_PS_UDP || request->ps == RDMA_PS_IPOIB;
  if (!datagrams && request->ps != RDMA_PS_TCP && request->ps != RDMA_PS_IB) {
    return refuse(EINVAL, "%#x is no port space", request->ps);
  }
  enum ibv_qp_type type = datagrams ? IBV_QPT_UD : request->ps == RDMA_PS_TCP ? IBV_QPT_RC : request->qp_type;
  struct cm_id *id = cm_id_create(command->channel, request->ps, type);
  id->object.user_handle = request->uid;
  ((struct rdma_ucm_create_id_resp *)command->reply)->id = id->object.number;
  return 0;
}

int cm_destroy(struct cm_command *command) {
  ((struct rdma_ucm_destroy_id_resp *)command->reply)->events_reported = command->id->object.events_read;
  object_destroy(command->id);
  return 0;
}

/* Destroying a listener may destroy later identifiers, but never an earlier one. */
void cm_release_channel(void *channel) {
  struct cm_id *kept = NULL;
  for (struct cm_id *id; (id = kept ? object_next(kept) : object_first(CM_IDENTIFIER));) {
    if (id->channel == channel) {
      object_destroy(id);
    } else {
      kept = id;
    }
  }
}

int cm_migrate(struct cm_command *command) {
  const struct rdma_ucm_migrate_id *request = command->request;
  struct cm_channel *from = (void *)events_channel(request->fd, CM_CHANNEL);
  struct cm_id *id = object_with_number(CM_IDENTIFIER, request->id);
  if (!id) return refuse(ENOENT, "there is no identifier %u", request->id);
  if (id->channel != from) return refuse(EINVAL, "the identifier is not of that channel");
  if (id->stage == REMOVED) return refuse(ENXIO, "the device has been removed");
  if (from != command->channel) events_move(from->events, command->channel->events, &id->object);
  id->channel = command->channel;
  ((struct rdma_ucm_migrate_resp *)command->reply)->events_reported = id->object.events_read;
  return 0;
}

int cm_set_option(struct cm_command *command) {
  const struct rdma_ucm_set_option *request = command->request;
  struct cm_id *id = command->id;
  uint32_t name = request->optname;
  if (request->level != RDMA_OPTION_ID || name > RDMA_OPTION_ID_ACK_TIMEOUT) {
    return refuse(ENOSYS, "option %u of level %u is not modelled", name, request->level);
  }
  bool is_flag = name == RDMA_OPTION_ID_REUSEADDR || name == RDMA_OPTION_ID_AFONLY;
  if (request->optlen != (is_flag ? sizeof(int) : 1)) return refuse(EINVAL, "the option has the wrong size");
  int value = is_flag ? *(const int *)POINTER(request->optval) != 0 : *(const uint8_t *)POINTER(request->optval);
  switch (name) {
  case RDMA_OPTION_ID_TOS:
    id->traffic_class = value;
    return 0;
  case RDMA_OPTION_ID_REUSEADDR:
    if (id->stage != FRESH && (!value || id->stage == LISTENING)) return refuse(EINVAL, "it is too late for that");
    id->reuses_address = value;
    return 0;
  case RDMA_OPTION_ID_AFONLY:
    if (id->stage > BOUND) return refuse(EINVAL, "it is too late for that");
    id->one_family = value;
    id->one_family_chosen = true;
    return 0;
  default:
    if (id->type != IBV_QPT_RC) return refuse(EINVAL, "only RC has an ACK timeout");
    id->ack_timeout = value;
    id->ack_timeout_chosen = true;
    return 0;
  }
}

/* A request or a join names its own object. Every event counts as its identifier's, and goes when that does. */
void cm_raise(struct cm_id *id, struct rdma_ucm_event_resp event) {
  if (!id->object.user_handle) return;
  if (!event.uid) event.uid = id->object.user_handle;
  if (!event.id) event.id = id->object.number;
  events_append(id->channel->events, &id->object, event.id, &event, sizeof event);
}

void cm_note_read(const void *bytes) {
  const struct rdma_ucm_event_resp *event = bytes;
  if (event->event == MULTICAST_JOIN) ((struct object *)object_with_number(CM_MEMBERSHIP, event->id))->events_read++;
  struct cm_id *request = event->event == CONNECT_REQUEST ? object_with_number(CM_IDENTIFIER, event->id) : NULL;
  if (!request) return;
  request->listener->unread_requests--;
  request->listener = NULL;
}

void cm_set_deadline(struct cm_id *id, uint64_t milliseconds) {
  id->deadline = now_nanoseconds() + milliseconds * 1000000;
  fabric_set_alarm(id->deadline);
}

void cm_expire(void) {
  uint64_t now = now_nanoseconds();
  FOR_EACH (struct cm_id, id, CM_IDENTIFIER) {
    if (id->deadline > now) fabric_set_alarm(id->deadline);
    if (!id->deadline || id->deadline > now) continue;
    id->deadline = 0;
    if (id->stage == RESOLVING) {
      id->stage = BOUND;
      cm_raise(id, (struct rdma_ucm_event_resp){.event = ADDRESS_ERROR, .status = -ETIMEDOUT});
    } else if (id->lost_path_queries) {
      cm_finish_route(id);
    } else {
      cm_time_out(id);
    }
  }
}

/* A listener on every address has no device of its own, and stays. */
void cm_remove_device(void) {
  FOR_EACH (struct cm_id, id, CM_IDENTIFIER) {
    if (!id->on_device || id->stage == REMOVED) continue;
    cm_raise(id, (struct rdma_ucm_event_resp){.event = DEVICE_REMOVAL});
    cm_abandon(id);
    cm_port_release(id);
    id->stage = REMOVED;
  }
}
