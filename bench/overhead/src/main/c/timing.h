/* How the C programs of scripts/bench time a cycle of work. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define NEED(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

static int ascending(const void *a, const void *b) { return (*(float *)a > *(float *)b) - (*(float *)a < *(float *)b); }

/* Nanoseconds a message. */
struct timing {
  double timed, model;
};

/* Runs both by turns for so long. Only `run` counts as timed. */
static struct timing measure(void (*complete)(void), void (*run)(void), int messages, double nanoseconds, bool median) {
  enum { MOST_CYCLES = 1 << 20 };
  static float times[MOST_CYCLES];
  double timed = 0, model = 0;
  int cycles = 0;
  for (; timed + model < nanoseconds && cycles < MOST_CYCLES; cycles++) {
    double start = now();
    complete();
    double ready = now();
    run();
    timed += times[cycles] = now() - ready;
    model += ready - start;
  }
  qsort(times, cycles, sizeof *times, ascending);
  return (struct timing){(median ? times[cycles / 2] : timed / cycles) / messages, model / cycles / messages};
}
