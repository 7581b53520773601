/* Carries out EFA's requests, within a process and between two. One that fails leaves its queue pair as it was. */
#include "buffer.h"
#include "clock.h"
#include "efa.h"
#include "engine.h"
#include "fabric.h"
#include "memory.h"
#include "settings.h"

enum { ROUTE_HEADER_BYTES = 40, FOR_EVER = 7 };

/* In nanoseconds. */
enum { RNR_DELAY = 100000, PATIENCE = 250000000 };

/* A request as its target sees it. Between processes, the data of a send or a write follows. */
struct packet {
  uint64_t ticket; /* 0 for UD, which gets no answer */
  struct efa_wqe wqe;
  uint32_t length;
  uint16_t source;
  bool reliable;
};

/* What a read found follows. */
struct acknowledgement {
  uint64_t ticket;
  uint16_t requester;
  enum efa_status status;
};

static bool append_range(struct buffer *buffer, const struct efa_pair *pair, struct efa_range range, unsigned access) {
  char *bytes = range.length ? region_resolve(pair->domain, range.key, range.address, range.length, access) : NULL;
  if (bytes) buffer_append(buffer, bytes, range.length);
  return bytes || !range.length;
}

/* Finds what a request gathers from, or for a read what it scatters to. */
static enum efa_status find_local_data(const struct efa_pair *pair, const struct efa_wqe *wqe, struct buffer *data) {
  buffer_clear(data);
  if (wqe->operation != EFA_SEND) {
    bool reads = wqe->operation == EFA_READ;
    if (!pair->reliable || wqe->operation > EFA_WRITE || wqe->is_inline ||
        has_quirk(reads ? MODEL_NO_READS : MODEL_NO_WRITES)) {
      return EFA_UNSUPPORTED_OPERATION;
    }
    if (wqe->local.length > EFA_MAX_RDMA_BYTES) return EFA_BAD_LOCAL_LENGTH;
    return append_range(data, pair, wqe->local, reads ? IBV_ACCESS_LOCAL_WRITE : 0) ? EFA_OK : EFA_BAD_LOCAL_KEY;
  }
  if (wqe->count > (wqe->is_inline ? EFA_MAX_INLINE : EFA_MAX_GATHER)) return EFA_BAD_LOCAL_LENGTH;
  if (wqe->is_inline && wqe->count) buffer_append(data, wqe->inline_data, wqe->count);
  for (int i = 0; !wqe->is_inline && i < wqe->count; i++) {
    if (!append_range(data, pair, wqe->gather[i], 0)) return EFA_BAD_LOCAL_KEY;
  }
  return data->length > EFA_MTU ? EFA_BAD_LOCAL_LENGTH : EFA_OK;
}

static bool leads_here(const struct efa_address_handle *handle) {
  return !memcmp(handle->gid, efa_device.gids[0].bytes, sizeof handle->gid);
}

/* The number by which a queue pair's domain knows the sender, which is always this host. */
static uint16_t address_handle_of_sender(const struct efa_pair *receiver) {
  FOR_EACH (const struct efa_address_handle, handle, ADDRESS_HANDLE) {
    if (handle->domain == receiver->domain && leads_here(handle)) return handle->number;
  }
  return EFA_NO_ADDRESS_HANDLE;
}

/* A datagram lands behind the room for a route header, and nothing is written there. */
static enum efa_status scatter(const struct efa_pair *receiver, const struct efa_receive_range *ranges, int count,
                               const struct buffer *data) {
  struct buffer target, message;
  buffer_clear(&target);
  for (int i = 0; i < count; i++) {
    struct efa_range range = {ranges[i].length, ranges[i].key, ranges[i].address};
    if (!append_range(&target, receiver, range, IBV_ACCESS_LOCAL_WRITE)) return EFA_BAD_LOCAL_KEY;
  }
  buffer_clear(&message);
  if (!receiver->reliable) buffer_append(&message, NULL, ROUTE_HEADER_BYTES);
  for (int i = 0; i < data->count; i++) buffer_append(&message, data->spans[i].bytes, data->spans[i].length);
  if (message.length > target.length) return EFA_BAD_LOCAL_LENGTH;
  buffer_copy(&target, &message);
  return EFA_OK;
}

