/* Regions of a dma-buf. A memfd that cannot shrink stands for one, as it does behind the kernel's udmabuf. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "descriptor.h"
#include "ioctl.h"
#include "memory.h"
#include "settings.h"

#define VALUE(name) attribute_value(command, UVERBS_ATTR_REG_DMABUF_MR_##name)
#define RESULT(name, value) attribute_write(command, UVERBS_ATTR_REG_DMABUF_MR_##name, &(value), sizeof(value))

int register_dma_buf(struct command *command) {
  const unsigned allowed = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
                           IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_RELAXED_ORDERING;
  uint64_t offset = VALUE(OFFSET), length = VALUE(LENGTH), start = VALUE(IOVA), in_page = getpagesize() - 1;
  unsigned access = VALUE(ACCESS_FLAGS);
  int fd = (int)VALUE(FD);
  struct object *domain = object_find(command->context, PROTECTION_DOMAIN, VALUE(PD_HANDLE));
  if (!domain) return EINVAL;
  if ((offset ^ start) & in_page) return refuse(EINVAL, "offset and IOVA differ within the page");
  if (access & ~allowed) return refuse(EINVAL, "access flags %#x are not for a dma-buf", access & ~allowed);
  int error = check_access(access);
  if (error) return error;
  if (has_quirk(MODEL_NO_PAGING)) return refuse(EOPNOTSUPP, "a dma-buf needs on-demand paging");

  struct stat status;
  if (fstatat(fd, "", &status, AT_EMPTY_PATH) || fd < 0) return refuse(EBADF, "descriptor %d is not open", fd);
  int seals = fcntl(fd, F_GET_SEALS);
  if (seals < 0 || !(seals & F_SEAL_SHRINK)) return refuse(EINVAL, "descriptor %d is no dma-buf", fd);
  if (!length || offset + length < offset || offset + length > (uint64_t)status.st_size) {
    return refuse(EINVAL, "the range is empty or outside the dma-buf");
  }
  size_t lead = offset & in_page;
  char *pages = libc_mmap(NULL, lead + length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)(offset - lead));
  if (pages == MAP_FAILED) return refuse(errno, "the dma-buf cannot be attached");

  struct region *region = region_create(domain, DMA_BUF, access, start, length, pages + lead);
  attribute_set_handle(command, UVERBS_ATTR_REG_DMABUF_MR_HANDLE, region->memory.object.number);
  RESULT(RESP_LKEY, region->memory.key);
  RESULT(RESP_RKEY, region->memory.key);
  return 0;
}
