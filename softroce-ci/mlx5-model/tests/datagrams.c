/* UD traffic and its network headers. */
#include "fixture.h"

static struct host a, b;

static void open_both(const char *device) {
  a = open_host(device);
  b = open_host(device);
  make_qp(&a, IBV_QPT_UD);
  bring_up(a.qp, path_to(a.qp));
  make_qp(&b, IBV_QPT_UD);
  bring_up(b.qp, path_to(b.qp));
}

static enum ibv_wc_status send_to(struct host *from, struct ibv_ah *address, uint32_t number, uint32_t qkey,
                                  uint32_t length) {
  struct ibv_send_wr send = request(from, from, IBV_WR_SEND, length);
  send.wr.ud.ah = address, send.wr.ud.remote_qpn = number, send.wr.ud.remote_qkey = qkey;
  post(from->qp, send);
  return completion(from->cq).status;
}

static void exchange(struct ibv_ah_attr address) {
  strcpy(a.memory, "ping");
  post_receive(&b, 0, 100);
  OK(send_to(&a, MADE(ibv_create_ah(a.pd, &address)), b.qp->qp_num, QKEY, 5));
  struct ibv_wc done = completion(b.cq);
  CHECK(done.byte_len == 45 && done.src_qp == a.qp->qp_num && !strcmp(b.memory + 40, "ping"));
  EQUAL(!!(done.wc_flags & IBV_WC_GRH), address.is_global);
  struct ibv_ah_attr back;
  OK(ibv_init_ah_from_wc(b.context, 1, &done, (struct ibv_grh *)b.memory, &back));
  EQUAL(back.grh.sgid_index, address.grh.sgid_index);
  post_receive(&a, 100, 100);
  OK(send_to(&b, MADE(ibv_create_ah(b.pd, &back)), done.src_qp, QKEY, 0));
  EQUAL(completion(a.cq).byte_len, 40);
}

TEST(a_datagram_can_be_answered_over_every_gid) {
  open_both("mlx5_0");
  for (int index = 0; index < 6; index++) exchange(own_address(a.context, index));
  EQUAL(ibv_query_gid_ex(a.context, 1, 6, &(struct ibv_gid_entry){0}, 0), ENODATA);
  open_both("mlx5_1");
  struct ibv_ah_attr address = own_address(a.context, 0);
  exchange(address);
  address.is_global = 1;
  exchange(address);
}

TEST(datagrams_without_buffer_or_key_are_lost_and_long_ones_fail) {
  open_both("mlx5_0");
  struct ibv_ah_attr address = own_address(a.context, IPV4_ROCE_V2);
  struct ibv_ah *handle = MADE(ibv_create_ah(a.pd, &address));
  OK(send_to(&a, handle, b.qp->qp_num, QKEY, 8));
  post_receive(&b, 0, 4135);
  OK(send_to(&a, handle, b.qp->qp_num, QKEY + 1, 8));
  EQUAL(send_to(&a, handle, b.qp->qp_num, QKEY, 4097), IBV_WC_LOC_LEN_ERR);
  CHECK(stays_empty(b.cq));
  EQUAL(state_of(a.qp), IBV_QPS_SQE);
  OK(move(a.qp, path_to(a.qp), IBV_QPS_RTS, 0));
  OK(send_to(&a, handle, b.qp->qp_num, QKEY, 4096));
  EQUAL(completion(b.cq).status, IBV_WC_LOC_LEN_ERR);
}

TEST(multicast_reaches_members_only) {
  open_both("mlx5_0");
  struct ibv_ah_attr address = own_address(a.context, IPV4_ROCE_V2);
  address.grh.dgid.raw[12] = 239;
  struct ibv_ah *group = MADE(ibv_create_ah(a.pd, &address));
  post_receive(&b, 0, 100);
  post_receive(&b, 0, 100);
  OK(ibv_attach_mcast(b.qp, &address.grh.dgid, 0));
  OK(send_to(&a, group, 0xffffff, QKEY, 8));
  OK(completion(b.cq).status);
  OK(memcmp(b.memory + 36, address.grh.dgid.raw + 12, 4));
  OK(ibv_detach_mcast(b.qp, &address.grh.dgid, 0));
  OK(send_to(&a, group, 0xffffff, QKEY, 8));
  CHECK(stays_empty(b.cq));
}
