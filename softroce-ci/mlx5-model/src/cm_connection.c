/*
 * InfiniBand's handshakes. Every message goes through the fabric, even within a process, so that it can cross what the
 * other end is doing. Where the kernel sends a message, so does this, but only a request is ever sent again.
 */
#include "cm.h"
#include "fabric.h"

/* REQ, MRA, REP, RTU, REJ, DREQ, DREP, SIDR_REQ and SIDR_REP. */
enum message_kind { REQUEST, RECEIPT, REPLY, READY, REJECTION, DISCONNECT, DISCONNECT_REPLY, LOOK_UP, LOOK_UP_REPLY };

/* The reasons of a rejection, and the outcomes of a look-up. */
enum { GAVE_UP = 4, NO_SERVICE = 8, CONSUMER_REJECT = 28, OPTION_UNSUPPORTED = 35 };
enum { FOUND, NOT_OFFERED, REFUSED };

enum { RESPONSE_MILLISECONDS = 4096, RETRIES = 15 };

/* The private data that each kind has room for. It arrives padded to that length. */
static const uint8_t private_bytes[] = {
    [REQUEST] = 56, [REPLY] = 196, [REJECTION] = 148, [LOOK_UP] = 180, [LOOK_UP_REPLY] = 136};

struct message {
  enum message_kind kind;
  uint32_t from, to, status;
  enum rdma_ucm_port_space space;
  enum ibv_qp_type type;
  struct route route;
  struct offer offer;
};

static bool transmit(const struct message *message) {
  return !main_device()->port_active || fabric_send(process_of(message->to), CM_MESSAGE, message, sizeof *message);
}

static bool tell(const struct cm_id *id, enum message_kind kind, uint32_t status) {
  return id->peer_has_died || transmit(&(struct message){kind, id->object.number, id->peer, status, id->space, id->type,
                                                         id->route, id->own});
}

static void answer(const struct message *message, enum message_kind kind, uint32_t status) {
  transmit(&(struct message){.kind = kind, .from = message->to, .to = message->from, .status = status});
}

static void enter(struct cm_id *id, enum cm_state state) {
  id->state = state;
  id->deadline = 0;
  if (state == TIMEWAIT) cm_set_deadline(id, 1u << MAX(cm_route_timeout(&id->route) - 8, 0));
  /* The kernel would send it again and again, but the first cannot be lost. */
  if (state == DISCONNECT_SENT) cm_set_deadline(id, (uint64_t)RESPONSE_MILLISECONDS * (RETRIES + 1));
}

static void report(struct cm_id *id, enum cm_event event, int status) {
  cm_raise(id, (struct rdma_ucm_event_resp){.event = event, .status = status});
}

static void report_end(struct cm_id *id, int status) {
  if (id->stage != CONNECTED) return;
  id->stage = ENDED;
  report(id, DISCONNECTED, status);
}

static int set_private_data(struct cm_id *id, enum message_kind kind, const uint8_t *bytes, uint8_t length) {
  if (length > private_bytes[kind])
    return refuse(EINVAL, "there is room for %u bytes of private data", private_bytes[kind]);
  memcpy(memset(id->own.parameters.private_data, 0, RDMA_MAX_PRIVATE_DATA), bytes, length);
  return 0;
}

static int set_offer(struct cm_id *id, enum message_kind kind, const struct rdma_ucm_conn_param *given,
                     struct rdma_ucm_ece options) {
  id->own.parameters = *given;
  id->own.parameters.qp_num &= LOW_24_BITS;
  id->own.parameters.retry_count = kind == REQUEST ? MIN(given->retry_count, 7) : 0;
  id->own.parameters.rnr_retry_count = MIN(given->rnr_retry_count, 7);
  id->own.options = options;
  id->responder_resources = given->responder_resources;
  id->initiator_depth = given->initiator_depth;
  return set_private_data(id, kind, given->private_data, given->private_data_len);
}

/* What the application hears of a message. Its read depths are turned to the receiver's point of view. */
static struct rdma_ucm_event_resp event_of(enum cm_event type, const struct message *message) {
  const struct rdma_ucm_conn_param *theirs = &message->offer.parameters;
  struct rdma_ucm_event_resp event = {.event = type, .status = message->status};
  if (message->kind == LOOK_UP || message->kind == LOOK_UP_REPLY) {
    memcpy(event.param.ud.private_data, theirs->private_data, sizeof theirs->private_data);
    event.param.ud.private_data_len = private_bytes[message->kind];
    return event;
  }
  if (message->kind != REJECTION) {
    event.param.conn = *theirs;
    event.param.conn.responder_resources = theirs->initiator_depth;
    event.param.conn.initiator_depth = theirs->responder_resources;
    event.ece = message->offer.options;
  }
  memcpy(event.param.conn.private_data, theirs->private_data, sizeof theirs->private_data);
  event.param.conn.private_data_len = private_bytes[message->kind];
  return event;
}

