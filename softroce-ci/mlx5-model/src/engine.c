/*
 * Nothing tells the model of a doorbell, so it has to look. It sleeps between looks instead of yielding: a thread that
 * wakes preempts an application thread that is spinning on a CQ, while one that yields loses a whole time slice.
 */
#include "engine.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/prctl.h>
#include <time.h>

#include "clock.h"
#include "efa.h"
#include "fork.h"
#include "queue.h"
#include "settings.h"

/* In nanoseconds. */
enum { SHORTEST_SLEEP = 10000, LONG_SLEEP = 200000, LONGEST_SLEEP = 10000000 };

/* A sleep is this fraction of the time since the last work, so it adds little to a wait that was long anyway. */
enum { IDLE_TIME_PER_SLEEP = 8 };

/* And at least this multiple of a look that found nothing, so that many idle queues cannot use up a core. */
enum { SLEEP_PER_IDLE_PASS = 4 };

static sem_t wakeup;
static bool started, in_long_sleep;
static uint64_t last_work;

AFTER_FORK(forget_thread) { started = in_long_sleep = false; }

static void fault_users_of_overrun_cqs(enum kind kind) {
  FOR_EACH (struct queue, queue, kind) {
    bool affected = (queue->receive_cq && queue->receive_cq->overrun) || (queue->send_cq && queue->send_cq->overrun);
    if (affected && queue->state != IBV_QPS_RESET && queue->state != IBV_QPS_ERR) queue_fault(queue);
  }
}

bool engine_pass(void) {
  bool found = efa_pass();
  clock_tick();
  /* Before the queues, so that an event is never held and released in one pass, however slow. */
  if (object_count(COMPLETION_CHANNEL)) {
    FOR_EACH (struct completion_queue, cq, COMPLETION_QUEUE) cq_check_period(cq);
  }
  FOR_EACH (struct queue, queue, QUEUE_PAIR) found |= queue_progress(queue);
  FOR_EACH (struct queue, queue, WORK_QUEUE) found |= queue_progress(queue);
  if (object_count(COMPLETION_CHANNEL)) {
    FOR_EACH (struct completion_queue, cq, COMPLETION_QUEUE) found |= cq_check_arming(cq);
  }
  while (cq_take_overruns()) {
    fault_users_of_overrun_cqs(QUEUE_PAIR);
    fault_users_of_overrun_cqs(WORK_QUEUE);
  }
  return found;
}

/* Returns when to look again: 0 for at once, UINT64_MAX for when woken. */
static uint64_t take_turn(void) {
  in_long_sleep = true;
  if (settings.paused || !object_count(CONTEXT)) return UINT64_MAX;
  uint64_t start = now_nanoseconds();
  bool found = engine_pass();
  uint64_t end = now_nanoseconds();
  if (found) last_work = end;
  uint64_t sleep = MAX((end - last_work) / IDLE_TIME_PER_SLEEP, found ? 0 : (end - start) * SLEEP_PER_IDLE_PASS);
  sleep = MIN(MAX(sleep, (uint64_t)SHORTEST_SLEEP), (uint64_t)LONGEST_SLEEP);
  in_long_sleep = sleep > LONG_SLEEP && end - last_work > LONG_SLEEP * IDLE_TIME_PER_SLEEP;
  /* The lock is not fair, so going straight on could starve a command. */
  return found && !lock_is_wanted() ? 0 : end + sleep;
}

static void *watch_doorbells(void *unused) {
  prctl(PR_SET_TIMERSLACK, 1);
  for (;;) {
    lock();
    uint64_t next = take_turn();
    unlock();
    if (next == UINT64_MAX) {
      sem_wait(&wakeup);
    } else if (next) {
      sem_clockwait(&wakeup, CLOCK_MONOTONIC, &(struct timespec){next / 1000000000, next % 1000000000});
    }
  }
  return unused;
}

void engine_wake(void) {
  last_work = now_nanoseconds();
  if (in_long_sleep) sem_post(&wakeup);
  in_long_sleep = false;
}

int start_thread(const char *name, void *(*body)(void *)) {
  /* Signals are for the application's threads. A fault here stays unblocked so that a JVM can report it. */
  sigset_t blocked, before;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  pthread_t thread;
  int error = pthread_create(&thread, NULL, body, NULL);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (error) return error;
  pthread_setname_np(thread, name);
  pthread_detach(thread);
  return 0;
}

int engine_start(void) {
  engine_wake();
  if (started) return 0;
  sem_init(&wakeup, 0, 0);
  int error = start_thread("mlx5-model", watch_doorbells);
  started = !error;
  return error;
}
