/* The device thread, which watches doorbell records. */
#pragma once
#include <stdbool.h>

/* Starts the thread if there is none yet. Returns 0 or an errno. */
int engine_start(void);

/* Says that work is likely soon, which ends a long sleep. */
void engine_wake(void);

/* One look at every doorbell record. Returns whether anything was new. */
bool engine_pass(void);

/* Starts a thread of the model that never ends. Returns 0 or an errno. */
int start_thread(const char *name, void *(*body)(void *));