static void take_offer(struct cm_id *id, const struct message *message) {
  id->peer = message->from;
  id->theirs = message->offer;
  id->responder_resources = message->offer.parameters.initiator_depth;
  id->initiator_depth = message->offer.parameters.responder_resources;
}

/* If the port's holder has just died, this process answers that nobody listens. */
static void send_request(struct cm_id *id) {
  enum message_kind kind = id->state == REQUEST_SENT ? REQUEST : LOOK_UP;
  id->peer = cm_port_holder(id->space, socket_address_port(&id->route.destination)) << INDEX_BITS;
  if (!tell(id, kind, 0)) {
    id->peer = own_process << INDEX_BITS;
    tell(id, kind, 0);
  }
  cm_set_deadline(id, RESPONSE_MILLISECONDS);
}

int cm_connect(struct cm_command *command) {
  const struct rdma_ucm_connect *request = command->request;
  struct cm_id *id = command->id;
  bool datagrams = id->type == IBV_QPT_UD;
  if (!request->conn_param.valid || id->stage != HAS_ROUTE) return refuse(EINVAL, "connecting needs a fresh route");
  int error = set_offer(id, datagrams ? LOOK_UP : REQUEST, &request->conn_param, request->ece);
  if (error) return error;
  id->retry_count = id->own.parameters.retry_count;
  id->tries_left = RETRIES;
  id->stage = CONNECTED;
  enter(id, datagrams ? LOOK_UP_SENT : REQUEST_SENT);
  send_request(id);
  return 0;
}

static int reject(struct cm_id *id, uint32_t reason, const uint8_t *bytes, uint8_t length) {
  bool look_up = id->state == LOOK_UP_RECEIVED;
  if (!look_up && (id->state < REQUEST_SENT || id->state > REPLY_RECEIVED)) {
    return refuse(EINVAL, "no handshake is under way");
  }
  int error = set_private_data(id, look_up ? LOOK_UP_REPLY : REJECTION, bytes, length);
  if (error) return error;
  tell(id, look_up ? LOOK_UP_REPLY : REJECTION, look_up ? REFUSED : reason);
  enter(id, id->state == REPLY_SENT ? TIMEWAIT : IDLE);
  return 0;
}

static void reject_plainly(struct cm_id *id, uint32_t reason) { reject(id, reason, (const uint8_t *)"", 0); }

int cm_reject(struct cm_command *command) {
  const struct rdma_ucm_reject *request = command->request;
  uint32_t reason = request->reason ? request->reason : CONSUMER_REJECT;
  if (reason != CONSUMER_REJECT && reason != OPTION_UNSUPPORTED) return refuse(EINVAL, "%u is no reason", reason);
  return reject(command->id, reason, request->private_data, request->private_data_len);
}

/* Without parameters it is the active end's confirmation, which rdma_establish sends. */
static int advance(struct cm_id *id, const struct rdma_ucm_accept *request) {
  if (!request->conn_param.valid && id->state == REPLY_RECEIVED) {
    tell(id, READY, 0);
    enter(id, CONNECTION_ESTABLISHED);
    return 0;
  }
  bool look_up = id->state == LOOK_UP_RECEIVED;
  if (!look_up && !(request->conn_param.valid && id->state == REQUEST_RECEIVED)) {
    return refuse(EINVAL, "there is nothing to accept; the peer may have given up");
  }
  int error = set_offer(id, look_up ? LOOK_UP_REPLY : REPLY, &request->conn_param, request->ece);
  if (error) return error;
  id->object.user_handle = request->uid;
  tell(id, look_up ? LOOK_UP_REPLY : REPLY, 0);
  enter(id, look_up ? IDLE : REPLY_SENT);
  return 0;
}

int cm_accept(struct cm_command *command) {
  struct cm_id *id = command->id;
  if (id->stage != CONNECTED) return refuse(EINVAL, "there is nothing to accept");
  int error = advance(id, command->request);
  if (error && id->state != IDLE) reject_plainly(id, CONSUMER_REJECT);
  return error;
}

