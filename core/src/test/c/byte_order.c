/*
 * Adds 0x0102 to a peer's counter, prints the old value, and sends it the immediate data 0x01020304.
 * Usage: byte_order DEVICE GID_INDEX QP_NUMBER ADDRESS RKEY. It first prints its own queue pair number.
 */
#include <arpa/inet.h>
#include <infiniband/verbs.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "peer.h"

int main(int argc, char **argv) {
  NEED(argc == 6);
  struct ibv_pd *pd = open_domain(argv[1]);
  struct ibv_cq *cq = ibv_create_cq(pd->context, 4, NULL, NULL, 0);
  struct ibv_qp_init_attr init = {.send_cq = cq, .recv_cq = cq, .cap = {2, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC};
  struct ibv_qp *qp = ibv_create_qp(pd, &init);
  uint64_t old;
  struct ibv_mr *mr = ibv_reg_mr(pd, &old, sizeof old, IBV_ACCESS_LOCAL_WRITE);
  NEED(qp && mr);

  struct ibv_qp_attr attr = {.qp_state = IBV_QPS_INIT, .port_num = 1, .path_mtu = IBV_MTU_1024, .max_rd_atomic = 1};
  attr.dest_qp_num = atoi(argv[3]);
  attr.ah_attr = path_to_self(pd, atoi(argv[2]));
  attr.timeout = 19;
  attr.retry_cnt = 7;
  NEED(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
  attr.qp_state = IBV_QPS_RTR;
  NEED(!ibv_modify_qp(qp, &attr,
                      IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                          IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
  attr.qp_state = IBV_QPS_RTS;
  NEED(!ibv_modify_qp(
      qp, &attr,
      IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC));
  printf("%u\n", qp->qp_num);
  fflush(stdout);

  /* These are sent again until the peer has connected. */
  struct ibv_send_wr *refused, send = {.opcode = IBV_WR_SEND_WITH_IMM, .send_flags = IBV_SEND_SIGNALED};
  send.imm_data = htonl(0x01020304);
  struct ibv_send_wr add = {.next = &send, .opcode = IBV_WR_ATOMIC_FETCH_AND_ADD, .num_sge = 1};
  add.sg_list = &(struct ibv_sge){(uintptr_t)&old, sizeof old, mr->lkey};
  add.wr.atomic.remote_addr = atoll(argv[4]);
  add.wr.atomic.rkey = atoi(argv[5]);
  add.wr.atomic.compare_add = 0x0102;
  NEED(!ibv_post_send(qp, &add, &refused));
  await_success(cq);
  printf("old value %" PRIx64 "\n", old);
}
