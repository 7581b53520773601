/* Where a connected queue pair or a datagram is sent. */
#pragma once
#include <rdma/ib_user_verbs.h>

#include "device.h"

typedef struct ib_uverbs_qp_dest address;

/* The kernel's checks on an address. Returns 0 or an errno. */
int address_check(const struct device *device, const address *to);

/* NULL for an empty entry of the GID table. */
const struct gid *address_source(const struct device *device, const address *to);

/* Whether a packet sent there comes back to this port. There is nothing else on the network. */
bool address_is_local(const struct device *device, const address *to);

/* The path bits choose one of the port's LIDs. */
static inline uint16_t address_source_lid(const struct device *device, const address *to) {
  return device->lid | (to->src_path_bits & ((1 << device->lmc) - 1));
}

bool gid_is_ipv4(const uint8_t gid[16]);
bool gid_is_multicast(const uint8_t gid[16]);
