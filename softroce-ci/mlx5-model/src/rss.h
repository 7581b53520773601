/* Indirection tables, RSS queue pairs and the Toeplitz hash. */
#pragma once
#include "frame.h"
#include "queue.h"

enum {
  HASH_IPV4 = IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_DST_IPV4,
  HASH_IPV6 = IBV_RX_HASH_SRC_IPV6 | IBV_RX_HASH_DST_IPV6,
  HASH_TCP = IBV_RX_HASH_SRC_PORT_TCP | IBV_RX_HASH_DST_PORT_TCP,
  HASH_UDP = IBV_RX_HASH_SRC_PORT_UDP | IBV_RX_HASH_DST_PORT_UDP,
};

/* The work queue that an RSS queue pair picks for this frame. */
struct queue *rss_choose(const struct object *rss_queue_pair, const struct frame *frame);
