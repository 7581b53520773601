/* The controls of model.h. */
#include <poll.h>
#include <pthread.h>
#include <sys/wait.h>

#include "fixture.h"

static struct host a, b;

TEST(closing_a_context_frees_what_is_left) {
  connect_hosts(&a, &b, IBV_QPT_RC);
  EQUAL(model_live_objects(), 12);
  OK(ibv_close_device(b.context));
  CHECK(model_live_objects() == 6 && model_pinned_bytes() == MEMORY_BYTES);
  OK(ibv_close_device(a.context));
  CHECK(!model_live_objects() && !model_pinned_bytes());
  OK(close(a.channel->fd));
}

TEST(the_chosen_command_fails_once) {
  a = open_host("mlx5_0");
  long before = model_command_count();
  model_fail_command(2, ENOSPC);
  model_fail_destroy(2, EAGAIN);
  OK(ibv_dealloc_pd(MADE(ibv_alloc_pd(a.context))));
  REFUSED(ibv_alloc_pd(a.context), ENOSPC);
  struct ibv_pd *pd = MADE(ibv_alloc_pd(a.context));
  EQUAL(ibv_dealloc_pd(pd), EAGAIN);
  OK(ibv_dealloc_pd(pd));
  EQUAL(model_command_count() - before, 3);
  model_fail_command(1, ENOMEM);
  REFUSED(open_device("mlx5_0"), ENOMEM);
  EQUAL(model_live_objects(), 5);
}

static void *allocate_domain(void *unused) {
  MADE(ibv_alloc_pd(a.context));
  return unused;
}

TEST(delayed_commands_overlap) {
  enum { THREADS = 20 };
  a = open_host("mlx5_0");
  model_delay_commands(100000);
  pthread_t threads[THREADS];
  double start = seconds(CLOCK_MONOTONIC);
  for (int i = 0; i < THREADS; i++) OK(pthread_create(&threads[i], NULL, allocate_domain, NULL));
  for (int i = 0; i < THREADS; i++) OK(pthread_join(threads[i], NULL));
  double taken = seconds(CLOCK_MONOTONIC) - start;
  CHECK(taken >= 0.1 && taken < 0.1 * THREADS);
}

static void *wait_for_event(void *unused) {
  EQUAL(ibv_get_cq_event(a.channel, &(struct ibv_cq *){0}, &(void *){0}) ? errno : 0, EIO);
  return unused;
}

TEST(removal_wakes_waiters_and_fails_commands) {
  a = open_host("mlx5_0");
  pthread_t waiter;
  OK(pthread_create(&waiter, NULL, wait_for_event, NULL));
  b = open_host("mlx5_0");
  usleep(10000);
  model_remove_device();
  OK(pthread_join(waiter, NULL));
  struct pollfd channel = {.fd = b.channel->fd};
  CHECK(poll(&channel, 1, 0) == 1 && channel.revents & POLLERR);
  EQUAL(next_event(a.context), IBV_EVENT_DEVICE_FATAL);
  EQUAL(next_event(a.context), -1);
  REFUSED(ibv_alloc_pd(a.context), EIO);
  EQUAL(ibv_destroy_cq(a.cq), EIO);
  CHECK(model_live_objects() == 2 && !model_pinned_bytes());
  open_host("mlx5_0");
}

TEST(the_port_goes_down_and_up) {
  a = open_host("mlx5_0");
  b = open_host("mlx5_1");
  model_set_port_active(0);
  struct ibv_port_attr port;
  OK(ibv_query_port(a.context, 1, &port));
  EQUAL(port.state, IBV_PORT_DOWN);
  model_set_port_active(1);
  EQUAL(next_event(a.context), IBV_EVENT_PORT_ERR);
  EQUAL(next_event(a.context), IBV_EVENT_PORT_ACTIVE);
  EQUAL(next_event(b.context), -1);
}

TEST(benchmark_completions_move_no_data) {
  connect_hosts(&a, &b, IBV_QPT_RC);
  void *queue = MADE(model_queue(a.qp->qp_num));
  struct ibv_send_wr write = request(&a, &b, IBV_WR_RDMA_WRITE, 100);
  struct ibv_wc done[4];
  a.memory[0] = 1;
  for (int round = 0; round < 100; round++) {
    for (write.wr_id = 0; write.wr_id < 4; write.wr_id++) {
      write.send_flags = write.wr_id % 2 ? IBV_SEND_SIGNALED : IBV_SEND_INLINE;
      post(a.qp, write);
    }
    model_complete_sends(queue);
    EQUAL(ibv_poll_cq(a.cq, 4, done), 2);
    CHECK(done[0].wr_id == 1 && done[1].wr_id == 3 && done[1].opcode == IBV_WC_RDMA_WRITE && !b.memory[0]);
    post_receive(&a, round, 64);
    model_complete_receives(queue, 4, 60);
    EQUAL(ibv_poll_cq(a.cq, 4, done), 1);
    CHECK((int)done->wr_id == round && done->byte_len == 60 && !done->status);
  }
}

TEST(a_child_process_leaves_the_model_alone) {
  a = open_host("mlx5_0");
  int fd = a.context->cmd_fd;
  pid_t child = vfork();
  if (!child) _exit(close(fd));
  EQUAL(waitpid(child, NULL, 0), child);
  MADE(ibv_alloc_pd(a.context));
}
