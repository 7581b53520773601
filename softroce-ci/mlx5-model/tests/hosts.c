/* The controls that make the model another host or another adapter. */
#include <fcntl.h>
#include <stdio.h>

#include "ethernet.h"

static struct host a, b;
static const struct packet sample = {.source = "192.0.2.7", .destination = "192.0.2.1", .destination_port = 53};

static ssize_t gid_count(void) { return ibv_query_gid_table(a.context, (struct ibv_gid_entry[16]){0}, 16, 0); }

static void change_gids(void) {
  a = open_host("mlx5_0");
  EQUAL(gid_count(), 6);
  model_clear_gids();
  EQUAL(next_event(a.context), IBV_EVENT_GID_CHANGE);
  EQUAL(gid_count(), 0);
  struct ibv_ah_attr address = own_address(a.context, IPV4_ROCE_V2);
  CHECK(!ibv_create_ah(a.pd, &address));
  OK(model_set_gid(9, "198.51.100.4", "lo", 1));
  struct ibv_gid_entry entry;
  OK(ibv_query_gid_ex(a.context, 1, 9, &entry, 0));
  CHECK(entry.gid.raw[15] == 4 && entry.gid_type == IBV_GID_TYPE_ROCE_V2 && entry.ndev_ifindex == 1);
  EQUAL(gid_count(), 1);
  model_restore_host();
  EQUAL(gid_count(), 6);
}

TEST(gids_come_and_go) { change_gids(); }

TEST(gids_come_and_go_in_sysfs_without_ioctl) {
  model_set_quirks(MODEL_NO_IOCTL);
  change_gids();
}

TEST(a_gid_of_another_namespace_names_its_interface_there) {
  a = open_host("mlx5_0");
  OK(model_set_gid(7, "2001:db8:9::1", "net1", 4242));
  struct ibv_gid_entry entry;
  OK(ibv_query_gid_ex(a.context, 1, 7, &entry, 0));
  EQUAL(entry.ndev_ifindex, 4242);
  char path[512], name[16] = "";
  snprintf(path, sizeof path, "%s/ports/1/gid_attrs/ndevs/7", a.context->device->ibdev_path);
  EQUAL(read(open(path, O_RDONLY), name, sizeof name), 5);
  OK(strcmp(name, "net1\n"));
}

static bool inline_data_arrives(uint32_t length) {
  memset(a.memory, 7, length);
  struct ibv_send_wr write = request(&a, &b, IBV_WR_RDMA_WRITE, length);
  write.send_flags |= IBV_SEND_INLINE;
  post(a.qp, write);
  OK(completion(a.cq).status);
  return !memcmp(a.memory, b.memory, length);
}

TEST(clamped_limits_are_written_back_and_hold) {
  model_clamp_sends(1, 32);
  connect_hosts(&a, &b, IBV_QPT_RC);
  struct ibv_qp_init_attr settings = qp_settings(&a, IBV_QPT_RC);
  MADE(ibv_create_qp(a.pd, &settings));
  CHECK(settings.cap.max_send_sge == 1 && settings.cap.max_inline_data == 32);
  CHECK(inline_data_arrives(32) && !inline_data_arrives(33));
  struct ibv_send_wr write = request(&a, &b, IBV_WR_RDMA_WRITE, 8);
  write.sg_list = (struct ibv_sge[]){*part(&a, 0, 4), *part(&a, 8, 4)}, write.num_sge = 2;
  post(a.qp, write);
  EQUAL(completion(a.cq).status, IBV_WC_LOC_QP_OP_ERR);
}

TEST(as_mana_it_claims_inline_data_and_has_no_query) {
  model_set_quirks(MODEL_NO_INLINE_DATA | MODEL_NO_QUERY_QP);
  model_set_vendor(0, 0);
  connect_hosts(&a, &b, IBV_QPT_RC);
  struct ibv_device_attr device;
  OK(ibv_query_device(a.context, &device));
  EQUAL(device.vendor_id, 0);
  struct ibv_qp_init_attr settings = qp_settings(&a, IBV_QPT_RC);
  MADE(ibv_create_qp(a.pd, &settings));
  CHECK(settings.cap.max_inline_data >= 200 && !inline_data_arrives(1));
  EQUAL(ibv_query_qp(a.qp, &(struct ibv_qp_attr){0}, IBV_QP_STATE, &settings), EOPNOTSUPP);
}

static void open_raw(struct host *host) {
  *host = open_host("mlx5_0");
  make_qp(host, IBV_QPT_RAW_PACKET);
  bring_up(host->qp, path_to(host->qp));
  MADE(FLOW(host->qp, 0));
}

static enum ibv_wc_status send_frame(uint32_t length) {
  build_frame((uint8_t *)a.memory, sample);
  post(a.qp, request(&a, &a, IBV_WR_SEND, length));
  return completion(a.cq).status;
}

TEST(each_direction_of_a_raw_queue_pair_fails_alone) {
  model_set_quirks(MODEL_TWO_RAW_STATES);
  open_raw(&a);
  post_receive(&a, 1000, 20);
  inject(sample);
  EQUAL(completion(a.cq).status, IBV_WC_LOC_LEN_ERR);
  EQUAL(ibv_query_qp(a.qp, &(struct ibv_qp_attr){0}, IBV_QP_STATE, &(struct ibv_qp_init_attr){0}), EINVAL);
  OK(send_frame(64));
  OK(move(a.qp, path_to(a.qp), IBV_QPS_RESET, 0));
  bring_up(a.qp, path_to(a.qp));
  EQUAL(send_frame(10000), IBV_WC_LOC_LEN_ERR);
  EQUAL(state_of(a.qp), IBV_QPS_SQE);
  EQUAL(move(a.qp, path_to(a.qp), IBV_QPS_RTS, 0), EINVAL);
  post_receive(&a, 1000, BUFFER_BYTES);
  inject(sample);
  OK(completion(a.cq).status);
}

