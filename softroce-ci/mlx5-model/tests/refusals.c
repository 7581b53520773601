/* What a real host refuses, outside RSS and flows. */
#include <sys/mman.h>

#include "fixture.h"

TEST(states_cannot_be_skipped_and_masks_must_be_exact) {
  struct host host = open_host("mlx5_0");
  struct ibv_qp *qp = make_qp(&host, IBV_QPT_RC);
  struct ibv_qp_attr path = path_to(qp);
  EQUAL(move(qp, path, IBV_QPS_RTR, TO_RTR), EINVAL);
  EQUAL(move(qp, path, IBV_QPS_ERR, 0), EINVAL);
  EQUAL(move(qp, path, IBV_QPS_INIT, TO_INIT & ~IBV_QP_PORT), EINVAL);
  EQUAL(move(qp, path, IBV_QPS_INIT, TO_INIT | IBV_QP_QKEY), EINVAL);
  CHECK(strstr(model_last_refusal(), "0x40 surplus"));
  bring_up(qp, path);
  EQUAL(move(qp, path, IBV_QPS_SQD, 0), EINVAL);
  EQUAL(move(qp, path, IBV_QPS_ERR, IBV_QP_TIMEOUT), EINVAL);
  OK(move(qp, path, IBV_QPS_ERR, 0));
  EQUAL(move(qp, path, IBV_QPS_RTS, 0), EINVAL);
  OK(move(qp, path, IBV_QPS_RESET, 0));
  bring_up(qp, path);
}

#define REFUSED_WITH(change, state, mask, error) \
  do {                                           \
    struct ibv_qp_attr wrong = path_to(qp);      \
    wrong.change;                                \
    EQUAL(move(qp, wrong, state, mask), error);  \
  } while (0)

TEST(attribute_values_are_checked) {
  struct host host = open_host("mlx5_0");
  struct ibv_qp *qp = make_qp(&host, IBV_QPT_RC);
  REFUSED_WITH(port_num = 2, IBV_QPS_INIT, TO_INIT, EINVAL);
  REFUSED_WITH(pkey_index = 1, IBV_QPS_INIT, TO_INIT, EINVAL);
  OK(move(qp, path_to(qp), IBV_QPS_INIT, TO_INIT));
  REFUSED_WITH(path_mtu = 6, IBV_QPS_RTR, TO_RTR, EINVAL);
  REFUSED_WITH(max_dest_rd_atomic = 17, IBV_QPS_RTR, TO_RTR, EINVAL);
  REFUSED_WITH(ah_attr.is_global = 0, IBV_QPS_RTR, TO_RTR, EINVAL);
  REFUSED_WITH(ah_attr.port_num = 0, IBV_QPS_RTR, TO_RTR, EINVAL);
  REFUSED_WITH(ah_attr.grh.sgid_index = 5, IBV_QPS_RTR, TO_RTR, EINVAL);
  REFUSED_WITH(ah_attr.grh.sgid_index = 6, IBV_QPS_RTR, TO_RTR, ENODATA);
  REFUSED_WITH(ah_attr.grh.sgid_index = 200, IBV_QPS_RTR, TO_RTR, EINVAL);
  EQUAL(state_of(qp), IBV_QPS_INIT);
}

