/* Traffic between two processes. The first is the test's own, and the second is forked from it. */
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "ethernet.h"

static int line;
static pid_t child;

/* True in the second process. */
static bool split(void) {
  int ends[2];
  OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  child = fork();
  line = ends[!child];
  close(ends[!!child]);
  return !child;
}

static void swap(void *bytes, size_t size) {
  EQUAL(write(line, bytes, size), size);
  EQUAL(recv(line, bytes, size, MSG_WAITALL), size);
}

static void meet(void) { swap(&(char){0}, 1); }

static void join(void) {
  meet();
  if (!child) exit(0);
  int status;
  EQUAL(waitpid(child, &status, 0), child);
  OK(status);
}

/* Returns as much of the other's host as `request` needs. */
static struct host connect_across(struct host *own, enum ibv_qp_type type, uint8_t rnr_retry) {
  *own = open_host("mlx5_0");
  struct {
    struct ibv_qp qp;
    struct ibv_mr mr;
  } *other = malloc(sizeof *other);
  other->qp = *make_qp(own, type);
  other->mr = *own->mr;
  swap(other, sizeof *other);
  CHECK(other->qp.qp_num != own->qp->qp_num);
  other->qp.context = own->context;
  struct ibv_qp_attr path = path_to(&other->qp);
  path.rnr_retry = rnr_retry;
  bring_up(own->qp, path);
  meet();
  return (struct host){.qp = &other->qp, .mr = &other->mr, .memory = other->mr.addr};
}

static enum ibv_wc_status run(const struct host *host, struct ibv_send_wr request) {
  post(host->qp, request);
  return completion(host->cq).status;
}

