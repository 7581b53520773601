/* Each process listens on an abstract Unix socket, which the kernel frees when it dies, and dials those it sends to. */
#include "fabric.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <unistd.h>

#include "backlog.h"
#include "descriptor.h"
#include "engine.h"
#include "fork.h"

enum { READ_SIZE = 1 << 16, UNKNOWN = MAX_PROCESSES };

/* Every message is padded to eight bytes. */
struct header {
  uint32_t sender, type;
  uint64_t size;
};

/* A link carries messages one way, from the process that dialled. */
struct link {
  struct link *next;
  uint64_t serial;
  int fd;
  pid_t peer;
  unsigned process; /* UNKNOWN until the first message comes in */
  bool outgoing;
  struct backlog backlog;
};

static uint64_t host, alarm_time, links_made;
static int listener = -1, poller = -1, timer = -1;
static struct link *links, *outgoing[MAX_PROCESSES];
static uint32_t audience, congested;
static bool greeted;

uint64_t fabric_host(void) { return host; }

static size_t framed(size_t size) { return sizeof(struct header) + (size + 7) / 8 * 8; }

static struct sockaddr_un name_of(unsigned process) {
  struct sockaddr_un name = {.sun_family = AF_UNIX};
  snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "mlx5-model/%" PRIx64 "/%u", host, process);
  return name;
}

static int watch(int operation, int fd, uint32_t events) {
  return epoll_ctl(poller, operation, fd, &(struct epoll_event){.events = events, .data.fd = fd});
}

/* Any user can dial an abstract socket, and a peer may read and write registered memory, so only this user may. */
static struct link *add_link(int fd, unsigned process) {
  struct ucred peer;
  if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) || peer.uid != geteuid() ||
      watch(EPOLL_CTL_ADD, fd, EPOLLIN)) {
    libc_close(fd);
    return NULL;
  }
  struct link *link = allocate(sizeof *link);
  *link = (struct link){.next = links, .serial = ++links_made, .fd = fd, .peer = peer.pid, .process = process};
  link->outgoing = process != UNKNOWN;
  return links = link;
}

static int open_stream(void) { return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); }

static struct link *dial(unsigned process) {
  struct sockaddr_un name = name_of(process);
  int fd = open_stream();
  if (fd < 0) return NULL;
  if (!connect(fd, (struct sockaddr *)&name, sizeof name)) return add_link(fd, process);
  libc_close(fd);
  return NULL;
}

void *fabric_compose(unsigned process, enum message_type type, size_t size) {
  if (process >= MAX_PROCESSES) return NULL;
  if (!outgoing[process]) outgoing[process] = dial(process);
  if (!outgoing[process]) return NULL;
  struct backlog *backlog = &outgoing[process]->backlog;
  struct header *header = backlog_reserve(backlog, framed(size));
  *header = (struct header){own_process, type, size};
  backlog->end += framed(size);
  return header + 1;
}

/* It never blocks, since the peer may be sending to this process under its own lock. */
void fabric_flush(unsigned process) {
  struct link *link = outgoing[process];
  struct backlog *backlog = &link->backlog;
  while (backlog_size(backlog)) {
    ssize_t sent = send(link->fd, backlog->memory + backlog->start, backlog_size(backlog), MSG_NOSIGNAL);
    if (sent < 0 && errno == EAGAIN) break;
    backlog_consume(backlog, sent < 0 ? backlog_size(backlog) : (size_t)sent);
  }
  bool awaits_room = backlog_size(backlog);
  if (awaits_room == fabric_is_congested(1u << process)) return;
  congested ^= 1u << process;
  watch(EPOLL_CTL_MOD, link->fd, awaits_room ? EPOLLIN | EPOLLOUT : EPOLLIN);
  if (!awaits_room) engine_wake();
}

bool fabric_send(unsigned process, enum message_type type, const void *message, size_t size) {
  void *room = fabric_compose(process, type, size);
  if (!room) return false;
  memcpy(room, message, size);
  fabric_flush(process);
  return true;
}

uint64_t fabric_link(unsigned process) {
  return process < MAX_PROCESSES && outgoing[process] ? outgoing[process]->serial : 0;
}

uint32_t fabric_audience(void) {
  for (unsigned process = 0; !greeted && process < MAX_PROCESSES; process++) {
    if (process != own_process && fabric_send(process, GREETING, "", 0)) audience |= 1u << process;
  }
  greeted = true;
  return audience;
}

static void take_greeting(unsigned sender, const void *message, size_t size) {
  (void)message, (void)size;
  audience |= 1u << sender;
}

bool fabric_is_congested(uint32_t processes) { return congested & processes; }

void fabric_set_alarm(uint64_t time) {
  if (alarm_time && alarm_time <= time) return;
  alarm_time = time;
  struct itimerspec once = {.it_value = {time / 1000000000, time % 1000000000}};
  timerfd_settime(timer, TFD_TIMER_ABSTIME, &once, NULL);
}

