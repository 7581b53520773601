/*
 * The C side of scripts/bench: the same work as the Java workloads, on the model.
 * Usage: baseline WORKLOAD VERBS|THREAD_DOMAIN|RINGS
 */
#include <infiniband/verbs.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"
#include "rings.h"
#include "timing.h"
#include "udp.h"

#define INLINED static inline __attribute__((always_inline))

enum { MESSAGES = 1024, SIZE = 64, BATCH = 16, MANY_PAIRS = 1000, MANY_REGIONS = 10000, CHANNELS = 16 };
enum kind { WRITE, SEND, RECEIVE, WAKE };
enum style { VERBS, THREAD_DOMAIN, RINGS };

static const struct workload {
  const char *name;
  enum kind kind;
  int batch, pairs, regions;
  bool work_queue, parses;
} workloads[] = {
    {"write-1", WRITE, 1, 1, 1, false, false},
    {"write-16", WRITE, BATCH, 1, 1, false, false},
    {"send-16", SEND, BATCH, 1, 1, false, false},
    {"receive-16", RECEIVE, BATCH, 1, 1, false, false},
    {"rss-16", RECEIVE, BATCH, 1, 1, true, false},
    {"udp-16", RECEIVE, BATCH, 1, 1, true, true},
    {"write-1-pairs", WRITE, 1, MANY_PAIRS, 1, false, false},
    {"write-1-regions", WRITE, 1, 1, MANY_REGIONS, false, false},
    {"wake-1", WAKE, 1, CHANNELS, 1, false, false},
};

static struct workload load;
static enum style style;
static struct ibv_context *context;
static struct ibv_cq_ex *cq;
static struct ibv_qp *pairs[MANY_PAIRS];
static struct ibv_qp_ex *builders[MANY_PAIRS];
static struct ibv_wq *work_queue;
static struct ibv_mr *regions[MANY_REGIONS];
static void *queues[MANY_PAIRS];
static struct ibv_sge entries[BATCH];
static struct ibv_send_wr sends[BATCH];
static struct ibv_recv_wr receives[BATCH];
static struct ibv_comp_channel *channels[CHANNELS];
static struct send_ring send_rings[MANY_PAIRS];
static struct receive_ring receive_ring;
static struct completion_ring completion_ring;
static int next_pair, next_region;
static volatile uint64_t sink;

static void create_pair(struct ibv_pd *pd, int index) {
  uint32_t depth = load.pairs > 1 ? 4 : MESSAGES;
  struct ibv_qp_init_attr_ex init = {.send_cq = ibv_cq_ex_to_cq(cq),
                                     .recv_cq = ibv_cq_ex_to_cq(cq),
                                     .qp_type = IBV_QPT_RC,
                                     .pd = pd,
                                     .cap = {depth, depth, 1, 1, load.kind == SEND ? SIZE : 0},
                                     .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
                                     .send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_SEND};
  struct ibv_qp *qp = pairs[index] = ibv_create_qp_ex(context, &init);
  NEED(qp);
  struct ibv_qp_attr attr = {.port_num = 1,
                             .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
                             .path_mtu = IBV_MTU_1024,
                             .dest_qp_num = qp->qp_num,
                             .ah_attr = {.is_global = 1, .port_num = 1, .grh = {.sgid_index = 3, .hop_limit = 1}}};
  NEED(!ibv_query_gid(context, 1, attr.ah_attr.grh.sgid_index, &attr.ah_attr.grh.dgid));
  const int masks[] = {
      IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
      IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
      IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC};
  for (attr.qp_state = IBV_QPS_INIT; attr.qp_state <= IBV_QPS_RTS; attr.qp_state++) {
    NEED(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | masks[attr.qp_state - IBV_QPS_INIT]));
  }
  builders[index] = ibv_qp_to_qp_ex(qp);
  queues[index] = model_queue(qp->qp_num);
}

static void create_work_queue(struct ibv_pd *pd) {
  struct ibv_wq_init_attr init = {.wq_type = IBV_WQT_RQ, .max_wr = MESSAGES, .max_sge = 1, .pd = pd};
  init.cq = ibv_cq_ex_to_cq(cq);
  NEED(work_queue = ibv_create_wq(context, &init));
  NEED(!ibv_modify_wq(work_queue, &(struct ibv_wq_attr){.attr_mask = IBV_WQ_ATTR_STATE, .wq_state = IBV_WQS_RDY}));
  queues[0] = model_queue(work_queue->wq_num);
}

/* Queues in a thread domain take no lock, and have a doorbell page of their own. */
static struct ibv_pd *in_thread_domain(struct ibv_pd *pd) {
  struct ibv_parent_domain_init_attr parent = {.pd = pd, .td = ibv_alloc_td(context, &(struct ibv_td_init_attr){0})};
  NEED(parent.td && (pd = ibv_alloc_parent_domain(context, &parent)));
  return pd;
}

