/*
 * The application's descriptor is a datagram socket that is connected to itself, and holds one byte while any event is
 * queued. That gives poll, O_NONBLOCK and restarting after signals for free, and takes one descriptor as the kernel
 * does. The events stay here, where they can be withdrawn.
 */
#include "events.h"

#include <rdma/ib_user_verbs.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "descriptor.h"

struct event {
  struct event *next;
  struct object *source;
  uint32_t subject;
  size_t size;
  _Alignas(8) char bytes[];
};

struct event_queue {
  struct descriptor descriptor;
  int fd;
  bool shut_down;
  struct event *first, **end;
  struct event_queue **link;
  struct object *channel;
};

static void send_byte(int fd) { send(fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL); }

static void take_byte(int fd) { recv(fd, &(char){0}, 1, MSG_DONTWAIT); }

void events_append(struct event_queue *queue, struct object *source, uint32_t subject, const void *bytes, size_t size) {
  if (!queue) return;
  struct event *event = allocate(sizeof *event + size);
  *event = (struct event){.source = source, .subject = subject, .size = size};
  memcpy(event->bytes, bytes, size);
  /* Every event sends a byte, so that an edge-triggered epoll hears of each. */
  send_byte(queue->fd);
  if (queue->first) take_byte(queue->fd);
  *queue->end = event;
  queue->end = &event->next;
}

static void discard(struct event_queue *queue, struct event **link) {
  struct event *event = *link;
  *link = event->next;
  if (!event->next) queue->end = link;
  free(event);
  if (!queue->first) take_byte(queue->fd);
}

/* The size of the event, 0 if there is none, or -1 with errno. */
static ssize_t take_event(struct event_queue *queue, void *buffer, size_t length, void (*on_read)(const void *)) {
  if (queue->shut_down) return fail_with(EIO);
  struct event *event = queue->first;
  if (!event) return 0;
  size_t size = event->size;
  if (length < size) return fail_with(EINVAL);
  memcpy(buffer, event->bytes, size);
  bool completion = queue->channel && queue->channel->kind == COMPLETION_CHANNEL;
  if (event->source) ++*(completion ? &event->source->completion_events_read : &event->source->events_read);
  if (on_read) on_read(event->bytes);
  discard(queue, &queue->first);
  return size;
}

static ssize_t read_event(int fd, void *buffer, size_t length) { return events_read(fd, buffer, length, NULL); }

ssize_t events_read(int fd, void *buffer, size_t length, void (*on_read)(const void *event)) {
  for (;;) {
    lock();
    struct descriptor *queue = descriptor_find(fd);
    ssize_t size =
        queue && queue->read == read_event ? take_event((void *)queue, buffer, length, on_read) : fail_with(EBADF);
    unlock();
    if (size) return size;
    if (recv(fd, &(char){0}, 1, MSG_PEEK) < 0 && errno != ECONNRESET) return -1;
  }
}

/* Returns a socket with an abstract name of the kernel's choosing, or -1 with errno. */
static int open_named_socket(void) {
  int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (fd < 0 || !bind(fd, &(struct sockaddr){.sa_family = AF_UNIX}, sizeof(sa_family_t))) return fd;
  libc_close(fd);
  return fail_with(ENOMEM);
}

static bool connect_to(int fd, int peer) {
  struct sockaddr_un name;
  socklen_t length = sizeof name;
  /* If a zero followed the name, qemu-user would take that for a part of it. */
  memset(&name, 1, sizeof name);
  return !getsockname(peer, (struct sockaddr *)&name, &length) && !connect(fd, (struct sockaddr *)&name, length);
}

/* A datagram socket reports POLLERR once its peer has disconnected with a byte unread. */
static void raise_poll_error(int fd) {
  int peer = open_named_socket();
  if (peer < 0) return;
  if (connect_to(fd, peer) && connect_to(peer, fd)) {
    send_byte(fd);
    (void)connect(peer, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof(sa_family_t));
  }
  libc_close(peer);
}

static void stop_queue(struct event_queue *queue) {
  if (queue->shut_down) return;
  while (queue->first) discard(queue, &queue->first);
  shutdown(queue->fd, SHUT_RDWR);
  queue->shut_down = true;
  *queue->link = NULL;
  queue->channel = NULL;
}

void events_shut_down(struct event_queue *queue) {
  if (!queue) return;
  raise_poll_error(queue->fd);
  stop_queue(queue);
}

static void close_queue(struct descriptor *self) {
  struct event_queue *queue = (void *)self;
  struct object *channel = queue->channel;
  stop_queue(queue);
  if (channel && !channel->users) object_destroy(channel);
  free(queue);
}

int events_open(struct event_queue **link, struct object *channel) {
  int fd = open_named_socket();
  if (fd < 0) return -1;
  struct event_queue *queue = allocate(sizeof *queue);
  *queue = (struct event_queue){.descriptor = {.read = read_event, .close = close_queue},
                                .fd = fd,
                                .end = &queue->first,
                                .link = link,
                                .channel = channel};
  if (connect_to(fd, fd) && descriptor_register(fd, &queue->descriptor)) {
    *link = queue;
    return fd;
  }
  libc_close(fd);
  free(queue);
  return fail_with(EMFILE);
}

struct object *events_channel(int fd, enum kind kind) {
  struct descriptor *queue = descriptor_find(fd);
  struct object *channel = queue && queue->read == read_event ? ((struct event_queue *)queue)->channel : NULL;
  return channel && channel->kind == kind ? channel : NULL;
}

/* Takes out the events of this source, or without one those about this subject. `to` may be NULL. */
static void take_out(struct event_queue *from, struct event_queue *to, const struct object *source, uint32_t subject) {
  if (!from) return;
  for (struct event **link = &from->first, *event; (event = *link);) {
    if (source ? event->source == source : event->subject == subject) {
      events_append(to, event->source, event->subject, event->bytes, event->size);
      discard(from, link);
    } else {
      link = &event->next;
    }
  }
}

void events_withdraw(struct event_queue *queue, const struct object *source) { take_out(queue, NULL, source, 0); }

void events_withdraw_subject(struct event_queue *queue, uint32_t subject) { take_out(queue, NULL, NULL, subject); }

void events_move(struct event_queue *from, struct event_queue *to, const struct object *source) {
  take_out(from, to, source, 0);
}

void raise_completion_event(struct event_queue *queue, struct object *cq) {
  struct ib_uverbs_comp_event_desc event = {cq->user_handle};
  events_append(queue, cq, cq->number, &event, sizeof event);
}

void raise_async_event(struct object *source, enum ibv_event_type type) {
  struct ib_uverbs_async_event_desc event = {.element = source->user_handle, .event_type = type};
  events_append(source->context->async_events, source, source->number, &event, sizeof event);
}

void raise_port_event(struct context *context, uint8_t port, enum ibv_event_type type) {
  struct ib_uverbs_async_event_desc event = {.element = port, .event_type = type};
  events_append(context->async_events, NULL, 0, &event, sizeof event);
}
