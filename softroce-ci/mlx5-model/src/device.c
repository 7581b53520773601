#include "device.h"

#include "clock.h"
#include "command.h"
#include "memory.h"
#include "rss.h"
#include "settings.h"

/* clang-format off */
#define LINK_LOCAL {0xfe, 0x80, [8] = 0x00, 0x00, 0x00, 0xff, 0xfe, 0x00, 0x00, 0x01}
#define IPV4 {[10] = 0xff, 0xff, 192, 0, 2, 1}
#define IPV6 {0x20, 0x01, 0x0d, 0xb8, [15] = 1}

#define ON_LO(...) {__VA_ARGS__, IBV_GID_TYPE_ROCE_V1, "lo", 1}, {__VA_ARGS__, IBV_GID_TYPE_ROCE_V2, "lo", 1}

#define ETHERNET_DEVICE {                                  \
    .node = "/dev/infiniband/uverbs0",                     \
    .guid = 0x0002c90300000001,                            \
    .ethernet = true,                                      \
    .port_active = true,                                   \
    .grh_required = true,                                  \
    .active_mtu = IBV_MTU_4096,                            \
    .mac = {2, 0, 0, 0, 0, 1},                             \
    .gids = {ON_LO(LINK_LOCAL), ON_LO(IPV4), ON_LO(IPV6)}, \
    .gid_table_length = 16,                                \
    .pkey_table_length = 1}

#define INFINIBAND_DEVICE {                                                                   \
    .node = "/dev/infiniband/uverbs1",                                                        \
    .guid = 0x0002c90300000002,                                                               \
    .port_active = true,                                                                      \
    .active_mtu = IBV_MTU_2048,                                                               \
    .lid = 7,                                                                                 \
    .gids = {{{0xfe, 0x80, [8] = 0x00, 0x02, 0xc9, 0x03, 0, 0, 0, 2}, IBV_GID_TYPE_IB, "", 0}}, \
    .gid_table_length = 8,                                                                    \
    .pkey_table_length = 128}
/* clang-format on */

struct device ethernet_device = ETHERNET_DEVICE, infiniband_device = INFINIBAND_DEVICE;

struct device efa_device = {.node = "/dev/infiniband/uverbs2",
                            .guid = 0x0200000000000003,
                            .port_active = true,
                            .gids = {{{0xfe, 0x80, [11] = 0xff, 0xfe, 0, 0, 3}, IBV_GID_TYPE_IB, "", 0}},
                            .gid_table_length = 1,
                            .pkey_table_length = 1};

struct device *main_device(void) {
  static struct device *chosen;
  if (!chosen) {
    const char *fabric = getenv("MLX5_MODEL_FABRIC") ?: "";
    chosen = !strcmp(fabric, "efa")          ? &efa_device
             : !strcmp(fabric, "infiniband") ? &infiniband_device
                                             : &ethernet_device;
  }
  return chosen;
}

static void restore(struct device *device, const struct device *initial) {
  device->active_mtu = initial->active_mtu;
  device->lid = initial->lid;
  device->lmc = initial->lmc;
  device->grh_required = initial->grh_required;
  memcpy(device->gids, initial->gids, sizeof device->gids);
}

void devices_restore(void) {
  restore(&ethernet_device, &(struct device)ETHERNET_DEVICE);
  restore(&infiniband_device, &(struct device)INFINIBAND_DEVICE);
}

struct device *device_with_node(const char *path) {
  if (!path) return NULL;
  if (!strcmp(path, ethernet_device.node)) return &ethernet_device;
  if (!strcmp(path, efa_device.node)) return &efa_device;
  return strcmp(path, infiniband_device.node) ? NULL : &infiniband_device;
}

/* The figures of a ConnectX-5, without the features that the model lacks. */
static struct ib_uverbs_query_device_resp basic_attributes(const struct device *device) {
  return (struct ib_uverbs_query_device_resp){
      .fw_ver = 16ull << 32 | 35 << 16 | 1012,
      .node_guid = htobe64(device->guid),
      .sys_image_guid = htobe64(device->guid),
      .max_mr_size = UINT64_MAX,
      .page_size_cap = ~0xfffull,
      .vendor_id = settings.vendor_id,
      .vendor_part_id = settings.part_id,
      .max_qp = MAX_QUEUE_PAIRS,
      .max_qp_wr = MAX_QUEUE_DEPTH,
      .device_cap_flags = IBV_DEVICE_PORT_ACTIVE_EVENT | IBV_DEVICE_SYS_IMAGE_GUID | IBV_DEVICE_RC_RNR_NAK_GEN |
                          IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_MGT_EXTENSIONS | IBV_DEVICE_MEM_WINDOW_TYPE_2B |
                          IBV_DEVICE_XRC |
                          (device->ethernet ? IBV_DEVICE_RAW_IP_CSUM | IBV_DEVICE_MANAGED_FLOW_STEERING : 0),
      .max_sge = 30,
      .max_sge_rd = 30,
      .max_cq = 1 << 24,
      .max_cqe = MAX_CQ_ENTRIES - 1,
      .max_mr = 1 << 24,
      .max_pd = 1 << 23,
      .max_qp_rd_atom = MAX_READ_DEPTH,
      .max_res_rd_atom = MAX_READ_DEPTH * MAX_QUEUE_PAIRS,
      .max_qp_init_rd_atom = MAX_READ_DEPTH,
      .atomic_cap = IBV_ATOMIC_HCA,
      .max_mw = 1 << 24,
      .max_mcast_grp = 1 << 21,
      .max_mcast_qp_attach = MAX_GROUP_MEMBERS,
      .max_total_mcast_qp_attach = MAX_GROUP_MEMBERS << 21,
      .max_ah = INT32_MAX,
      .max_srq = 1 << 23,
      .max_srq_wr = MAX_QUEUE_DEPTH - 1,
      .max_srq_sge = 31,
      .max_pkeys = device->pkey_table_length,
      .local_ca_ack_delay = ACK_DELAY,
      .phys_port_cnt = 1,
  };
}