static void create_completion_queue(struct ibv_comp_channel *channel) {
  struct ibv_cq_init_attr_ex init = {.cqe = load.pairs > 1 ? 8 * load.pairs : 2 * MESSAGES, .channel = channel};
  init.wc_flags = IBV_WC_EX_WITH_BYTE_LEN;
  if (style == THREAD_DOMAIN) {
    init.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS;
    init.flags = IBV_CREATE_CQ_ATTR_SINGLE_THREADED;
  }
  NEED(cq = ibv_create_cq_ex(context, &init));
  if (channel) NEED(!ibv_req_notify_cq(ibv_cq_ex_to_cq(cq), 0));
}

static void take_rings(void) {
  NEED(completion_ring_open(&completion_ring, ibv_cq_ex_to_cq(cq)));
  if (load.kind == RECEIVE) NEED(receive_ring_open(&receive_ring, pairs[0], work_queue));
  for (int i = 0; load.kind != RECEIVE && i < load.pairs; i++) NEED(send_ring_open(&send_rings[i], pairs[i]));
}

static void set_up(void) {
  struct ibv_device **devices = ibv_get_device_list(NULL);
  NEED(devices);
  while (*devices && strcmp(ibv_get_device_name(*devices), "mlx5_0")) devices++;
  NEED(*devices && (context = ibv_open_device(*devices)));
  model_set_paused(1);
  struct ibv_pd *pd = ibv_alloc_pd(context);
  NEED(pd);
  if (load.kind != WAKE) create_completion_queue(NULL);
  for (int i = 0; i < load.regions; i++) {
    size_t bytes = load.regions > 1 ? SIZE : MESSAGES * SIZE;
    NEED(regions[i] = ibv_reg_mr(pd, calloc(1, bytes), bytes, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE));
  }
  for (int i = 0; load.parses && i < MESSAGES; i++) udp_write_headers((uint8_t *)regions[0]->addr + i * SIZE, SIZE);
  if (style == THREAD_DOMAIN) pd = in_thread_domain(pd);
  for (int i = 0; i < load.pairs; i++) {
    if (load.kind == WAKE) {
      NEED(channels[i] = ibv_create_comp_channel(context));
      create_completion_queue(channels[i]);
    }
    load.work_queue ? create_work_queue(pd) : create_pair(pd, i);
  }
  if (style == RINGS) take_rings();
  for (int i = 0; i < load.batch; i++) {
    bool last = i == load.batch - 1;
    entries[i] = (struct ibv_sge){.length = SIZE, .lkey = regions[0]->lkey};
    receives[i] = (struct ibv_recv_wr){.next = last ? NULL : &receives[i + 1], .sg_list = &entries[i], .num_sge = 1};
    sends[i] = (struct ibv_send_wr){.next = last ? NULL : &sends[i + 1], .sg_list = &entries[i], .num_sge = 1};
    sends[i].opcode = load.kind == SEND ? IBV_WR_SEND : IBV_WR_RDMA_WRITE;
    sends[i].send_flags = (last ? IBV_SEND_SIGNALED : 0) | (load.kind == SEND ? IBV_SEND_INLINE : 0);
    sends[i].wr.rdma.rkey = regions[0]->rkey;
  }
}

INLINED void post_sends(enum kind kind, int batch, bool builder, int first) {
  int pair = next_pair;
  struct ibv_mr *local = regions[next_region];
  if (++next_pair == load.pairs) next_pair = 0;
  if (++next_region == load.regions) next_region = 0;
  uintptr_t address = (uintptr_t)local->addr, remote = (uintptr_t)regions[0]->addr;
  int stride = load.regions > 1 ? 0 : SIZE;
  if (!builder) {
    for (int i = 0; i < batch; i++) {
      sends[i].wr_id = first + i;
      entries[i].addr = address + (first + i) * stride;
      if (batch == 1) entries[i].lkey = local->lkey;
      if (kind == WRITE) sends[i].wr.rdma.remote_addr = remote + (first + i) * stride;
    }
    struct ibv_send_wr *refused;
    NEED(!ibv_post_send(pairs[pair], sends, &refused));
    return;
  }
  struct ibv_qp_ex *qp = builders[pair];
  ibv_wr_start(qp);
  for (int i = 0; i < batch; i++) {
    qp->wr_id = first + i;
    qp->wr_flags = i == batch - 1 ? IBV_SEND_SIGNALED : 0;
    if (kind == WRITE) {
      ibv_wr_rdma_write(qp, regions[0]->rkey, remote + (first + i) * stride);
      ibv_wr_set_sge(qp, local->lkey, address + (first + i) * stride, SIZE);
    } else {
      ibv_wr_send(qp);
      ibv_wr_set_inline_data(qp, (void *)(address + (first + i) * stride), SIZE);
    }
  }
  NEED(!ibv_wr_complete(qp));
}

