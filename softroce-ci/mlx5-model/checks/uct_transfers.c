/*
 * Moves data in each way that a transport of UCX offers, and compares every byte, which ucx_perftest does not.
 * Usage: uct_transfers DEVICE TRANSPORT
 */
#include <sys/param.h>

#include "../model.h"
#include "uct_pair.h"

/* A round has a request for each slot. The longest pass an MTU. Together they wrap every ring, and the send counter. */
enum { ROUNDS = 130, SLOTS = 64, SLOT_BYTES = 4200, BYTES = SLOTS * SLOT_BYTES, MESSAGE_ID = 1 };

static struct uct_pair pair;
static struct uct_memory source, target;
static char expected[BYTES];
static int messages_received;

struct transfer {
  char *from, *to;
  size_t length;
};

static void require(int condition, const char *operation, const char *complaint) {
  if (condition) return;
  fprintf(stderr, "%s: %s\n", operation, complaint);
  exit(1);
}

/* The model is paused and is stepped here, so a request that does not end in a few steps never will. */
static void step(const char *operation, int *steps) {
  require(++*steps < 1000, operation, "it makes no progress");
  model_progress();
  while (uct_worker_progress(pair.worker)) continue;
}

/* After a request that is not signalled, rc_mlx5 flushes with a NOP. */
static void flush(const char *operation) {
  int steps = 0;
  while (uct_ep_flush(pair.ends[0], 0, NULL) != UCS_OK) step(operation, &steps);
}

static size_t pack(void *destination, void *argument) {
  const struct transfer *transfer = argument;
  memcpy(destination, transfer->from, transfer->length);
  return transfer->length;
}

static void unpack(void *destination, const void *data, size_t length) { memcpy(destination, data, length); }

/* Messages arrive in order, one for each slot. */
static ucs_status_t receive(void *unused, void *data, size_t length, unsigned flags) {
  (void)unused, (void)flags;
  memcpy(target.bytes + messages_received++ % SLOTS * SLOT_BYTES, data, MIN(length, (size_t)SLOT_BYTES));
  return UCS_OK;
}

static uct_iov_t vector(char *bytes, size_t length, const struct uct_memory *memory) {
  return (uct_iov_t){.buffer = bytes, .length = length, .memh = memory->handle, .count = 1};
}

/* Each returns an error of UCX, which is negative, or anything else. */

static ssize_t put_short(struct transfer t) {
  return uct_ep_put_short(pair.ends[0], t.from, t.length, (uintptr_t)t.to, target.remote_key);
}

static ssize_t put_bcopy(struct transfer t) {
  return uct_ep_put_bcopy(pair.ends[0], pack, &t, (uintptr_t)t.to, target.remote_key);
}

static ssize_t put_zcopy(struct transfer t) {
  size_t half = t.length / 2;
  uct_iov_t parts[] = {vector(t.from, half, &source), vector(t.from + half, t.length - half, &source)};
  return uct_ep_put_zcopy(pair.ends[0], parts, 2, (uintptr_t)t.to, target.remote_key, NULL);
}

static ssize_t get_bcopy(struct transfer t) {
  return uct_ep_get_bcopy(pair.ends[0], unpack, t.to, t.length, (uintptr_t)t.from, source.remote_key, NULL);
}

static ssize_t get_zcopy(struct transfer t) {
  uct_iov_t whole = vector(t.to, t.length, &target);
  return uct_ep_get_zcopy(pair.ends[0], &whole, 1, (uintptr_t)t.from, source.remote_key, NULL);
}

static ssize_t am_short(struct transfer t) {
  uint64_t header;
  memcpy(&header, t.from, sizeof header);
  return uct_ep_am_short(pair.ends[0], MESSAGE_ID, header, t.from + sizeof header, t.length - sizeof header);
}

static ssize_t am_bcopy(struct transfer t) { return uct_ep_am_bcopy(pair.ends[0], MESSAGE_ID, pack, &t, 0); }