TEST(registration_checks_access_and_mapping) {
  struct host host = open_host("mlx5_0");
  size_t page = getpagesize();
  char *pages = mmap(NULL, 3 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(pages + page, page);
  REFUSED(ibv_reg_mr(host.pd, host.memory, 64, IBV_ACCESS_REMOTE_WRITE), EINVAL);
  REFUSED(ibv_reg_mr(host.pd, host.memory, 64, IBV_ACCESS_REMOTE_ATOMIC), EINVAL);
  REFUSED(ibv_reg_mr(host.pd, host.memory, 64, 1 << 15), EINVAL);
  REFUSED(ibv_reg_mr(host.pd, host.memory, 0, 0), EINVAL);
  REFUSED(ibv_reg_mr_iova2(host.pd, host.memory, 64, 1, 0), EINVAL);
  REFUSED(ibv_reg_mr(host.pd, pages, 3 * page, 0), EFAULT);
  REFUSED(ibv_reg_mr(host.pd, pages, page, IBV_ACCESS_LOCAL_WRITE), EFAULT);
  model_set_locked_memory_limit(MEMORY_BYTES + page);
  MADE(ibv_reg_mr(host.pd, pages + 1, 1, IBV_ACCESS_REMOTE_READ));
  EQUAL(model_pinned_bytes(), MEMORY_BYTES + page);
  REFUSED(ibv_reg_mr(host.pd, pages, 1, 0), ENOMEM);
}

TEST(what_is_in_use_cannot_be_destroyed) {
  struct host host = open_host("mlx5_0");
  struct ibv_qp_init_attr settings = qp_settings(&host, IBV_QPT_UD);
  settings.srq = MADE(ibv_create_srq(host.pd, &(struct ibv_srq_init_attr){.attr = {8, 1, 0}}));
  struct ibv_qp *qp = MADE(ibv_create_qp(host.pd, &settings));
  union ibv_gid group = {{0xff, 0x0e, [15] = 1}};
  OK(ibv_attach_mcast(qp, &group, 0));
  EQUAL(ibv_destroy_qp(qp), EBUSY);
  EQUAL(ibv_destroy_srq(settings.srq), EBUSY);
  EQUAL(ibv_destroy_cq(host.cq), EBUSY);
  OK(ibv_detach_mcast(qp, &group, 0));
  EQUAL(ibv_detach_mcast(qp, &group, 0), EINVAL);
  OK(ibv_destroy_qp(qp));
  OK(ibv_destroy_srq(settings.srq));
  OK(ibv_destroy_cq(host.cq));
  EQUAL(ibv_dealloc_pd(host.pd), EBUSY);
  OK(ibv_dereg_mr(host.mr));
  OK(ibv_dealloc_pd(host.pd));
  OK(ibv_destroy_comp_channel(host.channel));
  EQUAL(model_live_objects(), 1);
}

TEST(limits_and_foreign_objects_are_refused) {
  struct host host = open_host("mlx5_0"), other = open_host("mlx5_0");
  REFUSED(ibv_create_cq(host.context, 1 << 22, NULL, NULL, 0), EINVAL);
  REFUSED(ibv_create_cq(host.context, 1, NULL, NULL, host.context->num_comp_vectors), EINVAL);
  REFUSED(ibv_create_srq(host.pd, &(struct ibv_srq_init_attr){.attr = {32768, 1, 0}}), EINVAL);
  struct ibv_srq *srq = MADE(ibv_create_srq(host.pd, &(struct ibv_srq_init_attr){.attr = {32767, 1, 0}}));
  EQUAL(ibv_modify_srq(srq, &(struct ibv_srq_attr){.max_wr = 8}, IBV_SRQ_MAX_WR), EINVAL);
  EQUAL(ibv_query_port(host.context, 2, &(struct ibv_port_attr){0}), EINVAL);
  struct ibv_qp_init_attr settings = qp_settings(&other, IBV_QPT_RC);
  REFUSED(ibv_create_qp(host.pd, &settings), EINVAL);
  EQUAL(ibv_attach_mcast(make_qp(&host, IBV_QPT_RC), &(union ibv_gid){{0xff}}, 0), EINVAL);
  EQUAL(ibv_attach_mcast(make_qp(&host, IBV_QPT_UD), &(union ibv_gid){{0xfe}}, 0), EINVAL);
}

TEST(raw_packet_needs_ethernet_and_privilege) {
  struct host ethernet = open_host("mlx5_0"), infiniband = open_host("mlx5_1");
  struct ibv_qp_init_attr settings = qp_settings(&infiniband, IBV_QPT_RAW_PACKET);
  REFUSED(ibv_create_qp(infiniband.pd, &settings), EOPNOTSUPP);
  model_set_net_raw(0);
  settings = qp_settings(&ethernet, IBV_QPT_RAW_PACKET);
  REFUSED(ibv_create_qp(ethernet.pd, &settings), EPERM);
}

TEST(an_unshareable_cq_serves_one_queue) {
  struct host host = open_host("mlx5_0");
  model_set_cqs_shareable(0);
  struct ibv_qp_init_attr settings = qp_settings(&host, IBV_QPT_RC);
  REFUSED(ibv_create_qp(host.pd, &settings), EINVAL);
  settings.recv_cq = MADE(ibv_create_cq(host.context, DEPTH, NULL, NULL, 0));
  struct ibv_qp *qp = MADE(ibv_create_qp(host.pd, &settings));
  REFUSED(ibv_create_qp(host.pd, &settings), EINVAL);
  OK(ibv_destroy_qp(qp));
  MADE(ibv_create_qp(host.pd, &settings));
}
