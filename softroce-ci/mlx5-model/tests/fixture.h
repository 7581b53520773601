/* Short ways to make verbs objects. Each fails the test if the call fails. */
#pragma once
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../model.h"
#include "harness.h"

enum { MEMORY_BYTES = 1 << 16, DEPTH = 16, QKEY = 0x1234, IPV4_ROCE_V2 = 3 };
enum { REMOTE_ACCESS = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC };
enum {
  TO_INIT = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
  UC_TO_RTR = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
  TO_RTR = UC_TO_RTR | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
  TO_RTS =
      IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC,
};

/* A context with one of everything. */
struct host {
  struct ibv_context *context;
  struct ibv_pd *pd;
  struct ibv_comp_channel *channel;
  struct ibv_cq *cq;
  struct ibv_mr *mr;
  char *memory;
  struct ibv_qp *qp; /* the latest made */
};

struct ibv_context *open_device(const char *name);

/* Pauses the device thread, so that nothing happens but in model_progress. */
struct host open_host(const char *name);

struct ibv_qp_init_attr qp_settings(const struct host *host, enum ibv_qp_type type);
struct ibv_qp *make_qp(struct host *host, enum ibv_qp_type type);
struct ibv_ah_attr own_address(struct ibv_context *context, int gid_index);

/* Values for every step towards `peer`. */
struct ibv_qp_attr path_to(const struct ibv_qp *peer);
int move(struct ibv_qp *qp, struct ibv_qp_attr attributes, enum ibv_qp_state state, int mask);
void bring_up(struct ibv_qp *qp, struct ibv_qp_attr attributes);
enum ibv_qp_state state_of(struct ibv_qp *qp);

/* Opens two hosts on mlx5_0, with a queue pair each, and connects those. */
void connect_hosts(struct host *a, struct host *b, enum ibv_qp_type type);

struct ibv_sge *part(const struct host *host, size_t offset, uint32_t length);

/* Signalled, from the start of the host's memory and to the start of the peer's. */
struct ibv_send_wr request(const struct host *host, const struct host *peer, enum ibv_wr_opcode opcode,
                           uint32_t length);
void post(struct ibv_qp *qp, struct ibv_send_wr request);

/* Its id is the offset. */
void post_receive(const struct host *host, size_t offset, uint32_t length);

/* Makes progress until a completion arrives. */
struct ibv_wc completion(struct ibv_cq *cq);
bool stays_empty(struct ibv_cq *cq);

bool readable(int fd);

/* Reads and acknowledges the next asynchronous event. -1 if there is none. */
int next_event(struct ibv_context *context);

double seconds(int clock);
