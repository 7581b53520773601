/* How the C programs of scripts/bench time their work. Contender.java says what they read and print. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define NEED(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

/* One way to do a cycle of the work. Its name has no spaces. A list of them ends with one that has no name. */
struct variant {
  const char *name;
  void (*run)(void);
};

/* The mean nanoseconds of a cycle. */
struct timing {
  double timed, model;
};

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

/* Calls both by turns for so long. Only `run` counts as timed. */
static struct timing run_cycles(void (*complete)(void), void (*run)(void), double nanoseconds) {
  double timed = 0, model = 0, first = now();
  int cycles = 0;
  do {
    double start = now();
    complete();
    double ready = now();
    run();
    timed += now() - ready;
    model += ready - start;
    cycles++;
  } while (now() - first < nanoseconds);
  return (struct timing){timed / cycles, model / cycles};
}

/* Each has many short tries, and its best counts, so that other work on the machine does not sway the choice. */
static const struct variant *fastest(void (*complete)(void), const struct variant *variants) {
  enum { TRIES = 40, TRY_NANOSECONDS = 300000 };
  const struct variant *best = NULL;
  double least = 0;
  for (int i = 0; i < TRIES; i++) {
    for (const struct variant *variant = variants; variant->name; variant++) {
      double timed = run_cycles(complete, variant->run, TRY_NANOSECONDS).timed;
      if (!best || timed < least) best = variant, least = timed;
    }
  }
  return best;
}

/* Times the fastest variant for each turn that it is given. A cycle has so many messages. */
static void take_turns(void (*complete)(void), const struct variant *variants, int messages) {
  const struct variant *variant = fastest(complete, variants);
  setlinebuf(stdout);
  printf("%d\n", getpid());
  for (int milliseconds; scanf("%d", &milliseconds) == 1;) {
    /* These cycles do not count, since other processes have had the caches since the last turn. */
    run_cycles(complete, variant->run, milliseconds * 1e6 / 4);
    struct timing timing = run_cycles(complete, variant->run, milliseconds * 1e6);
    printf("%.3f %.3f 0 %s\n", timing.timed / messages, timing.model / messages, variant->name);
  }
}
