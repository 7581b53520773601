/* Work queues, flow rules and frames for the tests of steering. */
#pragma once
#include "fixture.h"

enum { BUFFER_BYTES = 256 };

struct packet {
  const char *source, *destination;
  uint16_t source_port, destination_port, vlan;
  bool tcp, ip_options;
};

/* Returns the length. The checksums are zero. */
uint32_t build_frame(uint8_t *frame, struct packet packet);
void inject(struct packet packet);

struct ibv_wq *make_wq(struct host *host, uint32_t flags);
int move_wq(struct ibv_wq *wq, enum ibv_wq_state state);
void post_to_wq(const struct host *host, struct ibv_wq *wq, uint64_t id);

/* These return NULL with errno if refused. */
struct ibv_rwq_ind_table *try_table(struct ibv_wq **entries, uint32_t log_size);
struct ibv_qp *try_rss_qp(const struct host *host, struct ibv_rwq_ind_table *table, uint64_t fields,
                          uint8_t key_length);

/* The specifications end with NULL. */
struct ibv_flow *try_flow(struct ibv_qp *qp, struct ibv_flow_attr attributes, ...);
#define FLOW(qp, rank, ...) try_flow(qp, (struct ibv_flow_attr){.priority = rank}, ##__VA_ARGS__, NULL)
#define SPEC(layout, kind, ...)      \
  (&(struct ibv_flow_spec_##layout){ \
      .type = IBV_FLOW_SPEC_##kind, .size = sizeof(struct ibv_flow_spec_##layout), __VA_ARGS__})
