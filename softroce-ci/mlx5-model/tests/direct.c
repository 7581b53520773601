/* What a program needs to write mlx5's rings itself. */
#include <infiniband/mlx5dv.h>

#include "fixture.h"

static struct mlx5dv_qp rings_of(struct ibv_qp *qp) {
  struct mlx5dv_qp rings = {0};
  OK(mlx5dv_init_obj(&(struct mlx5dv_obj){.qp = {qp, &rings}}, MLX5DV_OBJ_QP));
  return rings;
}

TEST(a_thread_domain_has_a_doorbell_register_of_its_own) {
  struct host host = open_host("mlx5_0");
  int before = model_live_objects();
  enum { DOMAINS = 20 };
  struct ibv_qp *qps[DOMAINS];
  struct ibv_td *threads[DOMAINS];
  for (int i = 0; i < DOMAINS; i++) {
    threads[i] = MADE(ibv_alloc_td(host.context, &(struct ibv_td_init_attr){0}));
    struct ibv_parent_domain_init_attr parts = {.pd = host.pd, .td = threads[i]};
    struct ibv_qp_init_attr settings = qp_settings(&host, IBV_QPT_RC);
    qps[i] = MADE(ibv_create_qp(MADE(ibv_alloc_parent_domain(host.context, &parts)), &settings));
    for (int j = 0; j < i; j++) CHECK(rings_of(qps[i]).bf.reg != rings_of(qps[j]).bf.reg);
  }
  for (int i = 0; i < DOMAINS; i++) {
    struct ibv_pd *parent = qps[i]->pd;
    OK(ibv_destroy_qp(qps[i]));
    OK(ibv_dealloc_pd(parent));
    OK(ibv_dealloc_td(threads[i]));
  }
  EQUAL(model_live_objects(), before);
}

TEST(a_lone_request_is_copied_to_each_half_of_the_blueflame_register_in_turn) {
  struct host host = open_host("mlx5_0");
  struct ibv_td *thread = MADE(ibv_alloc_td(host.context, &(struct ibv_td_init_attr){0}));
  struct ibv_parent_domain_init_attr parts = {.pd = host.pd, .td = thread};
  struct ibv_qp_init_attr settings = qp_settings(&host, IBV_QPT_RC);
  struct ibv_qp *qp = MADE(ibv_create_qp(MADE(ibv_alloc_parent_domain(host.context, &parts)), &settings));
  bring_up(qp, path_to(qp));
  struct mlx5dv_qp rings = rings_of(qp);
  EQUAL(rings.bf.size, 256);
  for (int i = 0; i < 3; i++) {
    post(qp, request(&host, &host, IBV_WR_RDMA_WRITE, 8 + i));
    char *half = (char *)rings.bf.reg + i % 2 * rings.bf.size;
    OK(memcmp(half, (char *)rings.sq.buf + i * MLX5_SEND_WQE_BB, MLX5_SEND_WQE_BB));
    EQUAL(completion(host.cq).status, IBV_WC_SUCCESS);
  }
}

TEST(a_nop_completes_in_its_turn_and_sends_nothing) {
  struct host a, b;
  connect_hosts(&a, &b, IBV_QPT_RC);
  post_receive(&b, 0, 8);
  struct mlx5dv_cq completions = {0};
  OK(mlx5dv_init_obj(&(struct mlx5dv_obj){.cq = {a.cq, &completions}}, MLX5DV_OBJ_CQ));
  struct mlx5dv_qp rings = rings_of(a.qp);
  for (int i = 0; i < 2; i++) {
    void *entry = (char *)rings.sq.buf + i * MLX5_SEND_WQE_BB;
    mlx5dv_set_ctrl_seg(entry, i, MLX5_OPCODE_NOP, 0, a.qp->qp_num, i ? MLX5_WQE_CTRL_CQ_UPDATE : 0, 1, 0, 0);
  }
  rings.dbrec[MLX5_SND_DBR] = htobe32(2);
  CHECK(stays_empty(b.cq));
  struct mlx5_cqe64 *done = completions.buf;
  EQUAL(mlx5dv_get_cqe_opcode(done), MLX5_CQE_REQ);
  EQUAL(be16toh(done->wqe_counter), 1);
  EQUAL(mlx5dv_get_cqe_opcode(done + 1), MLX5_CQE_INVALID);
}

TEST(a_request_written_into_the_ring_is_executed) {
  struct host a, b;
  connect_hosts(&a, &b, IBV_QPT_RC);
  struct mlx5dv_context device = {0};
  OK(mlx5dv_query_device(a.context, &device));
  CHECK(device.flags & MLX5DV_CONTEXT_FLAGS_CQE_V1);
  struct mlx5dv_cq completions = {0};
  OK(mlx5dv_init_obj(&(struct mlx5dv_obj){.cq = {a.cq, &completions}}, MLX5DV_OBJ_CQ));
  struct mlx5dv_qp rings = rings_of(a.qp);
  struct {
    struct mlx5_wqe_ctrl_seg control;
    struct mlx5_wqe_raddr_seg target;
    struct mlx5_wqe_data_seg data;
  } *entry = rings.sq.buf;
  strcpy(a.memory, "direct");
  mlx5dv_set_ctrl_seg(&entry->control, 0, MLX5_OPCODE_RDMA_WRITE, 0, a.qp->qp_num, MLX5_WQE_CTRL_CQ_UPDATE, 3, 0, 0);
  entry->target = (struct mlx5_wqe_raddr_seg){.raddr = htobe64((uintptr_t)b.memory), .rkey = htobe32(b.mr->rkey)};
  mlx5dv_set_data_seg(&entry->data, 7, a.mr->lkey, (uintptr_t)a.memory);
  rings.dbrec[MLX5_SND_DBR] = htobe32(1);
  memcpy(rings.bf.reg, entry, sizeof(uint64_t));
  model_progress();
  EQUAL(mlx5dv_get_cqe_opcode(completions.buf), MLX5_CQE_REQ);
  OK(strcmp(b.memory, "direct"));
}
