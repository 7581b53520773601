/*
 * Sends numbered datagrams to one queue pair on this device, from many queue pairs in turn.
 * Usage: ud_flood DEVICE GID_INDEX QP_NUMBER Q_KEY SENDERS COUNT
 */
#include <endian.h>

#include "peer.h"

static struct ibv_qp *ready_queue_pair(struct ibv_pd *pd, struct ibv_cq *cq) {
  struct ibv_qp_init_attr init = {.send_cq = cq, .recv_cq = cq, .cap = {1, 1, 1, 1, 0}, .qp_type = IBV_QPT_UD};
  struct ibv_qp *qp = ibv_create_qp(pd, &init);
  NEED(qp);
  struct ibv_qp_attr attr = {.qp_state = IBV_QPS_INIT, .port_num = 1};
  NEED(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY));
  attr.qp_state = IBV_QPS_RTR;
  NEED(!ibv_modify_qp(qp, &attr, IBV_QP_STATE));
  attr.qp_state = IBV_QPS_RTS;
  NEED(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN));
  return qp;
}

int main(int argc, char **argv) {
  NEED(argc == 7);
  int gid_index = atoi(argv[2]), senders = atoi(argv[5]), count = atoi(argv[6]);
  struct ibv_pd *pd = open_domain(argv[1]);
  struct ibv_cq *cq = ibv_create_cq(pd->context, 2 * senders, NULL, NULL, 0);
  NEED(cq);

  struct ibv_ah_attr path = path_to_self(pd, gid_index);
  uint32_t number;
  struct ibv_mr *mr = ibv_reg_mr(pd, &number, sizeof number, 0);
  struct ibv_ah *ah = ibv_create_ah(pd, &path);
  NEED(mr && ah);
  struct ibv_sge entry = {(uintptr_t)&number, sizeof number, mr->lkey};
  struct ibv_send_wr *refused, send = {.sg_list = &entry, .num_sge = 1, .opcode = IBV_WR_SEND};
  send.send_flags = IBV_SEND_SIGNALED;
  send.wr.ud.ah = ah;
  send.wr.ud.remote_qpn = atoi(argv[3]);
  send.wr.ud.remote_qkey = atoi(argv[4]);

  struct ibv_qp *pairs[senders];
  for (int i = 0; i < senders; i++) pairs[i] = ready_queue_pair(pd, cq);
  for (int sent = 0; sent < senders * count; sent++) {
    number = htobe32(sent / senders);
    NEED(!ibv_post_send(pairs[sent % senders], &send, &refused));
    await_success(cq);
  }
}
