#include "ethernet.h"

#include <arpa/inet.h>
#include <stdarg.h>

/* The key of Microsoft's published RSS verification suite. */
static uint8_t key[] =
    "\x6d\x5a\x56\xda\x25\x5b\x0e\xc2\x41\x67\x25\x3d\x43\xa3\x8f\xb0\xd0\xca\x2b\xcb"
    "\xae\x7b\x30\xb4\x77\xcb\x2d\xa3\x80\x30\xf2\x0c\x6a\x42\xb7\x3b\xbe\xac\x01\xfa";

static uint8_t *put16(uint8_t *at, uint16_t value) { return mempcpy(at, &(uint16_t){htons(value)}, 2); }

uint32_t build_frame(uint8_t *frame, struct packet packet) {
  enum { TRANSPORT_BYTES = 24 };
  bool ipv6 = strchr(packet.source, ':');
  int size = ipv6 ? 40 : packet.ip_options ? 28 : 20;
  memset(frame, 0, 128);
  uint8_t *type = packet.vlan ? put16(put16(frame + 12, 0x8100), packet.vlan) : frame + 12;
  uint8_t *ip = put16(type, ipv6 ? 0x86dd : 0x0800);
  ip[0] = ipv6 ? 0x60 : 0x40 | size / 4;
  put16(ip + (ipv6 ? 4 : 2), TRANSPORT_BYTES + (ipv6 ? 0 : size));
  ip[ipv6 ? 6 : 9] = packet.tcp ? IPPROTO_TCP : IPPROTO_UDP;
  CHECK(inet_pton(ipv6 ? AF_INET6 : AF_INET, packet.source, ip + (ipv6 ? 8 : 12)));
  CHECK(inet_pton(ipv6 ? AF_INET6 : AF_INET, packet.destination, ip + (ipv6 ? 24 : 16)));
  put16(put16(put16(ip + size, packet.source_port), packet.destination_port), TRANSPORT_BYTES);
  return ip + size + TRANSPORT_BYTES - frame;
}

void inject(struct packet packet) {
  uint8_t frame[128];
  model_inject_frame(frame, build_frame(frame, packet));
}

struct ibv_wq *make_wq(struct host *host, uint32_t flags) {
  struct ibv_wq_init_attr settings = {.max_wr = DEPTH,
                                      .max_sge = 1,
                                      .pd = host->pd,
                                      .cq = host->cq,
                                      .comp_mask = IBV_WQ_INIT_ATTR_FLAGS,
                                      .create_flags = flags};
  return MADE(ibv_create_wq(host->context, &settings));
}

int move_wq(struct ibv_wq *wq, enum ibv_wq_state state) {
  return ibv_modify_wq(wq, &(struct ibv_wq_attr){.attr_mask = IBV_WQ_ATTR_STATE, .wq_state = state});
}

void post_to_wq(const struct host *host, struct ibv_wq *wq, uint64_t id) {
  struct ibv_recv_wr receive = {.wr_id = id, .sg_list = part(host, 0, BUFFER_BYTES), .num_sge = 1}, *refused;
  OK(ibv_post_wq_recv(wq, &receive, &refused));
}

struct ibv_rwq_ind_table *try_table(struct ibv_wq **entries, uint32_t log_size) {
  return ibv_create_rwq_ind_table(entries[0]->context, &(struct ibv_rwq_ind_table_init_attr){log_size, entries, 0});
}

struct ibv_qp *try_rss_qp(const struct host *host, struct ibv_rwq_ind_table *table, uint64_t fields,
                          uint8_t key_length) {
  struct ibv_qp_init_attr_ex settings = {
      .qp_type = IBV_QPT_RAW_PACKET,
      .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE | IBV_QP_INIT_ATTR_RX_HASH,
      .pd = host->pd,
      .rwq_ind_tbl = table,
      .rx_hash_conf = {IBV_RX_HASH_FUNC_TOEPLITZ, key_length, key, fields}};
  return ibv_create_qp_ex(host->context, &settings);
}

struct ibv_flow *try_flow(struct ibv_qp *qp, struct ibv_flow_attr attributes, ...) {
  struct {
    struct ibv_flow_attr attributes;
    char specifications[512];
  } flow = {.attributes = attributes};
  flow.attributes.port = 1;
  va_list rest;
  va_start(rest, attributes);
  char *end = flow.specifications;
  for (const struct ibv_flow_spec_action_drop *any; (any = va_arg(rest, void *)); flow.attributes.num_of_specs++) {
    end = mempcpy(end, any, any->size);
  }
  va_end(rest);
  return ibv_create_flow(qp, &flow.attributes);
}
