/* The file descriptors that the model answers for. */
#pragma once
#include <sys/types.h>

#include "object.h"

/* The first member of what stands behind a descriptor. Only `close` is called with the lock held. */
struct descriptor {
  ssize_t (*read)(int fd, void *buffer, size_t length);
  ssize_t (*write)(int fd, const void *buffer, size_t length);
  int (*ioctl)(int fd, unsigned long request, void *argument);
  void *(*map)(size_t length, int protection, off_t offset);
  void (*close)(struct descriptor *self);
};

/* False if the number is too high to track. */
bool descriptor_register(int fd, struct descriptor *descriptor);

/* NULL for every other descriptor of the process. Needs no lock, but the result lasts only while it is held. */
struct descriptor *descriptor_find(int fd);

/* Makes `fd` the command descriptor of a device. Returns 0 or an errno. */
int command_descriptor_open(int fd, struct device *device, bool for_librdmacm);

/* The C library's own functions, which the model's stand in front of. */
ssize_t libc_read(int fd, void *buffer, size_t length) __asm__("__read");
ssize_t libc_write(int fd, const void *buffer, size_t length) __asm__("__write");
int libc_close(int fd) __asm__("__close");
void *libc_mmap(void *at, size_t length, int protection, int flags, int fd, off_t offset);

/* Fails in the manner of a system call. */
static inline int fail_with(int error) {
  errno = error;
  return -1;
}
