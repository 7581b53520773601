#include "address.h"

#include "command.h"

bool gid_is_ipv4(const uint8_t gid[16]) { return !memcmp(gid, (const uint8_t[12]){[10] = 0xff, 0xff}, 12); }

bool gid_is_multicast(const uint8_t gid[16]) { return gid_is_ipv4(gid) ? gid[12] >> 4 == 0xe : gid[0] == 0xff; }

const struct gid *address_source(const struct device *device, const address *to) {
  return device_gid(device, to->sgid_index);
}

int address_check(const struct device *device, const address *to) {
  enum { SLOWEST_RATE = 2, LAST_RATE = 24 };
  if (to->port_num != THE_PORT) return refuse(EINVAL, "the address names port %u", to->port_num);
  if (to->static_rate && (to->static_rate < SLOWEST_RATE || to->static_rate > LAST_RATE)) {
    return refuse(EINVAL, "%u is no static rate", to->static_rate);
  }
  if (!to->is_global) return device->grh_required ? refuse(EINVAL, "an address on this port needs a GRH") : 0;
  if (to->sgid_index >= device->gid_table_length) return refuse(EINVAL, "there is no GID index %u", to->sgid_index);
  const struct gid *source = address_source(device, to);
  if (!source) return refuse(ENODATA, "GID index %u is empty", to->sgid_index);
  if (!device->ethernet || gid_is_multicast(to->dgid)) return 0;
  bool mac_is_in_gid = source->type == IBV_GID_TYPE_ROCE_V1 && to->dgid[0] == 0xfe && to->dgid[1] == 0x80;
  if (!mac_is_in_gid && gid_is_ipv4(source->bytes) != gid_is_ipv4(to->dgid)) {
    return refuse(EINVAL, "one GID is IPv4 and the other IPv6");
  }
  return 0;
}

bool address_is_local(const struct device *device, const address *to) {
  if (!device->port_active || (!device->ethernet && to->dlid >> device->lmc != device->lid >> device->lmc))
    return false;
  if (!to->is_global) return !device->grh_required;
  if (!address_source(device, to)) return false;
  for (uint32_t i = 0; i < device->gid_table_length; i++) {
    if (!memcmp(device->gids[i].bytes, to->dgid, sizeof to->dgid) && device_gid(device, i)) return true;
  }
  return false;
}

/* libmlx5 asks only on RoCE, for the MAC address. It copies the whole address into each request. */
int create_address_handle(struct command *command) {
  const struct ib_uverbs_create_ah *request = command->request;
  struct mlx5_ib_create_ah_resp *driver_reply = command->driver_reply;
  struct object *domain = object_find(command->context, PROTECTION_DOMAIN, request->pd_handle);
  if (!domain) return EINVAL;
  address to = {.sgid_index = request->attr.grh.sgid_index,
                .static_rate = request->attr.static_rate,
                .is_global = request->attr.is_global,
                .port_num = request->attr.port_num};
  memcpy(to.dgid, request->attr.grh.dgid, sizeof to.dgid);
  int error = address_check(command->device, &to);
  if (error) return error;
  struct object *handle = object_create(ADDRESS_HANDLE, command->context, sizeof *handle, NULL);
  object_use(handle, domain);
  ((struct ib_uverbs_create_ah_resp *)command->reply)->ah_handle = handle->number;
  driver_reply->response_length = sizeof *driver_reply;
  memcpy(driver_reply->dmac, command->device->mac, sizeof driver_reply->dmac);
  return 0;
}

int destroy_address_handle(struct command *command) {
  const struct ib_uverbs_destroy_ah *request = command->request;
  return destroy_by_handle(command, ADDRESS_HANDLE, request->ah_handle, NULL);
}
