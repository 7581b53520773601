/* The card's free-running clock, and the pages through which libmlx5 reads it. */
#pragma once
#include <stdint.h>

enum { CLOCK_KILOHERTZ = 156250 };
enum clock_page { CLOCK_COUNTER_PAGE, CLOCK_CONVERSION_PAGE, CLOCK_PAGE_COUNT };

/* The pages exist while any context is open. Returns 0 or an errno. */
int clock_start(void);
void clock_stop(void);
void *clock_map(enum clock_page page);

/* Brings the counter page up to date, and returns its value. */
uint64_t clock_tick(void);

/* The time of day in the real-time format: seconds in the upper half, and nanoseconds in the lower. */
uint64_t clock_real_time(void);

/* The value of the last tick. */
extern uint64_t clock_cycles;

/* The host's monotonic time. Needs no lock. */
uint64_t now_nanoseconds(void);
