/* The EFA driver's commands that concern no queue, and the memory that libefa maps. */
#include <rdma/efa-abi.h>
#include <sys/mman.h>
#include <unistd.h>

#include "descriptor.h"
#include "efa.h"
#include "fork.h"
#include "ioctl.h"
#include "settings.h"

enum { AMAZON = 0x1d0f, PART = 0xefa1 };

/* Newer than the oldest supported headers. */
enum { CAN_WRITE = 1 << 5 };

static struct efa_address_handle *address_handles[EFA_MAX_ADDRESS_HANDLES];

AFTER_FORK(forget_address_handles) { memset(address_handles, 0, sizeof address_handles); }

void efa_describe_context(void *driver_reply) {
  *(struct efa_ibv_alloc_ucontext_resp *)driver_reply = (struct efa_ibv_alloc_ucontext_resp){
      .cmds_supp_udata_mask = EFA_USER_CMDS_SUPP_UDATA_QUERY_DEVICE | EFA_USER_CMDS_SUPP_UDATA_CREATE_AH,
      .sub_cqs_per_cq = EFA_SUB_CQS,
      .inline_buf_size = EFA_MAX_INLINE,
      .max_llq_size = EFA_MAX_SEND_DEPTH * sizeof(struct efa_wqe),
      .max_tx_batch = 16,
      .min_sq_wr = 32};
}

static int efa_query_device(struct command *command) {
  struct ib_uverbs_ex_query_device_resp *reply = command->reply;
  reply->response_length = sizeof *reply;
  reply->base = (struct ib_uverbs_query_device_resp){.node_guid = htobe64(efa_device.guid),
                                                     .max_mr_size = 96ull << 30,
                                                     .page_size_cap = 0xfffff000,
                                                     .vendor_id = AMAZON,
                                                     .vendor_part_id = PART,
                                                     .hw_ver = PART,
                                                     .max_qp = EFA_MAX_QUEUE_PAIRS,
                                                     .max_qp_wr = EFA_MAX_SEND_DEPTH,
                                                     .max_sge = EFA_MAX_GATHER,
                                                     .max_sge_rd = 1,
                                                     .max_cq = 2 * EFA_MAX_QUEUE_PAIRS,
                                                     .max_cqe = EFA_MAX_CQ_ENTRIES,
                                                     .max_mr = 1 << 18,
                                                     .max_pd = 256,
                                                     .max_ah = EFA_MAX_ADDRESS_HANDLES,
                                                     .max_pkeys = 1,
                                                     .phys_port_cnt = 1};
  *(struct efa_ibv_ex_query_device_resp *)command->driver_reply = (struct efa_ibv_ex_query_device_resp){
      .max_sq_wr = EFA_MAX_SEND_DEPTH,
      .max_rq_wr = EFA_MAX_RECEIVE_DEPTH,
      .max_sq_sge = EFA_MAX_GATHER,
      .max_rq_sge = EFA_MAX_SCATTER,
      .max_rdma_size = EFA_MAX_RDMA_BYTES,
      .device_caps = EFA_QUERY_DEVICE_CAPS_RNR_RETRY | EFA_QUERY_DEVICE_CAPS_CQ_WITH_SGID |
                     (has_quirk(MODEL_NO_CQ_CHANNEL) ? 0 : EFA_QUERY_DEVICE_CAPS_CQ_NOTIFICATIONS) |
                     (has_quirk(MODEL_NO_READS) ? 0 : EFA_QUERY_DEVICE_CAPS_RDMA_READ) |
                     (has_quirk(MODEL_NO_WRITES) ? 0 : CAN_WRITE)};
  return 0;
}

/* The driver says that the port is active whatever the network does. */
static int efa_query_port(struct command *command) {
  int error = query_port(command);
  struct ib_uverbs_query_port_resp *reply = command->reply;
  *reply = (struct ib_uverbs_query_port_resp){.max_msg_sz = EFA_MTU,
                                              .gid_tbl_len = 1,
                                              .pkey_tbl_len = 1,
                                              .lmc = 1,
                                              .state = IBV_PORT_ACTIVE,
                                              .phys_state = PHYSICAL_LINK_UP,
                                              .max_mtu = IBV_MTU_4096,
                                              .active_mtu = IBV_MTU_4096,
                                              .max_vl_num = 1,
                                              .active_width = reply->active_width,
                                              .active_speed = reply->active_speed,
                                              .link_layer = IBV_LINK_LAYER_UNSPECIFIED};
  return error;
}

static int efa_allocate_domain(struct command *command) {
  int error = allocate_domain(command);
  uint32_t handle = ((struct ib_uverbs_alloc_pd_resp *)command->reply)->pd_handle;
  *(struct efa_ibv_alloc_pd_resp *)command->driver_reply = (struct efa_ibv_alloc_pd_resp){.pdn = handle};
  return error;
}

