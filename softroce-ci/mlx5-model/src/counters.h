/* Flow counters: the packets and bytes that matched the rules to which they are attached. */
#pragma once
#include <rdma/mlx5-abi.h>

#include "object.h"

enum { COUNTED_PACKETS, COUNTED_BYTES, COUNTED_KINDS };

struct counters {
  struct object object;
  uint64_t values[COUNTED_KINDS]; /* never reset, not even when the last rule goes */

  /* Which value is added to which word of a reading. The first rule brings them, and they go with the last. */
  struct mlx5_ib_flow_counters_desc *points;
  uint32_t point_count;
};

/* Takes the points from the driver's part of a new rule. Returns 0 or an errno. */
int counters_attach(struct counters *counters, const struct mlx5_ib_create_flow *driver_request);
