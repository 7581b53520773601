/* The two ways to the kernel, ioctl and write, and that libibverbs gets the same from each. */
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <sys/ioctl.h>

#include "ethernet.h"

static void make_and_destroy_one_of_each(void) {
  struct host a, b;
  connect_hosts(&a, &b, IBV_QPT_RC);
  strcpy(a.memory, "by either way");
  post(a.qp, request(&a, &b, IBV_WR_RDMA_WRITE, 64));
  OK(completion(a.cq).status);
  OK(strcmp(b.memory, "by either way"));

  int before = model_live_objects();
  struct ibv_srq *srq = MADE(ibv_create_srq(a.pd, &(struct ibv_srq_init_attr){.attr = {DEPTH, 1, 0}}));
  struct ibv_mw *window = MADE(ibv_alloc_mw(a.pd, IBV_MW_TYPE_1));
  struct ibv_ah_attr own = own_address(a.context, IPV4_ROCE_V2);
  struct ibv_ah *address = MADE(ibv_create_ah(a.pd, &own));
  struct ibv_wq *wq = make_wq(&a, 0);
  struct ibv_rwq_ind_table *table = MADE(try_table(&wq, 0));
  struct ibv_qp *rss = MADE(try_rss_qp(&a, table, 0, 40));
  struct ibv_flow *flow = MADE(FLOW(rss, 0));
  EQUAL(model_live_objects(), before + 7);
  EQUAL(ibv_destroy_wq(wq), EBUSY);
  OK(ibv_destroy_flow(flow) || ibv_destroy_qp(rss) || ibv_destroy_rwq_ind_table(table) || ibv_destroy_wq(wq));
  OK(ibv_destroy_ah(address) || ibv_dealloc_mw(window) || ibv_destroy_srq(srq));
  OK(ibv_destroy_qp(a.qp) || ibv_destroy_cq(a.cq) || ibv_dereg_mr(a.mr) || ibv_dealloc_pd(a.pd));
  EQUAL(model_live_objects(), before - 4);
}

TEST(everything_works_through_write_alone) {
  model_set_quirks(MODEL_NO_IOCTL);
  make_and_destroy_one_of_each();
}

TEST(everything_works_through_ioctl) { make_and_destroy_one_of_each(); }

/* Each refusal would send libibverbs back to a write command, without a word. */
TEST(no_usual_method_is_missing) {
  struct host host = open_host("mlx5_0");
  static const uint16_t methods[][2] = {
      {UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_PORT}, {UVERBS_OBJECT_PD, UVERBS_METHOD_PD_DESTROY},
      {UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE},      {UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_DESTROY},
      {UVERBS_OBJECT_QP, UVERBS_METHOD_QP_CREATE},      {UVERBS_OBJECT_QP, UVERBS_METHOD_QP_DESTROY},
      {UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_CREATE},    {UVERBS_OBJECT_WQ, UVERBS_METHOD_WQ_CREATE},
      {UVERBS_OBJECT_MR, UVERBS_METHOD_MR_DESTROY},     {UVERBS_OBJECT_ASYNC_EVENT, UVERBS_METHOD_ASYNC_EVENT_ALLOC}};
  for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
    struct ib_uverbs_ioctl_hdr bare = {
        .length = sizeof bare, .object_id = methods[i][0], .method_id = methods[i][1], .driver_id = RDMA_DRIVER_MLX5};
    REFUSED(!ioctl(host.context->cmd_fd, RDMA_VERBS_IOCTL, &bare), EINVAL);
    CHECK(strstr(model_last_refusal(), "mandatory"));
  }
}

TEST(optional_access_flags_are_ignored) {
  struct host host = open_host("mlx5_0");
  MADE(ibv_reg_mr(host.pd, host.memory, 64, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_RELAXED_ORDERING));
}
