/* RC and UC traffic, and how it fails. */
#include "fixture.h"

static struct host a, b;

static enum ibv_wc_status outcome(struct ibv_send_wr request) {
  post(a.qp, request);
  return completion(a.cq).status;
}

static void reconnect_a(struct ibv_qp_attr path) {
  OK(move(a.qp, path, IBV_QPS_RESET, 0));
  bring_up(a.qp, path);
}

TEST(sends_of_every_size_cross_the_end_of_the_ring) {
  connect_hosts(&a, &b, IBV_QPT_RC);
  for (uint32_t round = 0; round < 70000; round++) {
    uint32_t length = round % 200, first = length / 3;
    for (uint32_t i = 0; i < 400; i++) a.memory[i] = round + i;
    struct ibv_sge gather[] = {*part(&a, 0, first), *part(&a, 200, length - first)};
    post_receive(&b, 0, 200);
    OK(outcome((struct ibv_send_wr){.opcode = IBV_WR_SEND_WITH_IMM,
                                    .imm_data = round,
                                    .sg_list = gather,
                                    .num_sge = 2,
                                    .send_flags = IBV_SEND_SIGNALED | (round % 3 ? IBV_SEND_INLINE : 0)}));
    struct ibv_wc done = completion(b.cq);
    CHECK(!done.status && done.byte_len == length && done.imm_data == round && done.qp_num == b.qp->qp_num);
    CHECK(!memcmp(b.memory, a.memory, first) && !memcmp(b.memory + first, a.memory + 200, length - first));
  }
}

TEST(a_small_receive_reaches_its_buffer_only_when_polled) {
  connect_hosts(&a, &b, IBV_QPT_RC);
  strcpy(a.memory, "small");
  post_receive(&b, 0, 64);
  OK(outcome(request(&a, &b, IBV_WR_SEND, 32)));
  EQUAL(b.memory[0], 0);
  OK(completion(b.cq).status);
  OK(strcmp(b.memory, "small"));
}

