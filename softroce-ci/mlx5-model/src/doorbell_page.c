/* User access regions (UARs): the pages of doorbell registers that libmlx5 asks for, as for each thread domain. */
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <unistd.h>

#include "ioctl.h"

int allocate_doorbell_page(struct command *command) {
  enum { FIRST_DYNAMIC_PAGE = 9 << 16 };
  if (attribute_value(command, MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE) > MLX5_IB_UAPI_UAR_ALLOC_TYPE_NC) {
    return refuse(EOPNOTSUPP, "there is no such type of UAR");
  }
  struct object *page = object_create(DOORBELL_PAGE, command->context, sizeof *page, NULL);
  uint32_t length = getpagesize();
  uint64_t offset = (uint64_t)FIRST_DYNAMIC_PAGE * length;
  attribute_set_handle(command, MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE, page->number);
  attribute_write(command, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET, &offset, sizeof offset);
  attribute_write(command, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH, &length, sizeof length);
  attribute_write(command, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID, &page->number, sizeof page->number);
  return 0;
}

int free_doorbell_page(struct command *command) {
  return destroy_by_handle(command, DOORBELL_PAGE, attribute_value(command, MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE), NULL);
}
