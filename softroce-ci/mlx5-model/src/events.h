/* The queues behind completion channels, the connection manager's channels, and descriptors for asynchronous events. */
#pragma once
#include <sys/types.h>

#include "object.h"

/*
 * Returns the new descriptor, or -1 with errno. The queue lives as long as that is open. `*link` points to it until
 * then; afterwards it is NULL, which the functions below accept, and `channel`, if given and unused, is destroyed.
 */
int events_open(struct event_queue **link, struct object *channel);

/* The channel of this kind that the descriptor belongs to, or NULL. */
struct object *events_channel(int fd, enum kind kind);

/* Reading the event counts for `source`. `subject` is the number of the object that it is about, which may be another.
 */
void events_append(struct event_queue *queue, struct object *source, uint32_t subject, const void *bytes, size_t size);

/* Takes the next event, or waits as read would. `on_read`, if given, sees it under the lock. Call it without the lock.
 */
ssize_t events_read(int fd, void *buffer, size_t length, void (*on_read)(const void *event));

/* Discards what is queued. From now on reads fail with EIO, and poll reports POLLERR. */
void events_shut_down(struct event_queue *queue);

/* Discards the events about this object that have not been read. */
void events_withdraw(struct event_queue *queue, const struct object *source);

void events_withdraw_subject(struct event_queue *queue, uint32_t subject);

/* Moves those that have not been read to the end of another queue. */
void events_move(struct event_queue *from, struct event_queue *to, const struct object *source);

void raise_completion_event(struct event_queue *queue, struct object *cq);
void raise_async_event(struct object *source, enum ibv_event_type type);

/* `port` is 0 for an event about the whole device. */
void raise_port_event(struct context *context, uint8_t port, enum ibv_event_type type);