/* Uses up a receive, for a send or for a write with immediate data. Returns what the sender is told. */
static enum efa_status deliver(struct efa_pair *receiver, const struct packet *packet, const struct buffer *data) {
  struct efa_receive_range ranges[EFA_MAX_SCATTER];
  int count = efa_take_receive(receiver, ranges);
  const struct efa_wqe *wqe = &packet->wqe;
  struct efa_cqe entry = {.id = ranges[0].id,
                          .status = wqe->operation == EFA_SEND ? scatter(receiver, ranges, count, data) : EFA_OK,
                          .flags = wqe->operation << EFA_OPERATION_SHIFT | (wqe->has_immediate ? EFA_HAS_IMMEDIATE : 0),
                          .length = packet->length + (receiver->reliable ? 0 : ROUTE_HEADER_BYTES),
                          .address_handle = address_handle_of_sender(receiver),
                          .source = packet->source,
                          .immediate = wqe->immediate,
                          .length_high = packet->length >> 16};
  if (entry.address_handle == EFA_NO_ADDRESS_HANDLE && receiver->receive_cq->tells_source_gid) {
    memcpy(entry.source_gid, efa_device.gids[0].bytes, sizeof entry.source_gid);
  }
  efa_end_receive(receiver, entry);
  if (entry.status == EFA_OK) return EFA_OK;
  return entry.status == EFA_BAD_LOCAL_LENGTH ? EFA_BAD_REMOTE_LENGTH : EFA_BAD_REMOTE_STATUS;
}

/* The target's part. For a read, `found` gets the bytes. */
static enum efa_status respond(const struct packet *packet, const struct buffer *data, const char **found) {
  const struct efa_wqe *wqe = &packet->wqe;
  if (!efa_device.port_active) return EFA_UNRESPONSIVE;
  struct efa_pair *target = efa_pair_with_number(wqe->target);
  if (!target || target->state < IBV_QPS_RTR || target->state == IBV_QPS_ERR || target->qkey != wqe->qkey ||
      target->reliable != packet->reliable) {
    return EFA_BAD_DESTINATION;
  }
  bool needs_receive = wqe->operation == EFA_SEND || wqe->has_immediate;
  struct buffer remote;
  buffer_clear(&remote);
  if (wqe->operation != EFA_SEND) {
    if (address_handle_of_sender(target) == EFA_NO_ADDRESS_HANDLE) return EFA_UNKNOWN_PEER;
    struct efa_range range = {packet->length, wqe->remote.key, wqe->remote.address};
    unsigned right = wqe->operation == EFA_READ ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
    if (!append_range(&remote, target, range, right)) return EFA_BAD_REMOTE_KEY;
  }
  if (needs_receive && !efa_has_receive(target)) return EFA_RECEIVER_NOT_READY;
  if (wqe->operation == EFA_WRITE) buffer_copy(&remote, data);
  if (wqe->operation == EFA_READ && remote.count) *found = remote.spans[0].bytes;
  return needs_receive ? deliver(target, packet, data) : EFA_OK;
}

/* The requester's part, once the target has answered. */
static enum efa_status conclude(const struct efa_pair *pair, struct efa_request *request, enum efa_status answer,
                                const char *found) {
  if (!pair->reliable) return EFA_OK;
  uint64_t now = answer == EFA_OK ? 0 : now_nanoseconds();
  if (answer == EFA_UNRESPONSIVE && !request->unanswered_since) request->unanswered_since = now;
  if ((answer == EFA_UNRESPONSIVE && now - request->unanswered_since < PATIENCE) ||
      (answer == EFA_RECEIVER_NOT_READY && (pair->rnr_retry == FOR_EVER || request->refusals++ < pair->rnr_retry))) {
    request->not_before = now + RNR_DELAY;
    return EFA_NOT_YET;
  }
  if (!found) return answer;
  /* The local region may have gone while the request was away. */
  struct buffer target;
  enum efa_status status = find_local_data(pair, &request->wqe, &target);
  if (status == EFA_OK) buffer_write(&target, found, target.length);
  return status;
}

static unsigned process_of_target(const struct efa_request *request) { return request->wqe.target >> EFA_INDEX_BITS; }

static enum efa_status send_away(const struct efa_pair *pair, struct efa_request *request, struct packet packet,
                                 const struct buffer *data) {
  static uint64_t tickets;
  unsigned process = process_of_target(request);
  if (process < MAX_PROCESSES && fabric_is_congested(1u << process)) return EFA_NOT_YET;
  size_t payload = packet.wqe.operation == EFA_READ ? 0 : packet.length;
  struct packet *message = fabric_compose(process, EFA_PACKET, sizeof *message + payload);
  if (!message) return conclude(pair, request, EFA_BAD_DESTINATION, NULL);
  *message = packet;
  message->ticket = request->ticket = pair->reliable ? ++tickets : 0;
  request->link = fabric_link(process);
  if (payload) buffer_read(data, message + 1);
  fabric_flush(process);
  return pair->reliable ? EFA_NOT_YET : EFA_OK;
}