static int check_rights(unsigned access) {
  unsigned allowed = IBV_ACCESS_LOCAL_WRITE | IB_UVERBS_ACCESS_OPTIONAL_RANGE |
                     (has_quirk(MODEL_NO_READS) ? 0 : IBV_ACCESS_REMOTE_READ) |
                     (has_quirk(MODEL_NO_WRITES) ? 0 : IBV_ACCESS_REMOTE_WRITE);
  return access & ~allowed ? refuse(EOPNOTSUPP, "the device lacks access flags %#x", access & ~allowed) : 0;
}

static int efa_register_region(struct command *command) {
  int error = check_rights(((const struct ib_uverbs_reg_mr *)command->request)->access_flags);
  return error ? error : register_region(command);
}

static int efa_register_dma_buf(struct command *command) {
  int error = check_rights(attribute_value(command, UVERBS_ATTR_REG_DMABUF_MR_ACCESS_FLAGS));
  return error ? error : register_dma_buf(command);
}

struct efa_address_handle *efa_address_handle_with_number(uint16_t number) {
  return number < EFA_MAX_ADDRESS_HANDLES ? address_handles[number] : NULL;
}

static void release_address_handle(void *self) { address_handles[((struct efa_address_handle *)self)->number] = NULL; }

/* Of the whole address, only the GID counts. */
static int efa_create_address_handle(struct command *command) {
  static uint16_t next;
  const struct ib_uverbs_create_ah *request = command->request;
  struct object *domain = object_find(command->context, PROTECTION_DOMAIN, request->pd_handle);
  if (!domain) return EINVAL;
  if (request->attr.port_num != THE_PORT) return refuse(EINVAL, "the address names port %u", request->attr.port_num);
  if (request->attr.is_global && request->attr.grh.sgid_index) return refuse(EINVAL, "the port has one GID");
  if (object_count(ADDRESS_HANDLE) == EFA_MAX_ADDRESS_HANDLES) return refuse(ENOMEM, "no address handle is left");
  while (address_handles[next]) next = (next + 1) % EFA_MAX_ADDRESS_HANDLES;

  struct efa_address_handle *handle =
      object_create(ADDRESS_HANDLE, command->context, sizeof *handle, release_address_handle);
  handle->number = next;
  handle->domain = object_use(handle, domain);
  if (request->attr.is_global) memcpy(handle->gid, request->attr.grh.dgid, sizeof handle->gid);
  address_handles[next] = handle;
  ((struct ib_uverbs_create_ah_resp *)command->reply)->ah_handle = handle->object.number;
  ((struct efa_ibv_create_ah_resp *)command->driver_reply)->efa_address_handle = handle->number;
  return 0;
}

/* libefa never sends a command for what the device lacks, and the rest are the kernel's own. */
command_handler *handler_on_device(const struct command *command, command_handler *usual) {
  static command_handler *const replacements[][2] = {
      {query_device, efa_query_device},
      {query_port, efa_query_port},
      {allocate_domain, efa_allocate_domain},
      {register_region, efa_register_region},
      {register_dma_buf, efa_register_dma_buf},
      {create_address_handle, efa_create_address_handle},
      {create_cq, efa_create_cq},
      {destroy_cq, efa_destroy_cq},
      {create_qp, efa_create_qp},
      {modify_qp, efa_modify_qp},
      {query_qp, efa_query_qp},
      {destroy_qp, efa_destroy_qp},
  };
  for (size_t i = 0; command->device == &efa_device && i < COUNT(replacements); i++) {
    if (replacements[i][0] == usual) return replacements[i][1];
  }
  return usual;
}

size_t whole_pages(size_t bytes) { return (bytes + getpagesize() - 1) / getpagesize() * getpagesize(); }

void *efa_queue_create(enum kind kind, struct context *context, size_t size, size_t memory, void (*release)(void *)) {
  char *pages = libc_mmap(NULL, memory, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return NULL;
  struct efa_queue *queue = object_create(kind, context, size, release);
  queue->memory = pages;
  queue->size = memory;
  return queue;
}

void efa_queue_unmap(struct efa_queue *queue) { munmap(queue->memory, queue->size); }

uint64_t efa_mapping_key(const struct efa_queue *queue, size_t offset) {
  return (uint64_t)queue->object.number << 32 | offset;
}

/* With an old size of 0, mremap gives a second mapping of the same shared pages. */
void *efa_map(size_t length, int protection, off_t key) {
  (void)protection;
  uint32_t number = key >> 32, offset = key;
  void *mapping = MAP_FAILED;
  int error = EINVAL;
  lock();
  struct efa_queue *queue = object_with_number(EFA_QUEUE_PAIR, number);
  if (!queue) queue = object_with_number(EFA_COMPLETION_QUEUE, number);
  if (queue && offset + length <= queue->size) {
    mapping = mremap(queue->memory + offset, 0, length, MREMAP_MAYMOVE);
    error = errno;
  }
  unlock();
  if (mapping == MAP_FAILED) errno = error;
  return mapping;
}