TEST(a_frame_need_not_reach_its_own_context) {
  model_set_quirks(MODEL_NO_SELF_LOOPBACK);
  open_raw(&a);
  open_raw(&b);
  post_receive(&a, 1000, BUFFER_BYTES);
  post_receive(&b, 1000, BUFFER_BYTES);
  OK(send_frame(64));
  CHECK(completion(b.cq).byte_len == 64 && stays_empty(a.cq));
}

TEST(as_irdma_a_reset_ends_a_queue_pair) {
  model_set_quirks(MODEL_NO_REUSE_AFTER_RESET);
  connect_hosts(&a, &b, IBV_QPT_RC);
  OK(move(a.qp, path_to(b.qp), IBV_QPS_RESET, 0));
  EQUAL(move(a.qp, path_to(b.qp), IBV_QPS_INIT, TO_INIT), EINVAL);
}

TEST(as_mlx4_it_has_fewer_flow_specifications) {
  model_set_quirks(MODEL_MLX4_FLOWS);
  open_raw(&a);
  MADE(FLOW(a.qp, 1, SPEC(ipv4, IPV4), SPEC(tcp_udp, UDP)));
  REFUSED(FLOW(a.qp, 2, SPEC(ipv6, IPV6)), EINVAL);
  REFUSED(FLOW(a.qp, 2, SPEC(action_drop, ACTION_DROP)), EINVAL);
  REFUSED(FLOW(a.qp, 2, SPEC(action_tag, ACTION_TAG)), EINVAL);
}

TEST(a_failure_can_leave_errno_as_it_was) {
  a = open_host("mlx5_0");
  model_set_quirks(MODEL_FAILS_WITHOUT_ERRNO);
  errno = ENOTDIR;
  REFUSED(ibv_create_cq(a.context, 8, NULL, NULL, 0), ENOTDIR);
}

TEST(as_iwarp_a_read_needs_a_remotely_writable_target) {
  model_set_quirks(MODEL_READS_NEED_REMOTE_WRITE);
  connect_hosts(&a, &b, IBV_QPT_RC);
  post(a.qp, request(&a, &b, IBV_WR_RDMA_READ, 100));
  OK(completion(a.cq).status);
  a.mr = MADE(ibv_reg_mr(a.pd, a.memory, MEMORY_BYTES, IBV_ACCESS_LOCAL_WRITE));
  post(a.qp, request(&a, &b, IBV_WR_RDMA_READ, 100));
  EQUAL(completion(a.cq).status, IBV_WC_LOC_PROT_ERR);
}

static struct ibv_send_wr datagram_to_b(struct ibv_ah_attr address) {
  struct ibv_send_wr send = request(&a, &b, IBV_WR_SEND, 8);
  send.wr.ud.ah = MADE(ibv_create_ah(a.pd, &address));
  send.wr.ud.remote_qpn = b.qp->qp_num, send.wr.ud.remote_qkey = QKEY;
  return send;
}

static void open_infiniband(enum ibv_qp_type type) {
  a = open_host("mlx5_1");
  b = open_host("mlx5_1");
  make_qp(&a, type);
  make_qp(&b, type);
}

TEST(path_bits_choose_among_the_lids_of_a_port) {
  model_set_infiniband_port(8, 2, 0);
  for (int bits = 0; bits < 2; bits++) {
    open_infiniband(IBV_QPT_RC);
    struct ibv_qp_attr there = path_to(b.qp), back = path_to(a.qp);
    there.ah_attr.dlid = 9, back.ah_attr.src_path_bits = bits;
    bring_up(a.qp, there);
    bring_up(b.qp, back);
    post(a.qp, request(&a, &b, IBV_WR_RDMA_WRITE, 8));
    EQUAL(completion(a.cq).status, bits ? IBV_WC_SUCCESS : IBV_WC_RETRY_EXC_ERR);
  }
  open_infiniband(IBV_QPT_UD);
  bring_up(a.qp, path_to(a.qp));
  bring_up(b.qp, path_to(b.qp));
  post_receive(&b, 0, 100);
  post(a.qp, datagram_to_b((struct ibv_ah_attr){.port_num = 1, .dlid = 11, .src_path_bits = 2}));
  struct ibv_wc done = completion(b.cq);
  CHECK(done.slid == 10 && done.dlid_path_bits == 3);
}

TEST(an_infiniband_port_can_require_a_grh_and_have_an_omni_path_mtu) {
  model_set_infiniband_port(7, 0, 1);
  model_set_active_mtu(1, 7);
  open_infiniband(IBV_QPT_RC);
  struct ibv_port_attr port;
  OK(ibv_query_port(a.context, 1, &port));
  CHECK(port.flags & IBV_QPF_GRH_REQUIRED && port.active_mtu == 7);
  struct ibv_qp_attr path = path_to(a.qp);
  path.ah_attr = own_address(a.context, 0), path.path_mtu = port.active_mtu;
  OK(move(a.qp, path, IBV_QPS_INIT, TO_INIT));
  EQUAL(move(a.qp, path, IBV_QPS_RTR, TO_RTR), EINVAL);
  path.ah_attr.is_global = 1;
  OK(move(a.qp, path, IBV_QPS_RTR, TO_RTR));
}