TEST(writes_reads_and_atomics_move_the_right_bytes) {
  connect_hosts(&a, &b, IBV_QPT_RC);
  uint64_t *local = (uint64_t *)a.memory, *remote = (uint64_t *)b.memory;
  local[0] = 40, local[999] = 7;
  post_receive(&b, 0, 0);
  OK(outcome(request(&a, &b, IBV_WR_RDMA_WRITE_WITH_IMM, 8000)));
  struct ibv_wc done = completion(b.cq);
  CHECK(done.opcode == IBV_WC_RECV_RDMA_WITH_IMM && done.byte_len == 8000 && remote[999] == 7);
  struct ibv_send_wr add = request(&a, &b, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
  add.wr.atomic.compare_add = 2;
  OK(outcome(add));
  CHECK(*local == 40 && *remote == 42);
  struct ibv_send_wr swap = request(&a, &b, IBV_WR_ATOMIC_CMP_AND_SWP, 8);
  swap.wr.atomic.compare_add = 42, swap.wr.atomic.swap = 9;
  OK(outcome(swap));
  CHECK(*local == 42 && *remote == 9);
  OK(outcome(request(&a, &b, IBV_WR_RDMA_READ, 8)));
  EQUAL(*local, 9);
  OK(outcome((struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE, .send_flags = IBV_SEND_SIGNALED}));
}

TEST(builders_work_on_infiniband_and_small_reads_come_in_the_cqe) {
  a = open_host("mlx5_1");
  struct ibv_qp_init_attr_ex settings = {.send_cq = a.cq,
                                         .recv_cq = a.cq,
                                         .cap = {DEPTH, 0, 1, 0, 64},
                                         .qp_type = IBV_QPT_RC,
                                         .sq_sig_all = 1,
                                         .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
                                         .pd = a.pd,
                                         .send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_READ};
  a.qp = MADE(ibv_create_qp_ex(a.context, &settings));
  bring_up(a.qp, path_to(a.qp));
  struct ibv_qp_ex *builder = ibv_qp_to_qp_ex(a.qp);
  ibv_wr_start(builder);
  ibv_wr_rdma_write(builder, a.mr->rkey, (uintptr_t)a.memory + 100);
  ibv_wr_set_inline_data(builder, "hello", 6);
  ibv_wr_rdma_read(builder, a.mr->rkey, (uintptr_t)a.memory + 100);
  ibv_wr_set_sge(builder, a.mr->lkey, (uintptr_t)a.memory, 6);
  OK(ibv_wr_complete(builder));
  OK(completion(a.cq).status);
  EQUAL(a.memory[0], 0);
  OK(completion(a.cq).status);
  OK(strcmp(a.memory, "hello"));
}

TEST(a_failure_flushes_everything_even_unsignalled_and_later_requests) {
  connect_hosts(&a, &b, IBV_QPT_RC);
  struct ibv_send_wr bad = request(&a, &b, IBV_WR_RDMA_WRITE, 8), good = request(&a, &b, IBV_WR_RDMA_WRITE, 8);
  bad.sg_list->lkey ^= 1;
  bad.send_flags = good.send_flags = 0;
  bad.next = &good;
  post_receive(&a, 5, 8);
  EQUAL(outcome(bad), IBV_WC_LOC_PROT_ERR);
  EQUAL(completion(a.cq).status, IBV_WC_WR_FLUSH_ERR);
  EQUAL(completion(a.cq).wr_id, 5);
  EQUAL(outcome(good), IBV_WC_WR_FLUSH_ERR);
  post_receive(&a, 6, 8);
  EQUAL(completion(a.cq).wr_id, 6);
  CHECK(stays_empty(a.cq));
  EQUAL(move(a.qp, path_to(b.qp), IBV_QPS_RTS, 0), EINVAL);
  CHECK(state_of(a.qp) == IBV_QPS_ERR && state_of(b.qp) == IBV_QPS_RTS);
}

TEST(a_wrong_remote_key_range_right_or_domain_changes_nothing) {
  for (int fault = 0; fault < 5; fault++) {
    connect_hosts(&a, &b, IBV_QPT_RC);
    memset(a.memory, 1, MEMORY_BYTES);
    struct ibv_send_wr write = request(&a, &b, IBV_WR_RDMA_WRITE, MEMORY_BYTES);
    if (fault == 0) write.wr.rdma.rkey ^= 1;
    if (fault == 1) write.wr.rdma.remote_addr++;
    if (fault == 2) write.wr.rdma.rkey = MADE(ibv_reg_mr(b.pd, b.memory, MEMORY_BYTES, IBV_ACCESS_LOCAL_WRITE))->rkey;
    if (fault == 3)
      write.wr.rdma.rkey = MADE(ibv_reg_mr(a.pd, b.memory, MEMORY_BYTES, IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS))->rkey;
    if (fault == 4) OK(ibv_dereg_mr(b.mr));
    EQUAL(outcome(write), IBV_WC_REM_ACCESS_ERR);
    EQUAL(next_event(b.context), IBV_EVENT_QP_ACCESS_ERR);
    CHECK(state_of(b.qp) == IBV_QPS_ERR && !memchr(b.memory, 1, MEMORY_BYTES));
  }
}

TEST(a_misaligned_or_disabled_operation_is_an_invalid_request) {
  connect_hosts(&a, &b, IBV_QPT_RC);
  struct ibv_send_wr add = request(&a, &b, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
  add.wr.atomic.remote_addr += 4;
  EQUAL(outcome(add), IBV_WC_REM_INV_REQ_ERR);
  EQUAL(next_event(b.context), IBV_EVENT_QP_REQ_ERR);
  connect_hosts(&a, &b, IBV_QPT_RC);
  OK(move(b.qp, (struct ibv_qp_attr){0}, IBV_QPS_RTS, IBV_QP_ACCESS_FLAGS));
  EQUAL(outcome(request(&a, &b, IBV_WR_RDMA_READ, 8)), IBV_WC_REM_INV_REQ_ERR);
}

TEST(a_bad_receive_fails_both_ends) {
  connect_hosts(&a, &b, IBV_QPT_RC);
  post_receive(&b, 0, 99);
  EQUAL(outcome(request(&a, &b, IBV_WR_SEND, 100)), IBV_WC_REM_INV_REQ_ERR);
  EQUAL(completion(b.cq).status, IBV_WC_LOC_LEN_ERR);
  connect_hosts(&a, &b, IBV_QPT_RC);
  post_receive(&b, MEMORY_BYTES - 1, 100);
  EQUAL(outcome(request(&a, &b, IBV_WR_SEND, 100)), IBV_WC_REM_OP_ERR);
  EQUAL(completion(b.cq).status, IBV_WC_LOC_PROT_ERR);
}

TEST(a_missing_receive_is_retried_as_often_as_asked) {
  connect_hosts(&a, &b, IBV_QPT_RC);
  struct ibv_qp_attr path = path_to(b.qp);
  path.rnr_retry = 2;
  reconnect_a(path);
  EQUAL(outcome(request(&a, &b, IBV_WR_SEND, 8)), IBV_WC_RNR_RETRY_EXC_ERR);
  reconnect_a(path_to(b.qp));
  post(a.qp, request(&a, &b, IBV_WR_SEND, 8));
  model_progress();
  usleep(20000);
  CHECK(stays_empty(a.cq));
  post_receive(&b, 0, 8);
  OK(completion(a.cq).status);
}

TEST(an_unreachable_peer_exhausts_the_retries) {
  for (int fault = 0; fault < 6; fault++) {
    connect_hosts(&a, &b, IBV_QPT_RC);
    struct ibv_qp_attr path = path_to(b.qp);
    if (fault == 0) path.sq_psn = 5;
    if (fault == 1) path.ah_attr.grh.dgid.raw[15]++;
    if (fault == 2) path.ah_attr.grh.sgid_index--;
    if (fault == 3) OK(move(b.qp, path, IBV_QPS_RESET, 0));
    if (fault == 4) OK(ibv_destroy_qp(b.qp));
    if (fault == 5) model_set_port_active(0);
    reconnect_a(path);
    EQUAL(outcome(request(&a, &b, IBV_WR_RDMA_WRITE, 8)), IBV_WC_RETRY_EXC_ERR);
  }
}

TEST(uc_drops_silently_and_cannot_read) {
  connect_hosts(&a, &b, IBV_QPT_UC);
  OK(outcome(request(&a, &b, IBV_WR_SEND, 8)));
  post_receive(&b, 0, 100);
  OK(outcome(request(&a, &b, IBV_WR_SEND, 9)));
  EQUAL(completion(b.cq).byte_len, 9);
  EQUAL(outcome(request(&a, &b, IBV_WR_RDMA_READ, 8)), IBV_WC_LOC_QP_OP_ERR);
  EQUAL(state_of(a.qp), IBV_QPS_SQE);
}

TEST(a_shared_receive_queue_reports_its_limit_and_the_last_request) {
  connect_hosts(&a, &b, IBV_QPT_RC);
  struct ibv_qp_init_attr settings = qp_settings(&b, IBV_QPT_RC);
  settings.srq = MADE(ibv_create_srq(b.pd, &(struct ibv_srq_init_attr){.attr = {4, 2, 0}}));
  b.qp = MADE(ibv_create_qp(b.pd, &settings));
  bring_up(b.qp, path_to(a.qp));
  reconnect_a(path_to(b.qp));
  OK(ibv_modify_srq(settings.srq, &(struct ibv_srq_attr){.srq_limit = 2}, IBV_SRQ_LIMIT));
  for (int i = 0; i < 3; i++) post_receive(&b, i * 100, 100);
  for (int i = 0; i < 50; i++) {
    a.memory[0] = i;
    OK(outcome(request(&a, &b, IBV_WR_SEND, 100)));
    EQUAL(completion(b.cq).wr_id, i * 100);
    EQUAL(b.memory[i * 100], i);
    EQUAL(next_event(b.context), i == 48 ? IBV_EVENT_SRQ_LIMIT_REACHED : -1);
    if (i < 47) post_receive(&b, (i + 3) * 100, 100);
  }
  post_receive(&b, 0, 100);
  OK(move(b.qp, path_to(a.qp), IBV_QPS_ERR, 0));
  EQUAL(next_event(b.context), IBV_EVENT_QP_LAST_WQE_REACHED);
  CHECK(stays_empty(b.cq));
}

TEST(a_window_grants_its_range_until_it_is_invalidated) {
  enum { BY_OWNER, BY_PEER, OUT_OF_RANGE, BOUND_TWICE };
  for (int ending = BY_OWNER; ending <= BOUND_TWICE; ending++) {
    connect_hosts(&a, &b, IBV_QPT_RC);
    struct ibv_mw *window = MADE(ibv_alloc_mw(b.pd, IBV_MW_TYPE_2));
    uint32_t key = ibv_inc_rkey(window->rkey);
    struct ibv_send_wr bind = {.opcode = IBV_WR_BIND_MW,
                               .send_flags = IBV_SEND_SIGNALED,
                               .bind_mw = {window, key, {b.mr, (uintptr_t)b.memory, 64, IBV_ACCESS_REMOTE_WRITE}}};
    post(b.qp, bind);
    OK(completion(b.cq).status);
    struct ibv_send_wr write = request(&a, &b, IBV_WR_RDMA_WRITE, 64), send = request(&a, &b, IBV_WR_SEND_WITH_INV, 8);
    write.wr.rdma.rkey = send.invalidate_rkey = key;
    a.memory[63] = 1;
    OK(outcome(write));
    EQUAL(b.memory[63], 1);
    if (ending == BY_OWNER) {
      post(b.qp,
           (struct ibv_send_wr){.opcode = IBV_WR_LOCAL_INV, .send_flags = IBV_SEND_SIGNALED, .invalidate_rkey = key});
      OK(completion(b.cq).status);
    } else if (ending == BY_PEER) {
      post_receive(&b, 100, 8);
      OK(outcome(send));
      EQUAL(completion(b.cq).invalidated_rkey, key);
    } else if (ending == OUT_OF_RANGE) {
      write.wr.rdma.remote_addr++;
    } else {
      post(b.qp, bind);
      EQUAL(completion(b.cq).status, IBV_WC_MW_BIND_ERR);
      continue;
    }
    EQUAL(outcome(write), IBV_WC_REM_ACCESS_ERR);
  }
}

/* Posts an unsignalled write of 100 bytes, and then a write of one byte behind those. */
static void write_data_then_flag(unsigned send_flags) {
  memset(a.memory, 7, 100);
  struct ibv_send_wr data = request(&a, &b, IBV_WR_RDMA_WRITE, 100);
  data.send_flags = 0;
  post(a.qp, data);
  struct ibv_send_wr flag = request(&a, &b, IBV_WR_RDMA_WRITE, 1);
  flag.wr.rdma.remote_addr += 100;
  flag.send_flags = send_flags;
  post(a.qp, flag);
  model_progress();
  CHECK(b.memory[100] == 7 && !b.memory[0] && model_held_writes() == 1);
}

TEST(a_held_write_lands_after_a_later_one_and_before_a_read) {
  connect_hosts(&a, &b, IBV_QPT_RC);
  model_hold_writes(2, false);
  write_data_then_flag(0);
  memset(a.memory, 0, 100);
  OK(outcome(request(&a, &b, IBV_WR_RDMA_READ, 100)));
  CHECK(a.memory[99] == 7 && b.memory[0] == 7 && !model_held_writes());
}

TEST(no_completion_passes_a_stalled_write) {
  connect_hosts(&a, &b, IBV_QPT_RC);
  model_hold_writes(2, true);
  write_data_then_flag(IBV_SEND_SIGNALED);
  CHECK(stays_empty(a.cq));
  model_hold_writes(0, false);
  OK(completion(a.cq).status);
  EQUAL(b.memory[0], 7);
}

TEST(a_held_write_needs_its_key_when_it_lands) {
  connect_hosts(&a, &b, IBV_QPT_RC);
  model_hold_writes(2, true);
  write_data_then_flag(0);
  post(a.qp, request(&a, &b, IBV_WR_RDMA_READ, 0));
  CHECK(stays_empty(a.cq));
  OK(ibv_dereg_mr(b.mr));
  model_hold_writes(0, false);
  EQUAL(completion(a.cq).status, IBV_WC_REM_ACCESS_ERR);
  CHECK(!b.memory[0] && !model_held_writes());
}
