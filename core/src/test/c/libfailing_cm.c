/* Preloaded, makes one command to the kernel's connection manager fail. All others reach the real kernel. */
#include <errno.h>
#include <rdma/rdma_user_cm.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int countdown;

/* Fails the nth command from now, and returns how many were left of the last count. */
int fail_cm_command(int nth) { return atomic_exchange(&countdown, nth); }

static int is_counted(int descriptor, const struct rdma_ucm_cmd_hdr *header) {
  struct stat target, node;
  if (fstat(descriptor, &target) || !S_ISCHR(target.st_mode)) return 0;
  if (stat("/dev/infiniband/rdma_cm", &node) || node.st_rdev != target.st_rdev) return 0;
  /* The kernel cannot fail a destroy, and librdmacm handles the commands within reading an event by itself. */
  return header->cmd != RDMA_USER_CM_CMD_DESTROY_ID && header->cmd != RDMA_USER_CM_CMD_GET_EVENT &&
         header->cmd != RDMA_USER_CM_CMD_QUERY && header->cmd != RDMA_USER_CM_CMD_QUERY_ROUTE;
}

ssize_t write(int descriptor, const void *bytes, size_t length) {
  if (countdown > 0 && is_counted(descriptor, bytes) && countdown-- == 1) {
    errno = ENOMEM;
    return -1;
  }
  return syscall(SYS_write, descriptor, bytes, length);
}
