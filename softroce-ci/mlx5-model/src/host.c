/* The controls of model.h that make the model another host or another adapter. */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <stdio.h>

#include "device.h"
#include "events.h"
#include "settings.h"

static void announce(const struct device *device, enum ibv_event_type type) {
  FOR_EACH (struct context, context, CONTEXT) {
    if (context->device == device && !context->removed) raise_port_event(context, THE_PORT, type);
  }
}

void model_set_quirks(unsigned quirks) { settings.quirks = quirks; }

void model_set_vendor(uint32_t vendor_id, uint32_t part_id) {
  LOCKED(settings.vendor_id = vendor_id; settings.part_id = part_id);
}

void model_clamp_sends(uint32_t gather_entries, uint32_t inline_bytes) {
  LOCKED(settings.gather_limit = gather_entries; settings.inline_limit = inline_bytes);
}

int model_set_gid(uint32_t index, const char *address, const char *interface, uint32_t interface_index) {
  struct gid gid = {0};
  if (index >= ethernet_device.gid_table_length) return EINVAL;
  if (address) {
    gid = (struct gid){.bytes = {[10] = 0xff, 0xff},
                       .type = index % 2 ? IBV_GID_TYPE_ROCE_V2 : IBV_GID_TYPE_ROCE_V1,
                       .interface_index = interface_index};
    if (!inet_pton(AF_INET, address, gid.bytes + 12) && !inet_pton(AF_INET6, address, gid.bytes)) return EINVAL;
    snprintf(gid.interface, sizeof gid.interface, "%s", interface);
  }
  LOCKED(ethernet_device.gids[index] = gid; announce(&ethernet_device, IBV_EVENT_GID_CHANGE));
  return 0;
}

void model_clear_gids(void) {
  lock();
  memset(ethernet_device.gids, 0, sizeof ethernet_device.gids);
  announce(&ethernet_device, IBV_EVENT_GID_CHANGE);
  unlock();
}

void model_set_active_mtu(int device, int code) { LOCKED(device_with_index(device)->active_mtu = code); }

void model_set_infiniband_port(uint16_t lid, int lmc, int grh_required) {
  lock();
  infiniband_device.lmc = lmc & 7;
  infiniband_device.lid = lid >> infiniband_device.lmc << infiniband_device.lmc;
  infiniband_device.grh_required = grh_required;
  announce(&infiniband_device, IBV_EVENT_LID_CHANGE);
  unlock();
}

void model_restore_host(void) {
  model_set_quirks(0);
  model_set_vendor(MELLANOX, CONNECTX_5);
  model_clamp_sends(UINT32_MAX, UINT32_MAX);
  model_hold_writes(0, false);
  LOCKED(devices_restore());
}

/*
 * libibverbs sets errno for every failure of the kernel's, so a failure without one must start in the provider. libmlx5
 * takes each ring from this function, which returns its error instead of setting errno.
 */
EXPORTED int posix_memalign(void **memory, size_t alignment, size_t size) {
  static int (*_Atomic next)(void **, size_t, size_t);
  Dl_info caller;
  if (has_quirk(MODEL_FAILS_WITHOUT_ERRNO) && dladdr(__builtin_return_address(0), &caller) &&
      strstr(caller.dli_fname, "libmlx5")) {
    return ENOMEM;
  }
  if (!next) next = dlsym(RTLD_NEXT, "posix_memalign");
  return next(memory, alignment, size);
}
