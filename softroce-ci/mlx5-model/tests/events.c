/* Completion queues, their events, and the device thread. */
#include <fcntl.h>
#include <pthread.h>
#include <time.h>

#include "fixture.h"

static struct host a, b;

static void send_one(unsigned flags) {
  post_receive(&b, 0, 8);
  struct ibv_send_wr send = request(&a, &b, IBV_WR_SEND, 8);
  send.send_flags |= flags;
  post(a.qp, send);
  OK(completion(a.cq).status);
}

static int take_event(struct host *host) {
  struct ibv_cq *cq;
  if (ibv_get_cq_event(host->channel, &cq, &(void *){0})) return errno;
  CHECK(cq == host->cq);
  ibv_ack_cq_events(cq, 1);
  return 0;
}

TEST(each_arming_gives_one_event) {
  connect_hosts(&a, &b, IBV_QPT_RC);
  fcntl(b.channel->fd, F_SETFL, O_NONBLOCK);
  for (int round = 0; round < 10; round++) {
    bool solicited_only = round % 2;
    OK(ibv_req_notify_cq(b.cq, solicited_only));
    model_progress();
    EQUAL(take_event(&b), EAGAIN);
    send_one(0);
    EQUAL(readable(b.channel->fd), !solicited_only);
    send_one(IBV_SEND_SOLICITED);
    OK(take_event(&b));
    CHECK(!readable(b.channel->fd));
    EQUAL(ibv_poll_cq(b.cq, 4, (struct ibv_wc[4]){0}), 2);
  }
}

TEST(destroying_withdraws_unread_events) {
  connect_hosts(&a, &b, IBV_QPT_RC);
  OK(ibv_req_notify_cq(b.cq, 0));
  send_one(0);
  OK(model_fail_queue(b.qp->qp_num));
  CHECK(readable(b.channel->fd) && readable(b.context->async_fd));
  OK(ibv_destroy_qp(b.qp));
  OK(ibv_destroy_cq(b.cq));
  CHECK(!readable(b.channel->fd) && !readable(b.context->async_fd));
}

static int open_descriptors(void) {
  int count = 0;
  for (int fd = 0; fd < 1024; fd++) count += fcntl(fd, F_GETFD) >= 0;
  return count;
}

TEST(a_channel_takes_one_descriptor) {
  a = open_host("mlx5_0");
  int before = open_descriptors();
  struct ibv_comp_channel *channel = MADE(ibv_create_comp_channel(a.context));
  EQUAL(open_descriptors(), before + 1);
  OK(ibv_destroy_comp_channel(channel));
  EQUAL(open_descriptors(), before);
}

TEST(an_overrun_fails_the_cq_and_its_queues) {
  connect_hosts(&a, &b, IBV_QPT_RC);
  OK(ibv_resize_cq(b.cq, 3));
  for (int i = 0; i < 3; i++) send_one(0);
  EQUAL(next_event(b.context), -1);
  send_one(0);
  EQUAL(next_event(b.context), IBV_EVENT_CQ_ERR);
  EQUAL(next_event(b.context), IBV_EVENT_QP_FATAL);
}

TEST(resizing_keeps_the_entries_in_order) {
  connect_hosts(&a, &b, IBV_QPT_RC);
  OK(move(b.qp, path_to(a.qp), IBV_QPS_ERR, 0));
  for (int round = 0; round < 20; round++) {
    for (int i = 0; i < 7; i++) post_receive(&b, i, 8);
    model_progress();
    EQUAL(ibv_resize_cq(b.cq, 3), EINVAL);
    OK(ibv_resize_cq(b.cq, 100));
    OK(ibv_resize_cq(b.cq, 7));
    for (int i = 0; i < 7; i++) EQUAL(completion(b.cq).wr_id, i);
    CHECK(stays_empty(b.cq));
  }
}

static uint64_t device_clock(void) {
  struct ibv_values_ex values = {.comp_mask = IBV_VALUES_MASK_RAW_CLOCK};
  OK(ibv_query_rt_values_ex(a.context, &values));
  return values.raw_clock.tv_nsec;
}

TEST(timestamps_agree_with_both_clocks) {
  a = open_host("mlx5_0");
  struct ibv_cq_init_attr_ex settings = {
      .cqe = 8, .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK};
  struct ibv_cq_ex *cq = MADE(ibv_create_cq_ex(a.context, &settings));
  a.cq = ibv_cq_ex_to_cq(cq);
  make_qp(&a, IBV_QPT_RC);
  bring_up(a.qp, path_to(a.qp));
  model_set_paused(0);
  uint64_t before = device_clock();
  while (device_clock() == before) usleep(1000);
  double earliest = seconds(CLOCK_REALTIME) - 0.01;
  post(a.qp, request(&a, &a, IBV_WR_RDMA_WRITE, 8));
  while (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){0})) continue;
  CHECK(before < ibv_wc_read_completion_ts(cq) && ibv_wc_read_completion_ts(cq) <= device_clock());
  double stamp = ibv_wc_read_completion_wallclock_ns(cq) / 1e9;
  CHECK(earliest < stamp && stamp < seconds(CLOCK_REALTIME) + 0.01);
}

TEST(real_time_stamps_are_seconds_and_nanoseconds) {
  model_set_quirks(MODEL_REAL_TIME_CLOCK);
  a = open_host("mlx5_0");
  struct ibv_cq_init_attr_ex settings = {.cqe = 8, .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK};
  struct ibv_cq_ex *cq = MADE(ibv_create_cq_ex(a.context, &settings));
  struct ibv_qp_init_attr mixed = qp_settings(&a, IBV_QPT_RC);
  a.cq = mixed.recv_cq = ibv_cq_ex_to_cq(cq);
  REFUSED(ibv_create_qp(a.pd, &mixed), EOPNOTSUPP);
  make_qp(&a, IBV_QPT_RC);
  bring_up(a.qp, path_to(a.qp));
  double earliest = seconds(CLOCK_REALTIME) - 0.01;
  post(a.qp, request(&a, &a, IBV_WR_RDMA_WRITE, 8));
  model_progress();
  OK(ibv_start_poll(cq, &(struct ibv_poll_cq_attr){0}));
  uint64_t halves = ibv_wc_read_completion_wallclock_ns(cq);
  double stamp = (halves >> 32) + (uint32_t)halves / 1e9;
  CHECK(earliest < stamp && stamp < seconds(CLOCK_REALTIME) + 0.01);
}

static void *answer_by_events(void *argument) {
  struct host *host = argument;
  struct ibv_send_wr send = request(host, host, IBV_WR_SEND, 8);
  for (int received = 0; received < 2000;) {
    struct ibv_wc done;
    OK(ibv_req_notify_cq(host->cq, 0));
    int count = ibv_poll_cq(host->cq, 1, &done);
    if (!count) OK(take_event(host));
    if (!count || done.opcode != IBV_WC_RECV) continue;
    OK(done.status);
    received++;
    post_receive(host, 0, 8);
    post(host->qp, send);
  }
  return NULL;
}

TEST(no_wakeup_is_lost_between_threads) {
  connect_hosts(&a, &b, IBV_QPT_RC);
  model_set_paused(0);
  post_receive(&a, 0, 8);
  post_receive(&b, 0, 8);
  post(a.qp, request(&a, &b, IBV_WR_SEND, 8));
  pthread_t thread;
  OK(pthread_create(&thread, NULL, answer_by_events, &b));
  answer_by_events(&a);
  OK(pthread_join(thread, NULL));
}