/* Reads once, and hands over every whole message. Returns what recv did. */
static ssize_t receive(struct link *link) {
  static message_handler *const handlers[] = {[GREETING] = take_greeting,
                                              [CONNECTED_REQUEST] = remote_take_request,
                                              [CONNECTED_ANSWER] = remote_take_answer,
                                              [DATAGRAM] = datagram_take,
                                              [FRAME] = frame_take,
                                              [CM_MESSAGE] = cm_take,
                                              [EFA_PACKET] = efa_take_packet,
                                              [EFA_ANSWER] = efa_take_answer};
  struct backlog *backlog = &link->backlog;
  void *room = backlog_reserve(backlog, READ_SIZE);
  ssize_t received = recv(link->fd, room, backlog->capacity - backlog->end, 0);
  if (received <= 0) return received;
  backlog->end += received;
  while (backlog_size(backlog) >= sizeof(struct header)) {
    const struct header *header = (const void *)(backlog->memory + backlog->start);
    if (backlog_size(backlog) < framed(header->size)) break;
    link->process = header->sender;
    handlers[header->type](header->sender, header + 1, header->size);
    backlog_consume(backlog, framed(header->size));
  }
  return received;
}

static void accept_links(void) {
  for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;) add_link(fd, UNKNOWN);
}

/* Drops the links with a process that has ended. What it sent before still counts. */
static void part_from(pid_t peer) {
  accept_links();
  for (struct link *link = links; link; link = link->next) {
    while (link->peer == peer && !link->outgoing && receive(link) > 0) continue;
  }
  unsigned process = UNKNOWN;
  for (struct link **at = &links, *link; (link = *at);) {
    if (link->peer != peer) {
      at = &link->next;
      continue;
    }
    process = MIN(process, link->process);
    if (link->outgoing) {
      outgoing[link->process] = NULL;
      congested &= ~(1u << link->process);
    }
    *at = link->next;
    watch(EPOLL_CTL_DEL, link->fd, 0);
    libc_close(link->fd);
    free(link->backlog.memory);
    free(link);
  }
  if (process == UNKNOWN) return;
  audience &= ~(1u << process);
  cm_forget(process);
  engine_wake();
}

static void serve_link(struct link *link, uint32_t events) {
  if (link->outgoing && events == EPOLLOUT) {
    fabric_flush(link->process);
    return;
  }
  /* Nothing comes in on an outgoing link but its end. */
  ssize_t received = link->outgoing ? 0 : receive(link);
  if (!received || (received < 0 && errno != EAGAIN)) part_from(link->peer);
}

static void serve(int fd, uint32_t events) {
  if (fd == listener) {
    accept_links();
  } else if (fd == timer) {
    libc_read(timer, &(uint64_t){0}, sizeof(uint64_t));
    alarm_time = 0;
    cm_expire();
  } else {
    struct link *link = links;
    while (link && link->fd != fd) link = link->next;
    if (link) serve_link(link, events);
  }
}

static void *watch_links(void *unused) {
  for (;;) {
    struct epoll_event ready;
    if (epoll_wait(poller, &ready, 1, -1) == 1) LOCKED(serve(ready.data.fd, ready.events));
  }
  return unused;
}

static bool take_number(void) {
  for (own_process = 0; own_process < MAX_PROCESSES; own_process++) {
    struct sockaddr_un name = name_of(own_process);
    if (!bind(listener, (struct sockaddr *)&name, sizeof name)) return true;
  }
  errno = EUSERS;
  return false;
}

/* Without the variable, a process shares a host only with those that it forks. */
static bool choose_host(void) {
  const char *shared = getenv("MLX5_MODEL_HOST");
  if (shared) host = strtoull(shared, NULL, 16);
  return host || getrandom(&host, sizeof host, 0) > 0;
}

static void leave(void) {
  libc_close(listener);
  libc_close(poller);
  libc_close(timer);
  poller = -1;
}

/* The child's copies would keep the parent's links open after it has ended. */
AFTER_FORK(forget_links) {
  if (poller < 0) return;
  leave();
  for (; links; links = links->next) libc_close(links->fd);
  memset(outgoing, 0, sizeof outgoing);
  alarm_time = audience = congested = 0;
  greeted = false;
}

int fabric_join(void) {
  if (poller >= 0) return 0;
  listener = open_stream();
  poller = epoll_create1(EPOLL_CLOEXEC);
  timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
  bool ready = listener >= 0 && poller >= 0 && timer >= 0 && choose_host() && take_number() &&
               !listen(listener, SOMAXCONN) && !watch(EPOLL_CTL_ADD, listener, EPOLLIN) &&
               !watch(EPOLL_CTL_ADD, timer, EPOLLIN);
  int error = ready ? start_thread("mlx5-fabric", watch_links) : errno;
  if (error) leave();
  return error == EUSERS ? refuse(error, "the host has %d processes already", MAX_PROCESSES) : error;
}
