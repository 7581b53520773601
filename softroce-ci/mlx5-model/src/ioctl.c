#include "ioctl.h"

#include <rdma/mlx5_user_ioctl_cmds.h>

#include "device.h"

static command_handler invoke_write;

struct method {
  uint16_t object, method;
  command_handler *handler;
  unsigned traits;
  /* The highest attributes that Linux 6.12 knows for it: of the core, and of the driver. */
  uint16_t last_core_attribute, last_driver_attribute;
  uint32_t mandatory; /* a bit for each attribute of the core */
};

#define CORE(object, method) UVERBS_OBJECT_##object, UVERBS_METHOD_##method
#define DRIVER(object, method) MLX5_IB_OBJECT_##object, MLX5_IB_METHOD_##method
#define BIT(attribute) (1u << UVERBS_ATTR_##attribute)
#define UP_TO(attribute) (2 * BIT(attribute) - 1)
#define DESTROY(object, handler, last) \
  { CORE(object, object##_DESTROY), handler, DESTROYS, UVERBS_ATTR_##last, 0, UP_TO(last) }

/* Newer than the oldest supported headers. */
enum { CREATE_CQ_UAR_INDEX = UVERBS_ATTR_UHW_OUT + 1 };

/* clang-format off */
static const struct method methods[] = {
    {CORE(DEVICE, INVOKE_WRITE), invoke_write, 0, UVERBS_ATTR_WRITE_CMD, UVERBS_ATTR_UHW_OUT, BIT(WRITE_CMD)},
    {CORE(DEVICE, GET_CONTEXT), method_get_context, OPENS_CONTEXT | HAS_DRIVER_PARTS,
     UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, UVERBS_ATTR_UHW_OUT, 0},
    {CORE(ASYNC_EVENT, ASYNC_EVENT_ALLOC), method_open_async_events, 0,
     UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE, 0, BIT(ASYNC_EVENT_ALLOC_FD_HANDLE)},
    {CORE(DEVICE, QUERY_PORT), method_query_port, 0, UVERBS_ATTR_QUERY_PORT_RESP, 0, UP_TO(QUERY_PORT_RESP)},
    {CORE(DEVICE, QUERY_GID_TABLE), query_gid_table, 0, UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES, 0,
     UP_TO(QUERY_GID_TABLE_RESP_NUM_ENTRIES) & ~BIT(QUERY_GID_TABLE_FLAGS)},
    {CORE(DEVICE, QUERY_GID_ENTRY), query_gid_entry, 0, UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY, 0,
     UP_TO(QUERY_GID_ENTRY_RESP_ENTRY)},
    {CORE(CQ, CQ_CREATE), method_create_cq, HAS_DRIVER_PARTS, UVERBS_ATTR_CREATE_CQ_EVENT_FD, CREATE_CQ_UAR_INDEX,
     UP_TO(CREATE_CQ_RESP_CQE) & ~(BIT(CREATE_CQ_COMP_CHANNEL) | BIT(CREATE_CQ_FLAGS))},
    {CORE(QP, QP_CREATE), method_create_qp, HAS_DRIVER_PARTS, UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, UVERBS_ATTR_UHW_OUT,
     BIT(CREATE_QP_HANDLE) | BIT(CREATE_QP_USER_HANDLE) | BIT(CREATE_QP_CAP) | BIT(CREATE_QP_TYPE) |
     BIT(CREATE_QP_RESP_CAP) | BIT(CREATE_QP_RESP_QP_NUM)},
    {CORE(SRQ, SRQ_CREATE), method_create_srq, HAS_DRIVER_PARTS, UVERBS_ATTR_CREATE_SRQ_RESP_SRQ_NUM,
     UVERBS_ATTR_UHW_OUT, UP_TO(CREATE_SRQ_RESP_MAX_SGE) & ~(BIT(CREATE_SRQ_XRCD_HANDLE) | BIT(CREATE_SRQ_CQ_HANDLE) |
     BIT(CREATE_SRQ_MAX_NUM_TAGS) | BIT(CREATE_SRQ_EVENT_FD))},
    {CORE(WQ, WQ_CREATE), method_create_wq, HAS_DRIVER_PARTS, UVERBS_ATTR_CREATE_WQ_RESP_WQ_NUM, UVERBS_ATTR_UHW_OUT,
     UP_TO(CREATE_WQ_RESP_MAX_SGE) & ~BIT(CREATE_WQ_EVENT_FD)},
    {CORE(COUNTERS, COUNTERS_CREATE), create_counters, 0, UVERBS_ATTR_CREATE_COUNTERS_HANDLE, 0,
     BIT(CREATE_COUNTERS_HANDLE)},
    {CORE(COUNTERS, COUNTERS_READ), read_counters, 0, UVERBS_ATTR_READ_COUNTERS_FLAGS, 0, UP_TO(READ_COUNTERS_BUFF)},
    {CORE(MR, ADVISE_MR), advise_region, 0, UVERBS_ATTR_ADVISE_MR_SGE_LIST, 0, UP_TO(ADVISE_MR_SGE_LIST)},
    {CORE(MR, REG_DMABUF_MR), register_dma_buf, 0, UVERBS_ATTR_REG_DMABUF_MR_RESP_RKEY, 0,
     UP_TO(REG_DMABUF_MR_RESP_RKEY) & ~BIT(REG_DMABUF_MR_ACCESS_FLAGS)},
    {CORE(MR, DM_MR_REG), register_device_memory, 0, UVERBS_ATTR_REG_DM_MR_RESP_RKEY, 0,
     UP_TO(REG_DM_MR_RESP_RKEY) & ~BIT(REG_DM_MR_ACCESS_FLAGS)},
    {CORE(DM, DM_ALLOC), allocate_device_memory, 0, UVERBS_ATTR_ALLOC_DM_ALIGNMENT, MLX5_IB_ATTR_ALLOC_DM_REQ_TYPE,
     UP_TO(ALLOC_DM_ALIGNMENT)},
    {CORE(DM, DM_FREE), free_device_memory, DESTROYS, UVERBS_ATTR_FREE_DM_HANDLE, 0, BIT(FREE_DM_HANDLE)},
    DESTROY(CQ, method_destroy_cq, DESTROY_CQ_RESP),
    DESTROY(QP, method_destroy_qp, DESTROY_QP_RESP),
    DESTROY(SRQ, method_destroy, DESTROY_SRQ_RESP),
    DESTROY(WQ, method_destroy, DESTROY_WQ_RESP),
    DESTROY(XRCD, method_destroy, DESTROY_XRCD_HANDLE),
    DESTROY(PD, method_destroy, DESTROY_PD_HANDLE),
    DESTROY(MR, method_destroy, DESTROY_MR_HANDLE),
    DESTROY(MW, method_destroy, DESTROY_MW_HANDLE),
    DESTROY(AH, method_destroy, DESTROY_AH_HANDLE),
    DESTROY(FLOW, method_destroy, DESTROY_FLOW_HANDLE),
    DESTROY(RWQ_IND_TBL, method_destroy, DESTROY_RWQ_IND_TBL_HANDLE),
    DESTROY(COUNTERS, method_destroy, DESTROY_COUNTERS_HANDLE),
    {DRIVER(UAR, UAR_OBJ_ALLOC), allocate_doorbell_page, NEVER_PLANNED, 0, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID, 0},
    {DRIVER(UAR, UAR_OBJ_DESTROY), free_doorbell_page, NEVER_PLANNED, 0, MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE, 0},
};
/* clang-format on */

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
  if (header->driver_id != (command->device == &efa_device ? RDMA_DRIVER_EFA : RDMA_DRIVER_MLX5)) {
    return refuse(EINVAL, "the ioctl is for driver %u", header->driver_id);
  }
  const struct method *method = methods;
  while (method->object != header->object_id || method->method != header->method_id) {
    if (++method == methods + COUNT(methods)) {
      return refuse(EPROTONOSUPPORT, "method %#x of object %#x is not modelled", header->method_id, header->object_id);
    }
  }
  uint32_t missing = method->mandatory;
  for (const struct ib_uverbs_attr *each = header->attrs; each < header->attrs + header->num_attrs; each++) {
    uint16_t last = each->attr_id & UVERBS_ID_NS_MASK ? method->last_driver_attribute : method->last_core_attribute;
    if (each->attr_id > last && each->flags & UVERBS_ATTR_F_MANDATORY) {
      return refuse(EPROTONOSUPPORT, "attribute %#x is unknown", each->attr_id);
    }
    if (each->attr_id <= method->last_core_attribute) missing &= ~(1u << each->attr_id);
  }
  if (missing) return refuse(EINVAL, "the mandatory attribute %d is missing", __builtin_ctz(missing));
  command->ioctl = header;
  if (method->handler == invoke_write) return invoke_write(command);
  return command_run(command, method->handler, method->traits,
                     method->traits & HAS_DRIVER_PARTS ? layout_of(command) : (struct layout){0});
}
