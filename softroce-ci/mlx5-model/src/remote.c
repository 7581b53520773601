/* Carries RC and UC requests to another process, and the answers back. A queue pair has one RC request under way. */
#include "connected.h"
#include "engine.h"
#include "fabric.h"

/* Unless the request fetches, its data follows. */
struct request_message {
  uint64_t ticket, length;
  struct envelope envelope;
  uint8_t opcode;
  bool signalled, solicited;
  __be32 immediate;
  struct {
    struct mlx5_wqe_raddr_seg target;
    struct mlx5_wqe_atomic_seg operands;
  } segments;
};

/* What a read found follows. */
struct answer_message {
  uint64_t ticket;
  uint32_t requester;
  struct answer answer;
};

static bool send_request(uint64_t ticket, const struct envelope *envelope, const struct request *request) {
  unsigned process = process_of(envelope->target);
  size_t payload = fetches(request->opcode) ? 0 : request->data.length;
  struct request_message *message = fabric_compose(process, CONNECTED_REQUEST, sizeof *message + payload);
  if (!message) return false;
  *message = (struct request_message){.ticket = ticket,
                                      .length = request->data.length,
                                      .envelope = *envelope,
                                      .opcode = request->opcode,
                                      .signalled = request->signalled,
                                      .solicited = request->solicited,
                                      .immediate = request->immediate};
  memcpy(&message->segments, request->segments, sizeof message->segments);
  if (payload) buffer_read(&request->data, message + 1);
  fabric_flush(process);
  return true;
}

struct answer remote_respond(struct queue *queue, const struct envelope *envelope, const struct request *request) {
  static uint64_t tickets;
  unsigned process = process_of(envelope->target);
  if (queue->type == IBV_QPT_UC) {
    if (fabric_is_congested(1u << process)) return (struct answer){.outcome = NOT_YET};
    send_request(0, envelope, request);
    return (struct answer){.outcome = SUCCESS, .next_psn = psn_after(envelope, request)};
  }
  struct exchange before = queue->exchange;
  if (before.ticket && !before.answer && before.link == fabric_link(process))
    return (struct answer){.outcome = NOT_YET};
  queue->exchange = (struct exchange){0};
  if (before.answer) return *before.answer;
  if (before.ticket || !send_request(++tickets, envelope, request)) return (struct answer){.outcome = NO_RESPONDER};
  queue->exchange = (struct exchange){.ticket = tickets, .link = fabric_link(process)};
  return (struct answer){.outcome = NOT_YET};
}

void remote_take_request(unsigned sender, const void *bytes, size_t size) {
  const struct request_message *message = bytes;
  struct request request = {.opcode = message->opcode,
                            .signalled = message->signalled,
                            .solicited = message->solicited,
                            .immediate = message->immediate,
                            .segments = &message->segments};
  buffer_append(&request.data, size > sizeof *message ? message + 1 : NULL, message->length);
  struct answer answer = respond(&message->envelope, &request);
  if (answer.outcome >= SUCCESS) engine_wake();
  if (!message->ticket) return;
  size_t payload = answer.bytes ? message->length : 0;
  struct answer_message *reply = fabric_compose(sender, CONNECTED_ANSWER, sizeof *reply + payload);
  if (!reply) return;
  *reply = (struct answer_message){message->ticket, message->envelope.source, answer};
  if (payload) memcpy(reply + 1, answer.bytes, payload);
  fabric_flush(sender);
}

void remote_take_answer(unsigned sender, const void *bytes, size_t size) {
  (void)sender;
  const struct answer_message *message = bytes;
  struct queue *queue = object_with_number(QUEUE_PAIR, message->requester);
  if (!queue || queue->exchange.ticket != message->ticket) return;
  struct answer answer = message->answer;
  answer.bytes = size > sizeof *message ? message + 1 : NULL;
  queue->exchange.answer = &answer;
  if (queue_progress(queue)) engine_wake();
  queue->exchange.answer = NULL;
}