INLINED void prepare_receive(int index, uint64_t id) {
  receives[index].wr_id = id;
  entries[index].addr = (uintptr_t)regions[0]->addr + id * SIZE;
}

INLINED void post_receives(void) {
  struct ibv_recv_wr *refused;
  NEED(!(work_queue ? ibv_post_wq_recv(work_queue, receives, &refused) : ibv_post_recv(pairs[0], receives, &refused)));
}

/* What a receiver makes of a frame: its length, or the first word of its UDP payload. */
INLINED uint64_t read_frame(bool parses, uint64_t id, uint32_t length) {
  return parses ? udp_first_word((uint8_t *)regions[0]->addr + id * SIZE, length) : length;
}

/* Takes exactly count completions. For receives, it readies each buffer to be posted again. */
INLINED uint64_t take(enum kind kind, int count, bool extended, bool parses) {
  uint64_t sum = 0;
  if (!extended) {
    struct ibv_wc done[BATCH];
    NEED(ibv_poll_cq(ibv_cq_ex_to_cq(cq), count, done) == count);
    for (int i = 0; i < count; i++) {
      NEED(done[i].status == IBV_WC_SUCCESS);
      sum += kind == RECEIVE ? read_frame(parses, done[i].wr_id, done[i].byte_len) : done[i].wr_id;
      if (kind == RECEIVE) prepare_receive(i, done[i].wr_id);
    }
    return sum;
  }
  for (int i = 0; i < count; i++) {
    NEED(!(i ? ibv_next_poll(cq) : ibv_start_poll(cq, &(struct ibv_poll_cq_attr){0})));
    NEED(cq->status == IBV_WC_SUCCESS);
    sum += kind == RECEIVE ? read_frame(parses, cq->wr_id, ibv_wc_read_byte_len(cq)) : cq->wr_id;
    if (kind == RECEIVE) prepare_receive(i, cq->wr_id);
  }
  ibv_end_poll(cq);
  return sum;
}

INLINED void cycle(enum kind kind, int batch, bool builder, bool extended, bool parses) {
  uint64_t sum = 0;
  for (int first = 0; first < MESSAGES; first += batch) {
    sum += take(kind, kind == RECEIVE ? batch : 1, extended, parses);
    kind == RECEIVE ? post_receives() : post_sends(kind, batch, builder, first);
  }
  sink = sum;
}

/* Each branch is compiled for its own constants, as a program written for that one case would be. */
INLINED void run_as(bool builder, bool extended) {
  if (load.parses)
    cycle(RECEIVE, BATCH, false, extended, true);
  else if (load.kind == RECEIVE)
    cycle(RECEIVE, BATCH, false, extended, false);
  else if (load.kind == SEND)
    cycle(SEND, BATCH, builder, extended, false);
  else if (load.batch == 1)
    cycle(WRITE, 1, builder, extended, false);
  else
    cycle(WRITE, BATCH, builder, extended, false);
}

static void run_list_plain(void) { run_as(false, false); }
static void run_list_extended(void) { run_as(false, true); }
static void run_builder_plain(void) { run_as(true, false); }
static void run_builder_extended(void) { run_as(true, true); }

INLINED void write_sends(enum kind kind, int batch, enum fence fence, int first) {
  struct send_ring *ring = &send_rings[next_pair];
  if (++next_pair == load.pairs) next_pair = 0;
  struct ibv_mr region = *regions[0];
  struct mlx5_wqe_ctrl_seg *last = NULL;
  for (int i = 0; i < batch; i++) {
    char *buffer = (char *)region.addr + (first + i) * SIZE;
    last = kind == WRITE
               ? send_ring_write(ring, first + i, buffer, SIZE, region.lkey, buffer, region.rkey, i == batch - 1)
               : send_ring_inline(ring, first + i, buffer, SIZE, i == batch - 1);
  }
  send_ring_submit(ring, last, fence);
}

INLINED void write_receives(const uint64_t *ids) {
  struct ibv_mr region = *regions[0];
  for (int i = 0; i < BATCH; i++)
    receive_ring_add(&receive_ring, ids[i], (char *)region.addr + ids[i] * SIZE, SIZE, region.lkey);
  receive_ring_submit(&receive_ring);
}