static ssize_t am_zcopy(struct transfer t) {
  size_t header = MIN(t.length / 2, pair.attributes.cap.am.max_hdr);
  uct_iov_t rest = vector(t.from + header, t.length - header, &source);
  return uct_ep_am_zcopy(pair.ends[0], MESSAGE_ID, t.from, header, &rest, 1, 0, NULL);
}

#define CHECK_TRANSFERS(operation, least, most) check_transfers(#operation, operation, least, most)

static void check_transfers(const char *name, ssize_t (*start)(struct transfer), size_t least, size_t most) {
  size_t choices = MIN(most, (size_t)SLOT_BYTES) - least + 1;
  for (int round = 0; round < ROUNDS; round++) {
    for (size_t slot = 0; slot < BYTES; slot += SLOT_BYTES) {
      /* Half are so short that their data may arrive in a CQE. */
      size_t length = least + random() % (random() % 2 ? choices : MIN(choices, 70));
      struct transfer transfer = {source.bytes + random() % (BYTES - length), target.bytes + slot, length};
      memcpy(expected + slot, transfer.from, length);
      ssize_t result;
      for (int steps = 0; (result = start(transfer)) == UCS_ERR_NO_RESOURCE;) step(name, &steps);
      if (result < 0) require_ucx_ok(result, name);
    }
    flush(name);
    require(!memcmp(target.bytes, expected, BYTES), name, "the data differs");
  }
}

static void ignore_completion(uct_completion_t *completion) { (void)completion; }

/* Only those that need no DEVX: of 64 bits, and without masks. */
static void check_atomics(void) {
  uint64_t *word = (uint64_t *)target.bytes, at = (uintptr_t)word;
  for (int round = 0; round < ROUNDS; round++) {
    uint64_t first = *word, addend = (uint64_t)random() << 31 | 1, swapped = random(), fetched[3] = {0};
    uint64_t sum = first + 2 * addend;
    uct_completion_t done = {.func = ignore_completion, .count = 3};
    uct_ep_h end = pair.ends[0];
    UCX(uct_ep_atomic64_post(end, UCT_ATOMIC_OP_ADD, addend, at, target.remote_key));
    uct_ep_atomic64_fetch(end, UCT_ATOMIC_OP_ADD, addend, &fetched[0], at, target.remote_key, &done);
    uct_ep_atomic_cswap64(end, ~sum, 0, at, target.remote_key, &fetched[1], &done);
    uct_ep_atomic_cswap64(end, sum, swapped, at, target.remote_key, &fetched[2], &done);
    flush("atomics");
    require(!done.count && done.status == UCS_OK, "atomics", "they did not all complete");
    require(fetched[0] == first + addend && fetched[1] == sum && fetched[2] == sum, "atomics", "a result differs");
    require(*word == swapped, "atomics", "the word differs");
  }
}

int main(int argc, char **argv) {
  require(argc == 3, "usage", "uct_transfers DEVICE TRANSPORT");
  model_set_paused(1);
  pair = open_pair(argv[1], argv[2]);
  source = register_memory(&pair, BYTES);
  target = register_memory(&pair, BYTES);
  for (int i = 0; i < BYTES; i++) source.bytes[i] = random();
  UCX(uct_iface_set_am_handler(pair.interface, MESSAGE_ID, receive, NULL, 0));

  const uct_iface_attr_t *limits = &pair.attributes;
  CHECK_TRANSFERS(put_short, 0, limits->cap.put.max_short);
  CHECK_TRANSFERS(put_bcopy, 0, limits->cap.put.max_bcopy);
  CHECK_TRANSFERS(put_zcopy, 2, limits->cap.put.max_zcopy);
  CHECK_TRANSFERS(get_bcopy, 1, limits->cap.get.max_bcopy);
  CHECK_TRANSFERS(get_zcopy, limits->cap.get.min_zcopy, limits->cap.get.max_zcopy);
  CHECK_TRANSFERS(am_short, sizeof(uint64_t), limits->cap.am.max_short);
  CHECK_TRANSFERS(am_bcopy, 0, limits->cap.am.max_bcopy);
  CHECK_TRANSFERS(am_zcopy, 1, limits->cap.am.max_zcopy);
  check_atomics();
}
