#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../model.h"

enum { MAX_TESTS = 256, SECONDS_PER_TEST = 30 };

static struct {
  const char *name;
  void (*body)(void);
} tests[MAX_TESTS];
static int test_count;

void register_test(const char *name, void (*body)(void)) {
  tests[test_count].name = name;
  tests[test_count++].body = body;
}

void check_equal(long long actual, long long expected, const char *text, const char *file, int line) {
  if (actual == expected) return;
  printf("%s:%d: %s gave %lld, not %lld (last refusal: %s)\n", file, line, text, actual, expected,
         model_last_refusal());
  exit(1);
}

static int passes(void (*body)(void)) {
  fflush(stdout);
  pid_t child = fork();
  if (!child) {
    /* libmlx5 would dump every failed completion. */
    setenv("MLX5_DEBUG_FILE", "/dev/null", 0);
    alarm(SECONDS_PER_TEST);
    body();
    exit(0);
  }
  int status;
  if (child < 0 || waitpid(child, &status, 0) < 0) return 0;
  if (WIFSIGNALED(status)) puts(strsignal(WTERMSIG(status)));
  return status == 0;
}

int main(int count, char **arguments) {
  int passed = 0, failed = 0;
  for (int i = 0; i < test_count; i++) {
    if (count > 1 && !strstr(tests[i].name, arguments[1])) continue;
    if (passes(tests[i].body)) {
      passed++;
    } else {
      failed++;
      printf("FAILED %s\n", tests[i].name);
    }
  }
  printf("%d passed, %d failed, 0 skipped\n", passed, failed);
  return failed || !passed;
}