/* The end that hears of a disconnection answers only when it disconnects too, or is destroyed. */
static void disconnect(struct cm_id *id) {
  if (id->state == CONNECTION_ESTABLISHED) {
    tell(id, DISCONNECT, 0);
    enter(id, DISCONNECT_SENT);
  } else if (id->state == DISCONNECT_RECEIVED) {
    tell(id, DISCONNECT_REPLY, 0);
    enter(id, TIMEWAIT);
  }
}

int cm_disconnect(struct cm_command *command) {
  if (command->id->stage < LISTENING) return refuse(EINVAL, "the identifier has never connected");
  disconnect(command->id);
  return 0;
}

int cm_notify(struct cm_command *command) {
  const struct rdma_ucm_notify *request = command->request;
  struct cm_id *id = command->id;
  if (request->event != IBV_EVENT_COMM_EST) return refuse(EINVAL, "only COMM_EST can be passed on");
  if (id->state != REPLY_SENT)
    return refuse(id->state == CONNECTION_ESTABLISHED ? EISCONN : EINVAL, "no reply is pending");
  enter(id, CONNECTION_ESTABLISHED);
  report(id, ESTABLISHED, 0);
  return 0;
}

void cm_abandon(struct cm_id *id) {
  if (id->state >= CONNECTION_ESTABLISHED && id->state <= TIMEWAIT) {
    disconnect(id);
  } else if (id->state != IDLE && id->state != LOOK_UP_SENT) {
    reject_plainly(id, id->state == REQUEST_SENT ? GAVE_UP : CONSUMER_REJECT);
  }
  enter(id, IDLE);
}

void cm_time_out(struct cm_id *id) {
  if (id->state == TIMEWAIT) {
    enter(id, IDLE);
    if (id->stage == ENDED) report(id, TIMEWAIT_EXIT, 0);
  } else if (id->state == DISCONNECT_SENT) {
    enter(id, TIMEWAIT);
    report_end(id, -ETIMEDOUT);
  } else if (id->tries_left--) {
    send_request(id);
  } else {
    enter(id, IDLE);
    report(id, UNREACHABLE, -ETIMEDOUT);
  }
}

static bool takes(const struct cm_id *listener, const struct message *request) {
  const union socket_address *own = &listener->route.source, *wanted = &request->route.destination;
  if (listener->type != request->type) return false;
  if (socket_address_is_any(own)) return !listener->one_family || own->any.sa_family == wanted->any.sa_family;
  return socket_address_same_host(own, wanted);
}

/* A port that is listened on for other addresses gives a plain rejection. */
static struct cm_id *find_listener(const struct message *request) {
  bool port_is_open = false;
  FOR_EACH (struct cm_id, id, CM_IDENTIFIER) {
    if (id->stage != LISTENING || id->space != request->space) continue;
    if (socket_address_port(&id->route.source) != socket_address_port(&request->route.destination)) continue;
    if (takes(id, request)) return id;
    port_is_open = true;
  }
  if (request->kind == REQUEST) answer(request, REJECTION, port_is_open ? CONSUMER_REJECT : NO_SERVICE);
  if (request->kind == LOOK_UP) answer(request, LOOK_UP_REPLY, port_is_open ? REFUSED : NOT_OFFERED);
  return NULL;
}

/* The end of the handshake that this identifier, of any process, has asked for. */
static struct cm_id *find_passive_end(uint32_t active) {
  FOR_EACH (struct cm_id, id, CM_IDENTIFIER) {
    if (id->peer == active && !id->peer_has_died &&
        (id->state == REQUEST_RECEIVED || id->state == REPLY_SENT || id->state == LOOK_UP_RECEIVED))
      return id;
  }
  return NULL;
}

/* A request that finds the backlog full gets no answer, and comes again. */
static void take_request(const struct message *request) {
  if (find_passive_end(request->from)) return;
  struct cm_id *listener = find_listener(request);
  if (!listener) return;
  if (listener->unread_requests >= listener->backlog || object_check_room()) {
    if (request->kind == LOOK_UP) answer(request, LOOK_UP_REPLY, REFUSED);
    return;
  }
  struct cm_id *id = cm_id_create(listener->channel, listener->space, listener->type);
  id->route = request->route;
  id->route.source = request->route.destination;
  id->route.destination = request->route.source;
  id->retry_count = request->offer.parameters.retry_count;
  take_offer(id, request);
  id->stage = CONNECTED;
  enter(id, request->kind == REQUEST ? REQUEST_RECEIVED : LOOK_UP_RECEIVED);
  if (!cm_attach(id)) {
    object_destroy(id);
    return;
  }
  id->listener = listener;
  listener->unread_requests++;
  struct rdma_ucm_event_resp event = event_of(CONNECT_REQUEST, request);
  event.id = id->object.number;
  cm_raise(listener, event);
  if (request->kind == REQUEST) tell(id, RECEIPT, 0);
}

