/* The C side of srd-send-16: batches of SRD sends on libefa, and on the model's efa_0. */
#include <infiniband/efadv.h>

#include "model.h"
#include "timing.h"

enum { MESSAGES = 1024, SIZE = 64, BATCH = 16, QUEUE_KEY = 1 };

static struct ibv_cq_ex *cq;
static struct ibv_qp *qp;
static struct ibv_qp_ex *builder;
static struct ibv_ah *self;
static struct ibv_mr *region;
static void *queue;
static struct ibv_sge entries[BATCH];
static struct ibv_send_wr sends[BATCH];
static volatile uint64_t sink;

static void create_pair(struct ibv_pd *pd) {
  struct ibv_qp_init_attr_ex init = {.send_cq = ibv_cq_ex_to_cq(cq),
                                     .recv_cq = ibv_cq_ex_to_cq(cq),
                                     .qp_type = IBV_QPT_DRIVER,
                                     .pd = pd,
                                     .cap = {MESSAGES, 1, 1, 1, 0},
                                     .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
                                     .send_ops_flags = IBV_QP_EX_WITH_SEND};
  struct efadv_qp_init_attr own = {.driver_qp_type = EFADV_QP_DRIVER_TYPE_SRD};
  NEED(qp = efadv_create_qp_ex(pd->context, &init, &own, sizeof own));
  struct ibv_qp_attr attr = {.port_num = 1, .qkey = QUEUE_KEY};
  const int masks[] = {IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY, 0, IBV_QP_SQ_PSN};
  for (attr.qp_state = IBV_QPS_INIT; attr.qp_state <= IBV_QPS_RTS; attr.qp_state++) {
    NEED(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | masks[attr.qp_state - IBV_QPS_INIT]));
  }
  builder = ibv_qp_to_qp_ex(qp);
  queue = model_queue(qp->qp_num);
}

static void set_up(void) {
  struct ibv_device **devices = ibv_get_device_list(NULL);
  NEED(devices && *devices);
  struct ibv_context *context = ibv_open_device(*devices);
  NEED(context);
  model_set_paused(1);
  struct ibv_pd *pd = ibv_alloc_pd(context);
  NEED(pd && (cq = ibv_create_cq_ex(context, &(struct ibv_cq_init_attr_ex){.cqe = 2 * MESSAGES})));
  NEED(region = ibv_reg_mr(pd, calloc(MESSAGES, SIZE), MESSAGES * SIZE, 0));
  create_pair(pd);
  struct ibv_ah_attr path = {.is_global = 1, .port_num = 1};
  NEED(!ibv_query_gid(context, 1, 0, &path.grh.dgid) && (self = ibv_create_ah(pd, &path)));
  for (int i = 0; i < BATCH; i++) {
    entries[i] = (struct ibv_sge){.length = SIZE, .lkey = region->lkey};
    sends[i] = (struct ibv_send_wr){.next = i == BATCH - 1 ? NULL : &sends[i + 1],
                                    .sg_list = &entries[i],
                                    .num_sge = 1,
                                    .opcode = IBV_WR_SEND,
                                    .send_flags = IBV_SEND_SIGNALED,
                                    .wr.ud = {self, qp->qp_num, QUEUE_KEY}};
  }
}

static void post_list(int first) {
  for (int i = 0; i < BATCH; i++) {
    sends[i].wr_id = first + i;
    entries[i].addr = (uintptr_t)region->addr + (first + i) * SIZE;
  }
  struct ibv_send_wr *refused;
  NEED(!ibv_post_send(qp, sends, &refused));
}

static void post_built(int first) {
  ibv_wr_start(builder);
  for (int i = 0; i < BATCH; i++) {
    builder->wr_id = first + i;
    builder->wr_flags = IBV_SEND_SIGNALED;
    ibv_wr_send(builder);
    ibv_wr_set_sge(builder, region->lkey, (uintptr_t)region->addr + (first + i) * SIZE, SIZE);
    ibv_wr_set_ud_addr(builder, self, qp->qp_num, QUEUE_KEY);
  }
  NEED(!ibv_wr_complete(builder));
}

static uint64_t take_plain(void) {
  uint64_t sum = 0;
  struct ibv_wc done[BATCH];
  NEED(ibv_poll_cq(ibv_cq_ex_to_cq(cq), BATCH, done) == BATCH);
  for (int i = 0; i < BATCH; i++) {
    NEED(done[i].status == IBV_WC_SUCCESS);
    sum += done[i].wr_id;
  }
  return sum;
}

static uint64_t take_extended(void) {
  uint64_t sum = 0;
  for (int i = 0; i < BATCH; i++) {
    NEED(!(i ? ibv_next_poll(cq) : ibv_start_poll(cq, &(struct ibv_poll_cq_attr){0})));
    NEED(cq->status == IBV_WC_SUCCESS);
    sum += cq->wr_id;
  }
  ibv_end_poll(cq);
  return sum;
}

static inline __attribute__((always_inline)) void cycle(void (*post)(int), uint64_t (*take)(void)) {
  uint64_t sum = 0;
  for (int first = 0; first < MESSAGES; first += BATCH) {
    sum += take();
    post(first);
  }
  sink = sum;
}

static void run_list_plain(void) { cycle(post_list, take_plain); }
static void run_list_extended(void) { cycle(post_list, take_extended); }
static void run_built_plain(void) { cycle(post_built, take_plain); }
static void run_built_extended(void) { cycle(post_built, take_extended); }

static void complete(void) { model_complete_sends(queue); }

int main(void) {
  static const struct variant variants[] = {{"post+poll_cq", run_list_plain},
                                            {"post+start_poll", run_list_extended},
                                            {"wr+poll_cq", run_built_plain},
                                            {"wr+start_poll", run_built_extended},
                                            {0}};
  set_up();
  for (int first = 0; first < MESSAGES; first += BATCH) post_list(first);
  take_turns(complete, variants, MESSAGES);
}