INLINED void ring_cycle(enum kind kind, int batch, enum fence fence, bool parses) {
  uint64_t sum = 0, ids[BATCH];
  for (int first = 0; first < MESSAGES; first += batch) {
    for (int i = 0; i < (kind == RECEIVE ? batch : 1); i++) {
      struct mlx5_cqe64 *done = completion_ring_next(&completion_ring);
      NEED(done && mlx5dv_get_cqe_opcode(done) == (kind == RECEIVE ? MLX5_CQE_RESP_SEND : MLX5_CQE_REQ));
      if (kind == RECEIVE) ids[i] = receive_ring_id(&receive_ring, done);
      /* libmlx5 gives queue pairs their user indexes in the order of creation. */
      sum += kind == RECEIVE ? read_frame(parses, ids[i], be32toh(done->byte_cnt))
                             : send_ring_id(&send_rings[completion_user_index(done)], done);
    }
    completion_ring_release(&completion_ring);
    kind == RECEIVE ? write_receives(ids) : write_sends(kind, batch, fence, first);
  }
  sink = sum;
}

INLINED void run_rings(enum fence fence) {
  if (load.parses)
    ring_cycle(RECEIVE, BATCH, fence, true);
  else if (load.kind == RECEIVE)
    ring_cycle(RECEIVE, BATCH, fence, false);
  else if (load.kind == SEND)
    ring_cycle(SEND, BATCH, fence, false);
  else if (load.batch == 1)
    ring_cycle(WRITE, 1, fence, false);
  else
    ring_cycle(WRITE, BATCH, fence, false);
}

static void run_rings_sfence(void) { run_rings(STORE_FENCE); }
static void run_rings_locked(void) { run_rings(LOCKED_INSTRUCTION); }

/* One wake-up on each channel. Arming comes before the poll, so a poll that is not full shows that nothing is missed.
 */
static void run_wakes(void) {
  for (int i = 0; i < CHANNELS; i++) {
    struct ibv_cq *notified;
    struct ibv_wc done[BATCH];
    void *unused;
    NEED(poll(&(struct pollfd){.fd = channels[i]->fd, .events = POLLIN}, 1, 1000) == 1);
    NEED(!ibv_get_cq_event(channels[i], &notified, &unused));
    ibv_ack_cq_events(notified, 1);
    NEED(!ibv_req_notify_cq(notified, 0));
    NEED(ibv_poll_cq(notified, BATCH, done) == 1 && done[0].status == IBV_WC_SUCCESS);
    sink = done[0].wr_id;
  }
}

static const struct variant list_variants[] = {
    {"post+poll_cq", run_list_plain}, {"post+start_poll", run_list_extended}, {0}};
static const struct variant all_variants[] = {{"post+poll_cq", run_list_plain},
                                              {"post+start_poll", run_list_extended},
                                              {"wr+poll_cq", run_builder_plain},
                                              {"wr+start_poll", run_builder_extended},
                                              {0}};
static const struct variant ring_variants[] = {{"sfence", run_rings_sfence}, {"locked", run_rings_locked}, {0}};
static const struct variant wake_variants[] = {{"get_cq_event+poll_cq", run_wakes}, {0}};

static const struct variant *variants(void) {
  if (style == RINGS) return ring_variants;
  return load.kind == WAKE ? wake_variants : load.kind == RECEIVE ? list_variants : all_variants;
}

static void fill_queues(void) {
  for (int first = 0; first < MESSAGES; first += load.batch) {
    if (load.kind != RECEIVE) {
      style == RINGS ? write_sends(load.kind, load.batch, STORE_FENCE, first)
                     : post_sends(load.kind, load.batch, false, first);
      continue;
    }
    uint64_t ids[BATCH];
    for (int i = 0; i < BATCH; i++) prepare_receive(i, ids[i] = first + i);
    style == RINGS ? write_receives(ids) : post_receives();
  }
}

static void complete(void) {
  if (load.kind == WAKE) {
    for (int i = 0; i < CHANNELS; i++) post_sends(WRITE, 1, false, i);
    model_progress();
  } else if (load.kind == RECEIVE) {
    model_complete_receives(queues[0], MESSAGES, SIZE);
  } else {
    for (int i = 0; i < load.pairs; i++) model_complete_sends(queues[i]);
  }
}

int main(int argc, char **argv) {
  NEED(argc == 3);
  for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
    if (!strcmp(workloads[i].name, argv[1])) load = workloads[i];
  }
  NEED(load.name);
  style = !strcmp(argv[2], "RINGS") ? RINGS : !strcmp(argv[2], "THREAD_DOMAIN") ? THREAD_DOMAIN : VERBS;
  set_up();
  if (load.kind != WAKE) fill_queues();
  take_turns(complete, variants(), load.kind == WAKE ? CHANNELS : MESSAGES);
}
