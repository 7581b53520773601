/*
 * The processes that share a host: those whose MLX5_MODEL_HOST is the same. Each has a small number, which is the top
 * of all its handles and QP numbers. Messages from one to another arrive whole and in order, on a thread of their own.
 */
#pragma once
#include "object.h"

/* The last number is left out, since it would include the multicast QP number. */
enum { MAX_PROCESSES = (1 << (24 - INDEX_BITS)) - 1 };

enum message_type {
  GREETING,
  CONNECTED_REQUEST,
  CONNECTED_ANSWER,
  DATAGRAM,
  FRAME,
  CM_MESSAGE,
  EFA_PACKET,
  EFA_ANSWER
};

/* Takes a number and starts the thread, unless that is done. It precedes the first object. Returns 0 or an errno. */
int fabric_join(void);

/* What tells this host from others on the machine. */
uint64_t fabric_host(void);

static inline unsigned process_of(uint32_t number) { return number >> INDEX_BITS; }

/* Room for a message, to be filled and then sent with fabric_flush. NULL if no process has that number. */
void *fabric_compose(unsigned process, enum message_type type, size_t size);
void fabric_flush(unsigned process);

/* Both steps at once. False if no process has that number. */
bool fabric_send(unsigned process, enum message_type type, const void *message, size_t size);

/* Not 0 while there is a link to the process, and never the same again once that has ended. */
uint64_t fabric_link(unsigned process);

/*
 * A bit for each other process that may want multicast and frames. Both senders and listeners must call it: the first
 * call greets the processes that are there, and those that come later greet this one.
 */
uint32_t fabric_audience(void);

/* Whether earlier messages still wait for any of these processes to read them. */
bool fabric_is_congested(uint32_t processes);

/* Has cm_expire called at this time of now_nanoseconds, unless an earlier call is due. */
void fabric_set_alarm(uint64_t time);

/* What the thread calls, with the lock held. */
typedef void message_handler(unsigned sender, const void *message, size_t size);
message_handler remote_take_request, remote_take_answer, datagram_take, frame_take, cm_take;
message_handler efa_take_packet, efa_take_answer;
void cm_forget(unsigned dead_process);
void cm_expire(void);
