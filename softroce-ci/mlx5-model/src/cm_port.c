/*
 * The connection manager's ports. Within a process the kernel's rules for sharing one hold. Between processes a port
 * has one holder, who locks a range of /dev/zero for it: that costs no descriptor for each, and ends with the process.
 * The place of the range stands for the host and the port, and its length for the process.
 */
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "clock.h"
#include "cm.h"
#include "descriptor.h"
#include "fabric.h"
#include "fork.h"

enum { SPACES = 4, PORTS = 1 << 16, FIRST_EPHEMERAL = 32768, EPHEMERAL_COUNT = 28232, FIRST_UNPRIVILEGED = 1024 };

/* More than any length, so that the kernel never merges two ranges. */
enum { BYTES_PER_PORT = 2 * (MAX_PROCESSES + 1) };

static uint32_t holders[SPACES * PORTS];
static int fd = -1;

AFTER_FORK(forget_ports) {
  if (fd < 0) return;
  libc_close(fd);
  fd = -1;
  memset(holders, 0, sizeof holders);
}

static uint32_t slot_of(enum rdma_ucm_port_space space, uint16_t port) {
  return (space == RDMA_PS_TCP ? 0 : space == RDMA_PS_UDP ? 1 : space == RDMA_PS_IB ? 2 : 3) * PORTS + port;
}

/* Returns the lock as fcntl leaves it, or one of the type -1. */
static struct flock apply(int operation, short type, uint32_t slot) {
  if (fd < 0) fd = syscall(SYS_openat, AT_FDCWD, "/dev/zero", O_RDWR | O_CLOEXEC);
  off_t host = fabric_host() % (INT64_MAX / BYTES_PER_PORT / COUNT(holders));
  struct flock range = {
      .l_type = type, .l_start = (host * COUNT(holders) + slot) * BYTES_PER_PORT, .l_len = own_process + 1};
  if (fcntl(fd, operation, &range)) range.l_type = -1;
  return range;
}

static bool try_slot(uint32_t slot) { return apply(F_OFD_SETLK, F_WRLCK, slot).l_type == F_WRLCK; }

unsigned cm_port_holder(enum rdma_ucm_port_space space, uint16_t port) {
  struct flock other = apply(F_OFD_GETLK, F_WRLCK, slot_of(space, port));
  return other.l_type == F_WRLCK ? other.l_len - 1 : own_process;
}

/* Where either address is a wildcard the kernel says EADDRNOTAVAIL, unlike for a socket. */
int cm_port_check(const struct cm_id *id, bool reuses_address) {
  const union socket_address *own = &id->route.source;
  FOR_EACH (const struct cm_id, other, CM_IDENTIFIER) {
    const union socket_address *taken = &other->route.source;
    if (other == id || !other->holds_port || other->space != id->space) continue;
    if (socket_address_port(taken) != socket_address_port(own) || (reuses_address && other->reuses_address)) continue;
    if (id->one_family && other->one_family && own->any.sa_family != taken->any.sa_family) continue;
    if (socket_address_is_any(own) || socket_address_is_any(taken)) return refuse(EADDRNOTAVAIL, "the port is taken");
    if (socket_address_same_host(own, taken)) return refuse(EADDRINUSE, "the port is taken");
  }
  return 0;
}

static int take_any(struct cm_id *id) {
  uint32_t first = now_nanoseconds() % EPHEMERAL_COUNT;
  for (uint32_t i = 0; i < EPHEMERAL_COUNT; i++) {
    uint16_t port = FIRST_EPHEMERAL + (first + i) % EPHEMERAL_COUNT;
    if (holders[slot_of(id->space, port)] || !try_slot(slot_of(id->space, port))) continue;
    id->route.source.ipv4.sin_port = htons(port);
    return 0;
  }
  return refuse(EADDRNOTAVAIL, "no port is free");
}

static int take_named(const struct cm_id *id, uint16_t port) {
  if (port < FIRST_UNPRIVILEGED && geteuid()) return refuse(EACCES, "port %u is for root", port);
  if (holders[slot_of(id->space, port)]) return cm_port_check(id, id->reuses_address);
  if (try_slot(slot_of(id->space, port))) return 0;
  return refuse(socket_address_is_any(&id->route.source) ? EADDRNOTAVAIL : EADDRINUSE, "another process has the port");
}

int cm_port_take(struct cm_id *id) {
  uint16_t port = socket_address_port(&id->route.source);
  int error = port ? take_named(id, port) : take_any(id);
  if (error) return error;
  holders[slot_of(id->space, socket_address_port(&id->route.source))]++;
  id->holds_port = true;
  return 0;
}

void cm_port_release(struct cm_id *id) {
  uint32_t slot = slot_of(id->space, socket_address_port(&id->route.source));
  if (id->holds_port && !--holders[slot]) apply(F_OFD_SETLK, F_UNLCK, slot);
  id->holds_port = false;
}