TEST(every_rc_operation_crosses_processes) {
  bool second = split();
  struct host own, other = connect_across(&own, IBV_QPT_RC, 7);
  uint64_t *words = (uint64_t *)own.memory;
  if (second) {
    post_receive(&own, 1000, 100);
    struct ibv_wc done = completion(own.cq);
    EQUAL(done.byte_len, 8);
    EQUAL(done.imm_data, 77);
    EQUAL(words[0], 12);
    EQUAL(words[MEMORY_BYTES / 8 - 1], 9);
    EQUAL(words[1000 / 8], 7);
  } else {
    words[0] = 7, words[MEMORY_BYTES / 8 - 1] = 9;
    OK(run(&own, request(&own, &other, IBV_WR_RDMA_WRITE, MEMORY_BYTES)));
    memset(words, 0, MEMORY_BYTES);
    OK(run(&own, request(&own, &other, IBV_WR_RDMA_READ, MEMORY_BYTES)));
    EQUAL(words[0] * words[MEMORY_BYTES / 8 - 1], 63);
    words[0] = 0;
    struct ibv_send_wr add = request(&own, &other, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
    add.wr.atomic.compare_add = 5;
    OK(run(&own, add));
    EQUAL(words[0], 7);
    struct ibv_send_wr send = request(&own, &other, IBV_WR_SEND_WITH_IMM, 8);
    send.imm_data = 77;
    OK(run(&own, send));
  }
  join();
}

TEST(a_message_larger_than_the_sockets_buffer_arrives_whole) {
  enum { BYTES = 40 << 20 };
  bool second = split();
  struct host own, other = connect_across(&own, IBV_QPT_RC, 7);
  uint32_t *words = (void *)(own.memory = calloc(1, BYTES));
  own.mr = MADE(ibv_reg_mr(own.pd, words, BYTES, IBV_ACCESS_LOCAL_WRITE));
  if (second) {
    post_receive(&own, 0, BYTES);
    meet();
    meet();
    EQUAL(completion(own.cq).byte_len, BYTES - 1);
    for (uint32_t i = 0; i < BYTES / 4 - 1; i++) EQUAL(words[i], i);
  } else {
    for (uint32_t i = 0; i < BYTES / 4; i++) words[i] = i;
    meet();
    post(own.qp, request(&own, &other, IBV_WR_SEND, BYTES - 1));
    struct ibv_wc done;
    for (model_progress(); !ibv_poll_cq(own.cq, 1, &done);) usleep(1000);
    OK(done.status);
    meet();
  }
  join();
}

TEST(a_bad_key_fails_both_processes) {
  bool second = split();
  struct host own, other = connect_across(&own, IBV_QPT_RC, 7);
  other.mr->rkey++;
  if (!second) EQUAL(run(&own, request(&own, &other, IBV_WR_RDMA_WRITE, 8)), IBV_WC_REM_ACCESS_ERR);
  meet();
  EQUAL(state_of(own.qp), IBV_QPS_ERR);
  EQUAL(next_event(own.context), second ? IBV_EVENT_QP_ACCESS_ERR : -1);
  join();
}

TEST(a_process_without_receives_exhausts_the_retries) {
  bool second = split();
  struct host own, other = connect_across(&own, IBV_QPT_RC, 2);
  if (!second) EQUAL(run(&own, request(&own, &other, IBV_WR_SEND, 8)), IBV_WC_RNR_RETRY_EXC_ERR);
  join();
}

TEST(a_request_to_a_process_that_dies_times_out) {
  bool second = split();
  struct host own, other = connect_across(&own, IBV_QPT_RC, 7);
  if (second) raise(SIGSTOP);
  EQUAL(waitpid(child, NULL, WUNTRACED), child);
  post(own.qp, request(&own, &other, IBV_WR_RDMA_WRITE, 8));
  CHECK(stays_empty(own.cq));
  OK(kill(child, SIGKILL));
  EQUAL(completion(own.cq).status, IBV_WC_RETRY_EXC_ERR);
}

TEST(uc_and_ud_cross_processes) {
  bool second = split();
  for (enum ibv_qp_type type = IBV_QPT_UC; type <= IBV_QPT_UD; type++) {
    struct host own, other = connect_across(&own, type, 0);
    post_receive(&own, 1000, 200);
    meet();
    strcpy(own.memory, second ? "second" : "first");
    struct ibv_send_wr send = request(&own, &other, IBV_WR_SEND, 100);
    struct ibv_ah_attr address = own_address(own.context, IPV4_ROCE_V2);
    send.send_flags = 0;
    send.wr.ud.ah = MADE(ibv_create_ah(own.pd, &address));
    send.wr.ud.remote_qpn = other.qp->qp_num;
    send.wr.ud.remote_qkey = QKEY;
    post(own.qp, send);
    EQUAL(completion(own.cq).src_qp, other.qp->qp_num);
    OK(strcmp(own.memory + (type == IBV_QPT_UD ? 1040 : 1000), second ? "first" : "second"));
  }
  join();
}

TEST(a_sent_frame_reaches_the_flows_of_another_process) {
  bool second = split();
  struct host own = open_host("mlx5_0");
  bring_up(make_qp(&own, IBV_QPT_RAW_PACKET), (struct ibv_qp_attr){.port_num = 1});
  uint32_t length =
      build_frame((uint8_t *)own.memory, (struct packet){.source = "192.0.2.7", .destination = "192.0.2.1"});
  if (second) {
    post_receive(&own, 1000, BUFFER_BYTES);
    MADE(FLOW(own.qp, 0));
  }
  meet();
  if (second) {
    EQUAL(completion(own.cq).byte_len, length);
    OK(memcmp(own.memory, own.memory + 1000, length));
  } else {
    OK(run(&own, request(&own, &own, IBV_WR_SEND, length)));
  }
  join();
}

TEST(processes_of_different_hosts_do_not_meet) {
  bool second = split();
  if (second) setenv("MLX5_MODEL_HOST", "0", 1);
  struct host own = open_host("mlx5_0");
  uint32_t number = make_qp(&own, IBV_QPT_RC)->qp_num;
  swap(&number, sizeof number);
  EQUAL(number, own.qp->qp_num);
  join();
}

TEST(a_forked_child_starts_afresh) {
  struct host parent = open_host("mlx5_0");
  if (split()) {
    EQUAL(model_live_objects(), 0);
    struct host a, b;
    connect_hosts(&a, &b, IBV_QPT_RC);
    model_set_paused(0);
    post(a.qp, request(&a, &b, IBV_WR_RDMA_WRITE, 8));
    while (!ibv_poll_cq(a.cq, 1, &(struct ibv_wc){0})) usleep(1000);
  }
  join();
  MADE(ibv_alloc_pd(parent.context));
}

TEST(what_is_posted_leaves_before_its_queue_pair_is_destroyed) {
  struct host a, b;
  connect_hosts(&a, &b, IBV_QPT_RC);
  model_set_paused(0);
  usleep(100000);
  a.memory[0] = 1;
  post(a.qp, request(&a, &b, IBV_WR_RDMA_WRITE, 1));
  OK(ibv_destroy_qp(a.qp));
  EQUAL(b.memory[0], 1);
}