static enum efa_status execute(const struct efa_pair *pair, struct efa_request *request) {
  if (request->ticket)
    return request->link == fabric_link(process_of_target(request)) ? EFA_NOT_YET : EFA_BAD_DESTINATION;
  if (request->not_before && now_nanoseconds() < request->not_before) return EFA_NOT_YET;
  const struct efa_address_handle *handle = efa_address_handle_with_number(request->wqe.address_handle);
  if (!handle || handle->domain != pair->domain) return EFA_BAD_ADDRESS_HANDLE;
  struct buffer data;
  enum efa_status status = find_local_data(pair, &request->wqe, &data);
  if (status != EFA_OK) return status;
  if (!leads_here(handle) || !efa_device.port_active) return conclude(pair, request, EFA_UNRESPONSIVE, NULL);
  struct packet packet = {
      .wqe = request->wqe, .length = data.length, .source = pair->number, .reliable = pair->reliable};
  if (process_of_target(request) != own_process) return send_away(pair, request, packet, &data);
  const char *found = NULL;
  status = respond(&packet, &data, &found);
  return conclude(pair, request, status, found);
}

static bool progress(struct efa_pair *pair) {
  uint32_t before = pair->request_count;
  efa_take_requests(pair);
  bool is_busy = pair->request_count != before;
  efa_shuffle(pair->requests, pair->request_count, sizeof *pair->requests);
  for (struct efa_request *request = pair->requests; request < pair->requests + pair->request_count; request++) {
    if (request->ended) continue;
    bool is_held = !request->ticket && !request->not_before && efa_holds_back();
    enum efa_status status = is_held ? EFA_NOT_YET : execute(pair, request);
    if (status != EFA_NOT_YET) efa_end_request(pair, request, status);
    is_busy |= is_held || request->ended;
  }
  efa_drop_ended_requests(pair);
  return is_busy;
}

bool efa_pass(void) {
  bool found = false;
  FOR_EACH (struct efa_pair, pair, EFA_QUEUE_PAIR) {
    if (pair->state == IBV_QPS_ERR) efa_pair_enter_error(pair);
    found |= pair->state == IBV_QPS_RTS && progress(pair);
  }
  FOR_EACH (struct efa_cq, cq, EFA_COMPLETION_QUEUE) efa_cq_write(cq);
  return found;
}

void efa_take_packet(unsigned sender, const void *message, size_t size) {
  const struct packet *packet = message;
  struct buffer data;
  buffer_clear(&data);
  if (size > sizeof *packet) buffer_append(&data, packet + 1, packet->length);
  const char *found = NULL;
  enum efa_status status = respond(packet, &data, &found);
  struct efa_pair *target = efa_pair_with_number(packet->wqe.target);
  if (target) efa_cq_write(target->receive_cq);
  engine_wake();
  size_t payload = found ? packet->length : 0;
  struct acknowledgement *answer = packet->ticket ? fabric_compose(sender, EFA_ANSWER, sizeof *answer + payload) : NULL;
  if (!answer) return;
  *answer = (struct acknowledgement){packet->ticket, packet->source, status};
  if (found) memcpy(answer + 1, found, payload);
  fabric_flush(sender);
}

void efa_take_answer(unsigned sender, const void *message, size_t size) {
  (void)sender;
  const struct acknowledgement *answer = message;
  struct efa_pair *pair = efa_pair_with_number(answer->requester);
  for (uint32_t i = 0; pair && i < pair->request_count; i++) {
    struct efa_request *request = &pair->requests[i];
    if (request->ticket != answer->ticket || request->ended) continue;
    request->ticket = 0;
    enum efa_status status =
        conclude(pair, request, answer->status, size > sizeof *answer ? (char *)(answer + 1) : NULL);
    if (status != EFA_NOT_YET) efa_end_request(pair, request, status);
    /* libefa may post again as soon as it sees the completion. */
    efa_drop_ended_requests(pair);
    efa_cq_write(pair->send_cq);
    engine_wake();
    return;
  }
}