static struct ib_uverbs_odp_caps paging_capabilities(void) {
  return (struct ib_uverbs_odp_caps){
      .general_caps = IBV_ODP_SUPPORT,
      .per_transport_caps.rc_odp_caps = IBV_ODP_SUPPORT_SEND | IBV_ODP_SUPPORT_RECV | IBV_ODP_SUPPORT_WRITE |
                                        IBV_ODP_SUPPORT_READ | IBV_ODP_SUPPORT_ATOMIC | IBV_ODP_SUPPORT_SRQ_RECV,
      .per_transport_caps.ud_odp_caps = IBV_ODP_SUPPORT_SEND};
}

int query_device(struct command *command) {
  struct ib_uverbs_ex_query_device_resp *reply = command->reply;
  struct mlx5_ib_query_device_resp *driver_reply = command->driver_reply;
  reply->base = basic_attributes(command->device);
  reply->response_length = sizeof *reply;
  reply->timestamp_mask = INT64_MAX;
  reply->hca_core_clock = CLOCK_KILOHERTZ;
  reply->device_cap_flags_ex = reply->base.device_cap_flags;
  reply->cq_moderation_caps.max_cq_moderation_count = UINT16_MAX;
  reply->cq_moderation_caps.max_cq_moderation_period = MAX_CQ_PERIOD;
  reply->max_dm_size = DEVICE_MEMORY_BYTES;
  if (!has_quirk(MODEL_NO_PAGING)) reply->odp_caps = paging_capabilities();
  driver_reply->response_length = sizeof *driver_reply;
  if (!command->device->ethernet) return 0;
  reply->rss_caps.supported_qpts = 1 << IBV_QPT_RAW_PACKET;
  reply->rss_caps.max_rwq_indirection_tables = 1 << 16;
  reply->rss_caps.max_rwq_indirection_table_size = MAX_TABLE_SIZE;
  reply->max_wq_type_rq = 1 << 23;
  reply->raw_packet_caps = IBV_RAW_PACKET_CAP_CVLAN_STRIPPING | IBV_RAW_PACKET_CAP_IP_CSUM;
  driver_reply->tso_caps = (struct mlx5_ib_tso_caps){MAX_TSO_BYTES, 1 << IBV_QPT_RAW_PACKET};
  driver_reply->packet_pacing_caps = (struct mlx5_packet_pacing_caps){.qp_rate_limit_min = MIN_RATE_LIMIT,
                                                                      .qp_rate_limit_max = MAX_RATE_LIMIT,
                                                                      .supported_qpts = 1 << IBV_QPT_RAW_PACKET,
                                                                      .cap_flags = MLX5_IB_PP_SUPPORT_BURST};
  driver_reply->rss_caps.rx_hash_function = MLX5_RX_HASH_FUNC_TOEPLITZ;
  driver_reply->rss_caps.rx_hash_fields_mask = HASH_IPV4 | HASH_IPV6 | HASH_TCP | HASH_UDP | IBV_RX_HASH_INNER;
  return 0;
}

int query_port(struct command *command) {
  enum { WIDTH_4X = 2, SPEED_EDR = 32 };
  const struct ib_uverbs_query_port *request = command->request;
  const struct device *device = command->device;
  if (request->port_num != THE_PORT) return refuse(EINVAL, "there is no port %u", request->port_num);
  *(struct ib_uverbs_query_port_resp *)command->reply = (struct ib_uverbs_query_port_resp){
      .port_cap_flags = IBV_PORT_CM_SUP | (device->ethernet ? IBV_PORT_IP_BASED_GIDS : 0),
      .max_msg_sz = MAX_MESSAGE_BYTES,
      .gid_tbl_len = device->gid_table_length,
      .pkey_tbl_len = device->pkey_table_length,
      .lid = device->lid,
      .lmc = device->lmc,
      .sm_lid = !device->ethernet,
      .state = device->port_active ? IBV_PORT_ACTIVE : IBV_PORT_DOWN,
      .max_mtu = MAX(device->active_mtu, IBV_MTU_4096),
      .active_mtu = device->active_mtu,
      .max_vl_num = device->ethernet ? 0 : 3,
      .subnet_timeout = device->ethernet ? 0 : 18,
      .active_width = WIDTH_4X,
      .active_speed = SPEED_EDR,
      .phys_state = device->port_active ? PHYSICAL_LINK_UP : PHYSICAL_DISABLED,
      .link_layer = device->ethernet ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND,
      .flags = device->grh_required ? IBV_QPF_GRH_REQUIRED : 0,
  };
  return 0;
}
