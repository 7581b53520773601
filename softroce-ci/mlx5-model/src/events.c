/*
 * The application's descriptor is one end of a socket pair, which holds one byte while any event is queued. That gives
 * poll, O_NONBLOCK and restarting after signals for free. The events stay here, where they can be withdrawn.
 */
#include "events.h"

#include <rdma/ib_user_verbs.h>
#include <sys/socket.h>

#include "descriptor.h"

struct event {
  struct event *next;
  struct object *source;
  struct ib_uverbs_async_event_desc description; /* a completion event is its first member alone */
};

struct event_queue {
  struct descriptor descriptor;
  enum event_format format;
  int fd, far_end; /* the far end is -1 once shut down */
  struct event *first, **end;
  struct event_queue **link;
  struct object *channel;
};

static void send_byte(int fd) { send(fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL); }

static void take_byte(int fd) { recv(fd, &(char){0}, 1, MSG_DONTWAIT); }

static void append(struct event_queue *queue, struct object *source, uint64_t element, uint32_t type) {
  if (!queue) return;
  struct event *event = allocate(sizeof *event);
  *event = (struct event){.source = source, .description = {.element = element, .event_type = type}};
  /* Every event sends a byte, so that an edge-triggered epoll hears of each. */
  send_byte(queue->far_end);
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
static ssize_t take_event(struct event_queue *queue, void *buffer, size_t length) {
  if (queue->far_end < 0) return fail_with(EIO);
  struct event *event = queue->first;
  if (!event) return 0;
  bool async = queue->format == ASYNC_EVENTS;
  size_t size = async ? sizeof event->description : sizeof(struct ib_uverbs_comp_event_desc);
  if (length < size) return fail_with(EINVAL);
  memcpy(buffer, &event->description, size);
  if (event->source) ++*(async ? &event->source->async_events_read : &event->source->completion_events_read);
  discard(queue, &queue->first);
  return size;
}

static ssize_t read_event(int fd, void *buffer, size_t length) {
  for (;;) {
    lock();
    struct descriptor *queue = descriptor_find(fd);
    ssize_t size = queue && queue->read == read_event ? take_event((void *)queue, buffer, length) : fail_with(EBADF);
    unlock();
    if (size) return size;
    if (recv(fd, &(char){0}, 1, MSG_PEEK) < 0 && errno != ECONNRESET) return -1;
  }
}

void events_shut_down(struct event_queue *queue) {
  if (!queue || queue->far_end < 0) return;
  while (queue->first) discard(queue, &queue->first);
  /* Closing a socket with a byte unread makes its peer report POLLERR, as the kernel's descriptor does. */
  send_byte(queue->fd);
  libc_close(queue->far_end);
  queue->far_end = -1;
  *queue->link = NULL;
  queue->channel = NULL;
}

static void close_queue(struct descriptor *self) {
  struct event_queue *queue = (void *)self;
  struct object *channel = queue->channel;
  events_shut_down(queue);
  if (channel && !channel->users) object_destroy(channel);
  free(queue);
}

int events_open(enum event_format format, struct event_queue **link, struct object *channel) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return -1;
  struct event_queue *queue = allocate(sizeof *queue);
  *queue = (struct event_queue){.descriptor = {.read = read_event, .close = close_queue},
                                .format = format,
                                .fd = ends[0],
                                .far_end = ends[1],
                                .end = &queue->first,
                                .link = link,
                                .channel = channel};
  if (descriptor_register(queue->fd, &queue->descriptor)) {
    *link = queue;
    return queue->fd;
  }
  libc_close(ends[0]);
  libc_close(ends[1]);
  free(queue);
  return fail_with(EMFILE);
}

struct object *events_channel(int fd) {
  struct descriptor *queue = descriptor_find(fd);
  return queue && queue->read == read_event ? ((struct event_queue *)queue)->channel : NULL;
}

void events_withdraw(struct event_queue *queue, const struct object *source) {
  if (!queue) return;
  for (struct event **link = &queue->first; *link;) {
    if ((*link)->source == source) {
      discard(queue, link);
    } else {
      link = &(*link)->next;
    }
  }
}

void raise_completion_event(struct event_queue *queue, struct object *cq) { append(queue, cq, cq->user_handle, 0); }

void raise_async_event(struct object *source, enum ibv_event_type type) {
  append(source->context->async_events, source, source->user_handle, type);
}

void raise_port_event(struct context *context, uint8_t port, enum ibv_event_type type) {
  append(context->async_events, NULL, port, type);
}
