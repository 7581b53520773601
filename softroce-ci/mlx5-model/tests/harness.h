/* Each test runs in a process of its own, and so on a fresh model. */
#pragma once
#include <errno.h>
#include <stdint.h>

void register_test(const char *name, void (*body)(void));
void check_equal(long long actual, long long expected, const char *text, const char *file, int line);

#define TEST(name)                                                                               \
  static void name(void);                                                                        \
  __attribute__((constructor)) static void register_##name(void) { register_test(#name, name); } \
  static void name(void)

#define EQUAL(actual, expected) check_equal((long long)(actual), (long long)(expected), #actual, __FILE__, __LINE__)
#define CHECK(condition) EQUAL(!!(condition), 1)
#define OK(call) EQUAL(call, 0)

/* For calls that return a pointer. */
#define MADE(call)                                                            \
  ({                                                                          \
    __auto_type made = (call);                                                \
    check_equal(made ? 0 : errno ? errno : -1, 0, #call, __FILE__, __LINE__); \
    made;                                                                     \
  })
#define REFUSED(call, error) check_equal((call) ? 0 : errno, error, #call, __FILE__, __LINE__)
