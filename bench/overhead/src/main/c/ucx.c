/*
 * The work of write-1 and write-16 on rc_mlx5 of UCT, which is UCX's transport layer, on the model.
 * Usage: ucx WORKLOAD
 *
 * UCT has no batches: it signals every zcopy put, and rings the doorbell for each. So write-16 takes 16 completions and
 * then makes 16 puts, where the baseline takes one and rings once. No put has a callback, which is the fastest way, so
 * the program learns how many puts have completed but gets no id.
 */
#include <stdint.h>

#include "checks/uct_pair.h"
#include "model.h"
#include "timing.h"

enum { MESSAGES = 1024, SIZE = 64, BATCH = 16 };

/* UCX either copies each request into the BlueFlame register, which is its default, or writes only its first word. */
static struct sender {
  struct uct_pair pair;
  struct uct_memory memory;
  void *queue;
} blueflame, doorbell;

static int batch;

static void put(const struct sender *sender, int first) {
  uct_ep_h end = sender->pair.ends[0];
  uct_iov_t part = {.length = SIZE, .memh = sender->memory.handle, .count = 1};
  for (int i = first; i < first + batch; i++) {
    part.buffer = sender->memory.bytes + i * SIZE;
    NEED(uct_ep_put_zcopy(end, &part, 1, (uintptr_t)part.buffer, sender->memory.remote_key, NULL) == UCS_INPROGRESS);
  }
}

/* Each call for progress takes one completion. Going through the worker instead of the interface is no faster. */
static void cycle(const struct sender *sender) {
  for (int first = 0; first < MESSAGES; first += batch) {
    for (int i = 0; i < batch; i++) NEED(uct_iface_progress(sender->pair.interface) == 1);
    put(sender, first);
  }
}

static void run_blueflame(void) { cycle(&blueflame); }
static void run_doorbell(void) { cycle(&doorbell); }

static const struct variant variants[] = {{"put_zcopy+bf_post", run_blueflame}, {"put_zcopy+db", run_doorbell}, {0}};

static void complete(void) {
  model_complete_sends(blueflame.queue);
  model_complete_sends(doorbell.queue);
}

static void set_up(struct sender *sender, const char *mmio_mode) {
  /* The smallest rings that hold MESSAGES puts. UCX makes the send ring four times as long, and keeps a few entries. */
  setenv("UCX_RC_MLX5_TX_QUEUE_LEN", "512", 1);
  setenv("UCX_RC_MLX5_TX_CQ_LEN", "2047", 1);
  setenv("UCX_RC_MLX5_MMIO_MODE", mmio_mode, 1);
  sender->pair = open_pair("mlx5_0", "rc_mlx5");
  sender->memory = register_memory(&sender->pair, MESSAGES * SIZE);
  /* An endpoint's address starts with its queue pair's number, in three bytes with the lowest first. */
  const uint8_t *address = (const uint8_t *)sender->pair.addresses[0];
  NEED(sender->queue = model_queue(address[0] | address[1] << 8 | address[2] << 16));
  for (int first = 0; first < MESSAGES; first += batch) put(sender, first);
}

int main(int argc, char **argv) {
  NEED(argc == 2);
  NEED(batch = !strcmp(argv[1], "write-1") ? 1 : !strcmp(argv[1], "write-16") ? BATCH : 0);
  model_set_paused(1);
  set_up(&blueflame, "bf_post");
  set_up(&doorbell, "db");
  take_turns(complete, variants, MESSAGES);
}
