#include "ioctl.h"

#include <rdma/mlx5_user_ioctl_cmds.h>

static command_handler invoke_write;

struct method {
  uint16_t object, method;
  command_handler *handler;
  /* The highest attributes that Linux 6.12 knows for it: of the core, and of the driver. */
  uint16_t last_core_attribute, last_driver_attribute;
  unsigned traits;
};

#define CORE(object, method) UVERBS_OBJECT_##object, UVERBS_METHOD_##method
#define DRIVER(object, method) MLX5_IB_OBJECT_##object, MLX5_IB_METHOD_##method

static const struct method methods[] = {
    {CORE(DEVICE, QUERY_GID_TABLE), query_gid_table, UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES, 0, 0},
    {CORE(DEVICE, QUERY_GID_ENTRY), query_gid_entry, UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY, 0, 0},
    {CORE(COUNTERS, COUNTERS_CREATE), create_counters, UVERBS_ATTR_CREATE_COUNTERS_HANDLE, 0, 0},
    {CORE(COUNTERS, COUNTERS_READ), read_counters, UVERBS_ATTR_READ_COUNTERS_FLAGS, 0, 0},
    {CORE(COUNTERS, COUNTERS_DESTROY), destroy_counters, UVERBS_ATTR_DESTROY_COUNTERS_HANDLE, 0, DESTROYS},
    {DRIVER(UAR, UAR_OBJ_ALLOC), allocate_doorbell_page, 0, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID, NEVER_PLANNED},
    {DRIVER(UAR, UAR_OBJ_DESTROY), free_doorbell_page, 0, MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE, NEVER_PLANNED},
    {CORE(DEVICE, INVOKE_WRITE), invoke_write, UVERBS_ATTR_WRITE_CMD, UVERBS_ATTR_UHW_OUT, 0},
};

struct ib_uverbs_attr *attribute_find(const struct command *command, uint16_t id) {
  for (uint16_t i = 0; i < command->ioctl->num_attrs; i++) {
    if (command->ioctl->attrs[i].attr_id == id) return &command->ioctl->attrs[i];
  }
  return NULL;
}

/* An input of up to eight bytes stands where its address would. */
static const void *input_bytes(const struct ib_uverbs_attr *attribute) {
  return attribute->len <= sizeof attribute->data ? &attribute->data : POINTER(attribute->data);
}

size_t attribute_read(const struct command *command, uint16_t id, void *target, size_t size) {
  const struct ib_uverbs_attr *attribute = attribute_find(command, id);
  memset(target, 0, size);
  if (!attribute) return 0;
  memcpy(target, input_bytes(attribute), MIN(attribute->len, size));
  return attribute->len;
}

uint64_t attribute_value(const struct command *command, uint16_t id) {
  const struct ib_uverbs_attr *attribute = attribute_find(command, id);
  if (attribute && !attribute->len) return attribute->data; /* a handle or a descriptor */
  uint64_t value;
  attribute_read(command, id, &value, sizeof value);
  return value;
}

void attribute_write(const struct command *command, uint16_t id, const void *source, size_t size) {
  struct ib_uverbs_attr *attribute = attribute_find(command, id);
  if (!attribute) return;
  memcpy(POINTER(attribute->data), source, MIN(attribute->len, size));
  attribute->flags |= UVERBS_ATTR_F_VALID_OUTPUT;
}

void attribute_set_handle(const struct command *command, uint16_t id, uint64_t handle) {
  struct ib_uverbs_attr *attribute = attribute_find(command, id);
  if (attribute) attribute->data = handle;
}

static struct part part_of(const struct command *command, uint16_t id, bool input) {
  const struct ib_uverbs_attr *attribute = attribute_find(command, id);
  if (!attribute) return (struct part){0};
  return (struct part){input ? (void *)input_bytes(attribute) : POINTER(attribute->data), attribute->len};
}

static struct layout layout_of(const struct command *command) {
  return (struct layout){.driver_request = part_of(command, UVERBS_ATTR_UHW_IN, true),
                         .driver_reply = part_of(command, UVERBS_ATTR_UHW_OUT, false)};
}

/* Carries a write command, which is how libibverbs sends those that never got a method of their own. */
static int invoke_write(struct command *command) {
  struct layout layout = layout_of(command);
  layout.request = part_of(command, UVERBS_ATTR_CORE_IN, true);
  layout.reply = part_of(command, UVERBS_ATTR_CORE_OUT, false);
  return command_invoke_write(command, attribute_value(command, UVERBS_ATTR_WRITE_CMD), layout);
}

/* libibverbs takes EPROTONOSUPPORT as the sign to try a write command instead. */
int ioctl_execute(struct command *command, struct ib_uverbs_ioctl_hdr *header) {
  if (header->length != sizeof *header + header->num_attrs * sizeof *header->attrs) {
    return refuse(EINVAL, "the ioctl has the wrong length");
  }
  if (header->driver_id != RDMA_DRIVER_MLX5) return refuse(EINVAL, "the ioctl is for driver %u", header->driver_id);
  const struct method *method = methods;
  while (method->object != header->object_id || method->method != header->method_id) {
    if (++method == methods + COUNT(methods)) {
      return refuse(EPROTONOSUPPORT, "method %#x of object %#x is not modelled", header->method_id, header->object_id);
    }
  }
  for (const struct ib_uverbs_attr *each = header->attrs; each < header->attrs + header->num_attrs; each++) {
    uint16_t last = each->attr_id & UVERBS_ID_NS_MASK ? method->last_driver_attribute : method->last_core_attribute;
    if (each->attr_id > last && each->flags & UVERBS_ATTR_F_MANDATORY) {
      return refuse(EPROTONOSUPPORT, "attribute %#x is unknown", each->attr_id);
    }
  }
  command->ioctl = header;
  if (method->handler == invoke_write) return invoke_write(command);
  return command_run(command, method->handler, method->traits,
                     method->traits & HAS_DRIVER_PARTS ? layout_of(command) : (struct layout){0});
}
