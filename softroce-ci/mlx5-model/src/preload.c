/* The C library functions through which rdma-core reaches the kernel. A device node is really /dev/zero. */
#undef _FORTIFY_SOURCE /* it would define some of these functions inline */
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cm.h"
#include "descriptor.h"
#include "device.h"
#include "fork.h"
#include "sysfs.h"

static struct descriptor *_Atomic descriptors[1 << 20];

/* After vfork a child shares this memory, so it must leave the model alone. */
static _Atomic pid_t owner;

AFTER_FORK(forget_descriptors) {
  for (size_t fd = 0; owner && fd < COUNT(descriptors); fd++) {
    if (descriptors[fd]) descriptors[fd] = NULL;
  }
  owner = 0;
}

bool descriptor_register(int fd, struct descriptor *descriptor) {
  if ((size_t)fd >= COUNT(descriptors)) return false;
  descriptors[fd] = descriptor;
  return true;
}

struct descriptor *descriptor_find(int fd) {
  return (size_t)fd < COUNT(descriptors) ? descriptors[fd] : NULL;
}

/* A copy of the operations, since another thread may close the descriptor. All NULL if it is not the model's. */
static struct descriptor operations_of(int fd) {
  struct descriptor operations = {0};
  if (!descriptor_find(fd) || owner != getpid()) return operations;
  lock();
  if (descriptors[fd]) operations = *descriptors[fd];
  unlock();
  return operations;
}

static bool is_cm_node(const char *path) { return path && !strcmp(path, CM_NODE); }

static const char *redirect(const char *path) {
  return device_with_node(path) || is_cm_node(path) ? "/dev/zero" : path;
}

static bool claim_model(void) {
  pid_t first = 0;
  return atomic_compare_exchange_strong(&owner, &first, getpid()) || first == getpid();
}

static atomic_bool cm_is_used;

/*
 * librdmacm keeps a context until the process ends. After a removal it would open another only for a device with a new
 * index, which takes netlink, so the model has to know that context and spare it.
 */
static bool is_called_by_librdmacm(void) {
  void *callers[12];
  for (int depth = cm_is_used ? backtrace(callers, COUNT(callers)) : 0; depth--;) {
    Dl_info caller;
    if (dladdr(callers[depth], &caller) && strstr(caller.dli_fname, "librdmacm")) return true;
  }
  return false;
}

static int open_device(struct device *device, int flags) {
  if (!claim_model()) return fail_with(EACCES);
  int fd = syscall(SYS_openat, AT_FDCWD, "/dev/zero", flags);
  int error = fd < 0 ? errno : command_descriptor_open(fd, device, is_called_by_librdmacm());
  if (!error) return fd;
  if (fd >= 0) libc_close(fd);
  return fail_with(error);
}

static int open_path(int folder, const char *path, int flags, va_list rest) {
  struct device *device = device_with_node(path);
  if (device) return open_device(device, flags);
  if (is_cm_node(path)) {
    cm_is_used = true;
    return claim_model() ? cm_open() : fail_with(EACCES);
  }
  int fd;
  if (path && strstr(path, "/infiniband/") && (!owner || owner == getpid()) && sysfs_open(path, &fd)) return fd;
  mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  return syscall(SYS_openat, folder, path, flags, mode);
}

EXPORTED int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int fd = open_path(AT_FDCWD, path, flags, rest);
  va_end(rest);
  return fd;
}

EXPORTED int openat(int folder, const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int fd = open_path(folder, path, flags, rest);
  va_end(rest);
  return fd;
}

EXPORTED int open64(const char *path, int flags, ...) __attribute__((alias("open")));

EXPORTED int stat(const char *path, struct stat *status) { return fstatat(AT_FDCWD, redirect(path), status, 0); }

/* What stat is called in programs built against glibc before 2.33, such as conda-forge's rdma-core. */
EXPORTED int __xstat(int version, const char *path, struct stat *status) {
  (void)version;
  return fstatat(AT_FDCWD, redirect(path), status, 0);
}

EXPORTED int access(const char *path, int mode) { return faccessat(AT_FDCWD, redirect(path), mode, 0); }

/* An event channel is a socket, but librdmacm accepts only a character device. */
EXPORTED int fstat(int fd, struct stat *status) {
  if (fd < 0) return fail_with(EBADF);
  return operations_of(fd).write ? stat("/dev/zero", status) : fstatat(fd, "", status, AT_EMPTY_PATH);
}

EXPORTED int __fxstat(int version, int fd, struct stat *status) {
  (void)version;
  return fstat(fd, status);
}

/* Without RDMA netlink libibverbs lists devices from SYSFS_PATH, which hides those of the host. */
EXPORTED int socket(int domain, int type, int protocol) {
  if (domain == AF_NETLINK && protocol == NETLINK_RDMA) return fail_with(EPROTONOSUPPORT);
  return syscall(SYS_socket, domain, type, protocol);
}

EXPORTED ssize_t read(int fd, void *buffer, size_t length) {
  struct descriptor operations = operations_of(fd);
  return (operations.read ? operations.read : libc_read)(fd, buffer, length);
}

EXPORTED ssize_t write(int fd, const void *buffer, size_t length) {
  struct descriptor operations = operations_of(fd);
  return (operations.write ? operations.write : libc_write)(fd, buffer, length);
}

EXPORTED int ioctl(int fd, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void *argument = va_arg(rest, void *);
  va_end(rest);
  struct descriptor operations = operations_of(fd);
  return operations.ioctl ? operations.ioctl(fd, request, argument) : syscall(SYS_ioctl, fd, request, argument);
}

void *libc_mmap(void *at, size_t length, int protection, int flags, int fd, off_t offset) {
  return (void *)syscall(SYS_mmap, at, length, (long)protection, (long)flags, (long)fd, offset);
}

EXPORTED void *mmap(void *at, size_t length, int protection, int flags, int fd, off_t offset) {
  struct descriptor operations = operations_of(flags & MAP_ANONYMOUS ? -1 : fd);
  if (operations.map) return operations.map(length, protection, offset);
  return libc_mmap(at, length, protection, flags, fd, offset);
}

EXPORTED int close(int fd) {
  if (operations_of(fd).close) {
    lock();
    struct descriptor *descriptor = atomic_exchange(&descriptors[fd], NULL);
    if (descriptor) descriptor->close(descriptor);
    unlock();
  }
  return libc_close(fd);
}
