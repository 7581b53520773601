/* Two connected endpoints of UCT, which is UCX's transport layer, on one interface. scripts/bench uses them too. */
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uct/api/uct.h>

#define UCX(call) require_ucx_ok(call, #call)

static inline void require_ucx_ok(ucs_status_t status, const char *call) {
  if (status == UCS_OK) return;
  fprintf(stderr, "%s: %s\n", call, ucs_status_string(status));
  exit(1);
}

struct uct_pair {
  uct_component_h component;
  uct_md_h domain;
  uct_worker_h worker;
  uct_iface_h interface;
  uct_iface_attr_t attributes;
  uct_ep_h ends[2];
  uct_ep_addr_t *addresses[2];
};

struct uct_memory {
  char *bytes;
  uct_mem_h handle;
  uct_rkey_t remote_key;
};

static void open_domain(struct uct_pair *pair, const char *device) {
  uct_component_h *components;
  unsigned count;
  UCX(uct_query_components(&components, &count));
  for (unsigned i = 0; i < count; i++) {
    uct_component_attr_t attributes = {.field_mask = UCT_COMPONENT_ATTR_FIELD_NAME};
    UCX(uct_component_query(components[i], &attributes));
    if (!strcmp(attributes.name, "ib")) pair->component = components[i];
  }
  uct_release_component_list(components);
  if (!pair->component) require_ucx_ok(UCS_ERR_NO_ELEM, "UCX's module for InfiniBand");
  uct_md_config_t *config;
  UCX(uct_md_config_read(pair->component, NULL, NULL, &config));
  UCX(uct_md_open(pair->component, device, config, &pair->domain));
  uct_config_release(config);
}

static void open_interface(struct uct_pair *pair, const char *device, const char *transport) {
  ucs_async_context_t *async;
  UCX(ucs_async_context_create(UCS_ASYNC_MODE_THREAD_SPINLOCK, &async));
  UCX(uct_worker_create(async, UCS_THREAD_MODE_SINGLE, &pair->worker));
  char port[32];
  snprintf(port, sizeof port, "%s:1", device);
  uct_iface_params_t parameters = {.field_mask = UCT_IFACE_PARAM_FIELD_OPEN_MODE | UCT_IFACE_PARAM_FIELD_DEVICE,
                                   .open_mode = UCT_IFACE_OPEN_MODE_DEVICE,
                                   .mode.device = {.tl_name = transport, .dev_name = port}};
  uct_iface_config_t *config;
  UCX(uct_md_iface_config_read(pair->domain, transport, NULL, NULL, &config));
  UCX(uct_iface_open(pair->domain, pair->worker, &parameters, config, &pair->interface));
  uct_config_release(config);
  UCX(uct_iface_query(pair->interface, &pair->attributes));
  uct_iface_progress_enable(pair->interface, UCT_PROGRESS_SEND | UCT_PROGRESS_RECV);
}

/* It reads UCX's environment variables, and lasts until the process ends. */
static struct uct_pair open_pair(const char *device, const char *transport) {
  struct uct_pair pair = {0};
  open_domain(&pair, device);
  open_interface(&pair, device, transport);
  for (int i = 0; i < 2; i++) {
    uct_ep_params_t parameters = {.field_mask = UCT_EP_PARAM_FIELD_IFACE, .iface = pair.interface};
    UCX(uct_ep_create(&parameters, &pair.ends[i]));
    UCX(uct_ep_get_address(pair.ends[i], pair.addresses[i] = calloc(1, pair.attributes.ep_addr_len)));
  }
  uct_device_addr_t *port = calloc(1, pair.attributes.device_addr_len);
  UCX(uct_iface_get_device_address(pair.interface, port));
  for (int i = 0; i < 2; i++) UCX(uct_ep_connect_to_ep(pair.ends[i], port, pair.addresses[!i]));
  free(port);
  return pair;
}

static struct uct_memory register_memory(const struct uct_pair *pair, size_t length) {
  struct uct_memory memory = {.bytes = calloc(1, length)};
  UCX(uct_md_mem_reg(pair->domain, memory.bytes, length, UCT_MD_MEM_ACCESS_ALL, &memory.handle));
  uct_md_attr_t attributes;
  UCX(uct_md_query(pair->domain, &attributes));
  void *packed = calloc(1, attributes.rkey_packed_size);
  uct_rkey_bundle_t key;
  UCX(uct_md_mkey_pack(pair->domain, memory.handle, packed));
  UCX(uct_rkey_unpack(pair->component, packed, &key));
  free(packed);
  memory.remote_key = key.rkey;
  return memory;
}
