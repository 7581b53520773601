/* SRD spreads packets over many paths, so nothing keeps its order. A seed decides how the model mixes things up. */
#include "efa.h"
#include "settings.h"

static uint64_t state;
static bool seeded;

void model_set_seed(uint64_t seed) { LOCKED(state = seed; seeded = true); }

static bool reorders(void) {
  if (!seeded) {
    const char *given = getenv("MLX5_MODEL_SEED");
    state = given ? strtoull(given, NULL, 10) : 1;
    seeded = true;
  }
  return state;
}

/* Marsaglia's xorshift, which never leaves 0 and never reaches it. */
static uint32_t random_below(size_t bound) {
  state ^= state << 13;
  state ^= state >> 7;
  state ^= state << 17;
  return (state >> 16) % bound;
}

void efa_shuffle(void *items, size_t count, size_t item_size) {
  char held[item_size];
  for (; count > 1 && reorders(); count--) {
    char *last = (char *)items + (count - 1) * item_size, *chosen = (char *)items + random_below(count) * item_size;
    memcpy(held, chosen, item_size);
    memmove(chosen, last, item_size);
    memcpy(last, held, item_size);
  }
}

/* model_progress must leave nothing undone. */
bool efa_holds_back(void) { return !settings.paused && reorders() && !random_below(4); }
