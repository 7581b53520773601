#include "fixture.h"

#include <poll.h>
#include <time.h>

struct ibv_context *open_device(const char *name) {
  struct ibv_device **devices = MADE(ibv_get_device_list(NULL)), **device = devices;
  while (*device && strcmp((*device)->name, name)) device++;
  CHECK(*device);
  struct ibv_context *context = ibv_open_device(*device);
  ibv_free_device_list(devices);
  return context;
}

struct host open_host(const char *name) {
  model_set_paused(1);
  struct host host = {.context = MADE(open_device(name)), .memory = memset(valloc(MEMORY_BYTES), 0, MEMORY_BYTES)};
  host.pd = MADE(ibv_alloc_pd(host.context));
  host.channel = MADE(ibv_create_comp_channel(host.context));
  host.cq = MADE(ibv_create_cq(host.context, 63, NULL, host.channel, 0));
  host.mr =
      MADE(ibv_reg_mr(host.pd, host.memory, MEMORY_BYTES, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND | REMOTE_ACCESS));
  return host;
}

struct ibv_qp_init_attr qp_settings(const struct host *host, enum ibv_qp_type type) {
  return (struct ibv_qp_init_attr){
      .send_cq = host->cq, .recv_cq = host->cq, .qp_type = type, .cap = {DEPTH, DEPTH, 4, 4, 200}};
}

struct ibv_qp *make_qp(struct host *host, enum ibv_qp_type type) {
  struct ibv_qp_init_attr settings = qp_settings(host, type);
  return host->qp = MADE(ibv_create_qp(host->pd, &settings));
}

struct ibv_ah_attr own_address(struct ibv_context *context, int gid_index) {
  struct ibv_port_attr port;
  OK(ibv_query_port(context, 1, &port));
  struct ibv_ah_attr address = {
      .port_num = 1, .dlid = port.lid, .is_global = !port.lid, .grh = {.sgid_index = gid_index, .hop_limit = 64}};
  OK(ibv_query_gid(context, 1, gid_index, &address.grh.dgid));
  return address;
}

struct ibv_qp_attr path_to(const struct ibv_qp *peer) {
  return (struct ibv_qp_attr){.port_num = 1,
                              .qkey = QKEY,
                              .qp_access_flags = REMOTE_ACCESS,
                              .ah_attr = own_address(peer->context, IPV4_ROCE_V2),
                              .path_mtu = IBV_MTU_1024,
                              .dest_qp_num = peer->qp_num,
                              .max_rd_atomic = 1,
                              .max_dest_rd_atomic = 1,
                              .min_rnr_timer = 12,
                              .timeout = 8,
                              .retry_cnt = 7,
                              .rnr_retry = 7};
}

int move(struct ibv_qp *qp, struct ibv_qp_attr attributes, enum ibv_qp_state state, int mask) {
  attributes.qp_state = state;
  return ibv_modify_qp(qp, &attributes, mask | IBV_QP_STATE);
}

void bring_up(struct ibv_qp *qp, struct ibv_qp_attr attributes) {
  static const int masks[][3] = {
      [IBV_QPT_RC] = {TO_INIT, TO_RTR, TO_RTS},
      [IBV_QPT_UC] = {TO_INIT, UC_TO_RTR, IBV_QP_SQ_PSN},
      [IBV_QPT_UD] = {IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY, 0, IBV_QP_SQ_PSN},
      [IBV_QPT_RAW_PACKET] = {IBV_QP_PORT, 0, 0},
  };
  for (int step = 0; step < 3; step++) OK(move(qp, attributes, IBV_QPS_INIT + step, masks[qp->qp_type][step]));
}

enum ibv_qp_state state_of(struct ibv_qp *qp) {
  struct ibv_qp_attr attributes;
  OK(ibv_query_qp(qp, &attributes, IBV_QP_STATE, &(struct ibv_qp_init_attr){0}));
  return attributes.qp_state;
}

void connect_hosts(struct host *a, struct host *b, enum ibv_qp_type type) {
  *a = open_host("mlx5_0");
  *b = open_host("mlx5_0");
  make_qp(a, type);
  make_qp(b, type);
  bring_up(a->qp, path_to(b->qp));
  bring_up(b->qp, path_to(a->qp));
}

struct ibv_sge *part(const struct host *host, size_t offset, uint32_t length) {
  struct ibv_sge *entry = malloc(sizeof *entry);
  *entry = (struct ibv_sge){(uintptr_t)host->memory + offset, length, host->mr->lkey};
  return entry;
}

struct ibv_send_wr request(const struct host *host, const struct host *peer, enum ibv_wr_opcode opcode,
                           uint32_t length) {
  struct ibv_send_wr result = {
      .opcode = opcode, .send_flags = IBV_SEND_SIGNALED, .sg_list = part(host, 0, length), .num_sge = 1};
  result.wr.rdma.remote_addr = (uintptr_t)peer->memory;
  bool atomic = opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
  *(atomic ? &result.wr.atomic.rkey : &result.wr.rdma.rkey) = peer->mr->rkey;
  return result;
}

void post(struct ibv_qp *qp, struct ibv_send_wr request) {
  OK(ibv_post_send(qp, &request, &(struct ibv_send_wr *){0}));
}

void post_receive(const struct host *host, size_t offset, uint32_t length) {
  struct ibv_recv_wr receive = {.wr_id = offset, .sg_list = part(host, offset, length), .num_sge = 1}, *refused;
  OK(host->qp->srq ? ibv_post_srq_recv(host->qp->srq, &receive, &refused)
                   : ibv_post_recv(host->qp, &receive, &refused));
}

struct ibv_wc completion(struct ibv_cq *cq) {
  struct ibv_wc done;
  int count = 0;
  for (double end = seconds(CLOCK_MONOTONIC) + 2; !count && seconds(CLOCK_MONOTONIC) < end;) {
    model_progress();
    count = ibv_poll_cq(cq, 1, &done);
  }
  EQUAL(count, 1);
  return done;
}

bool stays_empty(struct ibv_cq *cq) {
  model_progress();
  return !ibv_poll_cq(cq, 1, &(struct ibv_wc){0});
}

bool readable(int fd) { return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0); }

int next_event(struct ibv_context *context) {
  if (!readable(context->async_fd)) return -1;
  struct ibv_async_event event;
  OK(ibv_get_async_event(context, &event));
  ibv_ack_async_event(&event);
  return event.event_type;
}

double seconds(int clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}
