/* The queues behind a completion channel and behind a context's descriptor for asynchronous events. */
#pragma once
#include "object.h"

enum event_format { COMPLETION_EVENTS, ASYNC_EVENTS };

/*
 * Returns the new descriptor, or -1 with errno. The queue lives as long as that is open. `*link` points to it until
 * then; afterwards it is NULL, which the functions below accept, and `channel`, if given and unused, is destroyed.
 */
int events_open(enum event_format format, struct event_queue **link, struct object *channel);

/* The channel that this descriptor belongs to, or NULL. */
struct object *events_channel(int fd);

/* Discards what is queued. From now on reads fail with EIO. */
void events_shut_down(struct event_queue *queue);

/* Discards the events about this object that have not been read. */
void events_withdraw(struct event_queue *queue, const struct object *source);

void raise_completion_event(struct event_queue *queue, struct object *cq);
void raise_async_event(struct object *source, enum ibv_event_type type);

/* `port` is 0 for an event about the whole device. */
void raise_port_event(struct context *context, uint8_t port, enum ibv_event_type type);
