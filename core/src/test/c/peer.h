/* What the tests' C peers share. */
#pragma once
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NEED(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

static struct ibv_pd *open_domain(const char *name) {
  struct ibv_device **device = ibv_get_device_list(NULL);
  NEED(device);
  while (*device && strcmp(ibv_get_device_name(*device), name)) device++;
  NEED(*device);
  struct ibv_context *context = ibv_open_device(*device);
  NEED(context);
  struct ibv_pd *pd = ibv_alloc_pd(context);
  NEED(pd);
  return pd;
}

static struct ibv_ah_attr path_to_self(struct ibv_pd *pd, int gid_index) {
  struct ibv_ah_attr path = {.is_global = 1, .port_num = 1, .grh = {.sgid_index = gid_index, .hop_limit = 1}};
  NEED(!ibv_query_gid(pd->context, 1, gid_index, &path.grh.dgid));
  return path;
}

static void await_success(struct ibv_cq *cq) {
  struct ibv_wc done;
  while (!ibv_poll_cq(cq, 1, &done)) continue;
  NEED(done.status == IBV_WC_SUCCESS);
}
