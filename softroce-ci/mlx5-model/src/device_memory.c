/* The card's own memory, MEMIC: allocating it, mapping it into the process, and regions of it. */
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <sys/mman.h>
#include <unistd.h>

#include "descriptor.h"
#include "ioctl.h"
#include "memory.h"

#define VALUE(name) attribute_value(command, UVERBS_ATTR_##name)
#define RESULT(id, value) attribute_write(command, id, &(value), sizeof(value))

enum { BLOCK_BYTES = 64, MAX_LOG_ALIGNMENT = 12, LEFT_BY_LAST_USER = 0xdd };

struct device_memory {
  struct object object;
  char *bytes;
  int fd;                /* of the file that holds the bytes */
  uint64_t length, size; /* as asked for, and in whole blocks */
  uint16_t page_index;   /* by which the process maps it */
};

static struct device_memory *with_page_index(uint16_t index) {
  FOR_EACH (struct device_memory, memory, DEVICE_MEMORY) {
    if (memory->page_index == index) return memory;
  }
  return NULL;
}

static uint64_t free_bytes(const struct device *device) {
  uint64_t left = DEVICE_MEMORY_BYTES;
  FOR_EACH (struct device_memory, memory, DEVICE_MEMORY) {
    if (memory->object.context->device == device) left -= memory->size;
  }
  return left;
}

static void release_device_memory(void *self) {
  struct device_memory *memory = self;
  munmap(memory->bytes, memory->size);
  libc_close(memory->fd);
}

static void *map_file(int fd, size_t size) { return libc_mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0); }

int allocate_device_memory(struct command *command) {
  uint64_t length = VALUE(ALLOC_DM_LENGTH), size = (length + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
  if (attribute_value(command, MLX5_IB_ATTR_ALLOC_DM_REQ_TYPE) != MLX5_IB_UAPI_DM_TYPE_MEMIC) {
    return refuse(EOPNOTSUPP, "steering memory is not modelled");
  }
  if (!size || VALUE(ALLOC_DM_ALIGNMENT) > MAX_LOG_ALIGNMENT) return refuse(EINVAL, "the size or alignment is wrong");
  if (size > free_bytes(command->device)) return refuse(ENOMEM, "the card has too little memory left");
  int fd = memfd_create("mlx5-model-memory", MFD_CLOEXEC);
  if (fd < 0) return refuse(ENOMEM, "the host is short of descriptors");
  char *bytes = ftruncate(fd, (off_t)size) ? MAP_FAILED : map_file(fd, size);
  if (bytes == MAP_FAILED) {
    libc_close(fd);
    return refuse(ENOMEM, "the host is short of memory");
  }

  uint16_t page_index = 0;
  while (with_page_index(page_index)) page_index++;
  struct device_memory *memory = object_create(DEVICE_MEMORY, command->context, sizeof *memory, release_device_memory);
  memory->bytes = memset(bytes, LEFT_BY_LAST_USER, size);
  memory->fd = fd;
  memory->length = length;
  memory->size = size;
  memory->page_index = page_index;
  uint64_t offset_in_page = 0;
  attribute_set_handle(command, UVERBS_ATTR_ALLOC_DM_HANDLE, memory->object.number);
  RESULT(MLX5_IB_ATTR_ALLOC_DM_RESP_START_OFFSET, offset_in_page);
  RESULT(MLX5_IB_ATTR_ALLOC_DM_RESP_PAGE_INDEX, page_index);
  return 0;
}

int free_device_memory(struct command *command) {
  return destroy_by_handle(command, DEVICE_MEMORY, VALUE(FREE_DM_HANDLE), NULL);
}

/* The process's mapping outlives the card's, as the kernel's does a removal. */
void *device_memory_map(uint16_t page_index, size_t length) {
  const struct device_memory *memory = with_page_index(page_index);
  if (memory) return map_file(memory->fd, length);
  errno = EINVAL;
  return MAP_FAILED;
}

int register_device_memory(struct command *command) {
  const unsigned allowed = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
                           IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_ZERO_BASED;
  struct object *domain = object_find(command->context, PROTECTION_DOMAIN, VALUE(REG_DM_MR_PD_HANDLE));
  struct device_memory *memory = object_find(command->context, DEVICE_MEMORY, VALUE(REG_DM_MR_DM_HANDLE));
  if (!domain || !memory) return EINVAL;
  uint64_t offset = VALUE(REG_DM_MR_OFFSET), length = VALUE(REG_DM_MR_LENGTH);
  unsigned access = VALUE(REG_DM_MR_ACCESS_FLAGS);
  if (!(access & IBV_ACCESS_ZERO_BASED) || access & ~allowed) {
    return refuse(EINVAL, "access flags %#x are not for device memory", access);
  }
  int error = check_access(access);
  if (error) return error;
  if (offset > memory->length || length > memory->length - offset) return refuse(EINVAL, "the range is outside it");

  struct region *region = region_create(domain, ON_CARD, access, 0, length, memory->bytes + offset);
  object_use(region, memory);
  attribute_set_handle(command, UVERBS_ATTR_REG_DM_MR_HANDLE, region->memory.object.number);
  RESULT(UVERBS_ATTR_REG_DM_MR_RESP_LKEY, region->memory.key);
  RESULT(UVERBS_ATTR_REG_DM_MR_RESP_RKEY, region->memory.key);
  return 0;
}
