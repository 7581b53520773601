/* The two cards, each with one port. `write-sysfs` describes the same ones. */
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
  MAX_TABLE_SIZE = 2048,
  MAX_GROUP_MEMBERS = 240,
  COMPLETION_VECTORS = 8,
};

enum { THE_PORT = 1 };

struct gid {
  uint8_t bytes[16];
  enum ibv_gid_type type;
};

struct device {
  const char *node;
  uint64_t guid;
  bool ethernet, port_active;
  enum ibv_mtu active_mtu;
  uint16_t lid;
  uint8_t mac[6];
  const struct gid *gids;
  uint32_t gid_count, gid_table_length, pkey_table_length;
};

extern struct device ethernet_device, infiniband_device;

/* The device whose node has this path, or NULL. Needs no lock. */
struct device *device_with_node(const char *path);

static inline uint32_t mtu_bytes(enum ibv_mtu mtu) { return 128u << mtu; }

/* Empties the context, as the kernel does on hot-unplug. */
void context_remove(struct context *context);
