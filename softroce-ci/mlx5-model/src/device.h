/* The three cards, each with one port. `write-sysfs` describes the same ones. */
#pragma once
#include "object.h"

enum limit {
  MAX_QUEUE_PAIRS = 1 << 17,
  MAX_QUEUE_DEPTH = 1 << 15,
  MAX_CQ_ENTRIES = 1 << 22,
  MAX_CQ_PERIOD = 4095,
  MAX_SEND_WQE_BYTES = 1024,
  MAX_RECEIVE_WQE_BYTES = 512,
  MAX_READ_DEPTH = 16,
  MAX_MESSAGE_BYTES = 1 << 30,
  MAX_FRAME_BYTES = 9022,
  MAX_TSO_BYTES = 1 << 18,
  MIN_RATE_LIMIT = 1, /* in kbit/s */
  MAX_RATE_LIMIT = 100000000,
  MAX_TABLE_SIZE = 2048,
  MAX_GROUP_MEMBERS = 240,
  COMPLETION_VECTORS = 8,
  ACK_DELAY = 16, /* as the exponent of a timeout */
};

enum { THE_PORT = 1 };
enum { PHYSICAL_DISABLED = 3, PHYSICAL_LINK_UP = 5 };

/* The options of enhanced connection establishment that the card has: a version, and a bit for each feature. */
enum { ECE_VERSION = 1 << 28, ECE_OPTIONS = ECE_VERSION | 0x7 };

struct gid {
  uint8_t bytes[16];
  enum ibv_gid_type type;
  char interface[16];
  uint32_t interface_index;
};

struct device {
  const char *node;
  uint64_t guid;
  bool ethernet, port_active, grh_required;
  enum ibv_mtu active_mtu;
  uint16_t lid;
  uint8_t lmc, mac[6];
  struct gid gids[16]; /* an empty entry is all zeros */
  uint32_t gid_table_length, pkey_table_length;
  uint32_t out_of_buffer; /* packets that found a ready queue without a receive; the card keeps 32 bits */
};

extern struct device ethernet_device, infiniband_device, efa_device;

/* The card of the fabric that `run` has chosen. The connection manager serves it, and the controls act on it. */
struct device *main_device(void);

/* The device whose node has this path, or NULL. Needs no lock. */
struct device *device_with_node(const char *path);

static inline struct device *device_with_index(int index) { return index ? &infiniband_device : &ethernet_device; }

static inline int device_index(const struct device *device) { return device == &infiniband_device; }

/* Gives the mlx5 cards the addresses and the MTU that they started with. */
void devices_restore(void);

/* NULL for an entry that is empty or beyond the table. */
static inline const struct gid *device_gid(const struct device *device, uint32_t index) {
  bool used = index < device->gid_table_length && memcmp(device->gids[index].bytes, (const uint8_t[16]){0}, 16);
  return used ? &device->gids[index] : NULL;
}

enum { OMNI_PATH_MTU_10240 = 7 };

static inline uint32_t mtu_bytes(unsigned code) { return code == OMNI_PATH_MTU_10240 ? 10240 : 128u << code; }

/* Empties the context, as the kernel does on hot-unplug. */
void context_remove(struct context *context);