static void take_look_up_reply(struct cm_id *id, const struct message *reply) {
  struct rdma_ucm_event_resp event = event_of(reply->status ? UNREACHABLE : ESTABLISHED, reply);
  if (!reply->status) {
    event.param.ud.qp_num = reply->offer.parameters.qp_num;
    event.param.ud.qkey = UDP_QKEY;
    event.param.ud.ah_attr = cm_address_vector(id, &id->route.destination);
  }
  enter(id, IDLE);
  cm_raise(id, event);
}

#define IN(...) is_among(id->state, (const enum cm_state[]){__VA_ARGS__, IDLE})

static bool is_among(enum cm_state state, const enum cm_state *states) {
  while (*states != IDLE && *states != state) states++;
  return *states != IDLE;
}

/* A message that does not fit the state is dropped. */
static void take(struct cm_id *id, const struct message *message) {
  enum message_kind kind = message->kind;
  if (kind == RECEIPT && IN(REQUEST_SENT)) {
    id->peer = message->from;
    id->deadline = 0;
  } else if (kind == REPLY && IN(REQUEST_SENT)) {
    take_offer(id, message);
    enter(id, REPLY_RECEIVED);
    cm_raise(id, event_of(CONNECT_RESPONSE, message));
  } else if (kind == READY && IN(REPLY_SENT)) {
    enter(id, CONNECTION_ESTABLISHED);
    report(id, ESTABLISHED, 0);
  } else if (kind == REJECTION && id->state >= REQUEST_SENT && id->state <= DISCONNECT_SENT) {
    enter(id, id->state <= REPLY_SENT ? IDLE : TIMEWAIT);
    cm_raise(id, event_of(REJECTED, message));
  } else if (kind == DISCONNECT && IN(REPLY_SENT, CONNECTION_ESTABLISHED, DISCONNECT_SENT)) {
    enter(id, DISCONNECT_RECEIVED);
    report_end(id, 0);
  } else if (kind == DISCONNECT && IN(TIMEWAIT)) {
    tell(id, DISCONNECT_REPLY, 0);
  } else if (kind == DISCONNECT_REPLY && IN(DISCONNECT_SENT, DISCONNECT_RECEIVED)) {
    enter(id, TIMEWAIT);
    report_end(id, 0);
  } else if (kind == LOOK_UP_REPLY && IN(LOOK_UP_SENT)) {
    take_look_up_reply(id, message);
  }
}

static bool names_only_process(uint32_t number) { return number == process_of(number) << INDEX_BITS; }

void cm_take(unsigned sender, const void *bytes, size_t size) {
  (void)sender, (void)size;
  const struct message *message = bytes;
  if (!main_device()->port_active) return;
  if (message->kind == REQUEST || message->kind == LOOK_UP) {
    take_request(message);
    return;
  }
  struct cm_id *id = names_only_process(message->to) ? find_passive_end(message->from)
                                                     : object_with_number(CM_IDENTIFIER, message->to);
  if (id && !id->peer_has_died && (id->peer == message->from || names_only_process(id->peer))) {
    take(id, message);
  } else if (message->kind == DISCONNECT) {
    answer(message, DISCONNECT_REPLY, 0);
  }
}

/* The kernel destroys a dead process's identifiers. This makes up the messages that it would send. */
void cm_forget(unsigned dead_process) {
  FOR_EACH (struct cm_id, id, CM_IDENTIFIER) {
    if (id->state == IDLE || id->peer_has_died || process_of(id->peer) != dead_process) continue;
    id->peer_has_died = true;
    struct message last = {.kind = REJECTION, .status = names_only_process(id->peer) ? NO_SERVICE : CONSUMER_REJECT};
    if (IN(CONNECTION_ESTABLISHED)) last.kind = DISCONNECT;
    if (IN(DISCONNECT_SENT)) last.kind = DISCONNECT_REPLY;
    if (IN(LOOK_UP_SENT)) last = (struct message){.kind = LOOK_UP_REPLY, .status = REFUSED};
    take(id, &last);
  }
}
