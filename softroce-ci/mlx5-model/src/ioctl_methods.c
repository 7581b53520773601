/* The ioctl methods that took the place of a write command. Each restates its attributes for that command's handler. */
#include "device.h"
#include "efa.h"
#include "ioctl.h"

#define VALUE(name) attribute_value(command, UVERBS_ATTR_##name)
#define HAS(name) (attribute_find(command, UVERBS_ATTR_##name) != NULL)
#define RESULT(name, value) attribute_write(command, UVERBS_ATTR_##name, &(value), sizeof(value))

static int forward(const struct command *command, command_handler *handler, const void *request, void *reply) {
  struct command restated = *command;
  restated.request = request;
  restated.reply = reply;
  return handler_on_device(command, handler)(&restated);
}

int method_get_context(struct command *command) {
  uint32_t vectors = COMPLETION_VECTORS;
  uint64_t support = IB_UVERBS_CORE_SUPPORT_OPTIONAL_MR_ACCESS;
  RESULT(GET_CONTEXT_NUM_COMP_VECTORS, vectors);
  RESULT(GET_CONTEXT_CORE_SUPPORT, support);
  return context_create(command);
}

int method_open_async_events(struct command *command) {
  int fd = -1, error = context_open_events(command->context, &fd);
  if (!error) attribute_set_handle(command, UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE, fd);
  return error;
}

int method_query_port(struct command *command) {
  struct ib_uverbs_query_port request = {.port_num = MIN(VALUE(QUERY_PORT_PORT_NUM), UINT8_MAX)};
  /* As of Linux 6.7, which gave a use to bytes that older headers reserve. */
  struct {
    struct ib_uverbs_query_port_resp base;
    uint16_t more_capabilities;
    uint32_t speed;
  } reply;
  memset(&reply, 0, sizeof reply);
  int error = forward(command, query_port, &request, &reply.base);
  reply.speed = reply.base.active_speed;
  if (!error) RESULT(QUERY_PORT_RESP, reply);
  return error;
}

int method_create_cq(struct command *command) {
  struct ib_uverbs_ex_create_cq request = {
      .user_handle = VALUE(CREATE_CQ_USER_HANDLE),
      .cqe = VALUE(CREATE_CQ_CQE),
      .comp_vector = VALUE(CREATE_CQ_COMP_VECTOR),
      .comp_channel = HAS(CREATE_CQ_COMP_CHANNEL) ? (int)VALUE(CREATE_CQ_COMP_CHANNEL) : -1,
      .flags = VALUE(CREATE_CQ_FLAGS)};
  if (request.flags & ~(IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION | IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN)) {
    return refuse(EINVAL, "CQ flags %#x are unknown", request.flags);
  }
  struct ib_uverbs_ex_create_cq_resp reply = {0};
  int error = forward(command, create_cq, &request, &reply);
  if (error) return error;
  attribute_set_handle(command, UVERBS_ATTR_CREATE_CQ_HANDLE, reply.base.cq_handle);
  RESULT(CREATE_CQ_RESP_CQE, reply.base.cqe);
  return 0;
}

int method_create_qp(struct command *command) {
  uint32_t known = IB_UVERBS_QP_CREATE_BLOCK_MULTICAST_LOOPBACK | IB_UVERBS_QP_CREATE_SCATTER_FCS |
                   IB_UVERBS_QP_CREATE_CVLAN_STRIPPING | IB_UVERBS_QP_CREATE_PCI_WRITE_END_PADDING |
                   IB_UVERBS_QP_CREATE_SQ_SIG_ALL;
  uint32_t flags = VALUE(CREATE_QP_FLAGS);
  if (flags & ~known) return refuse(EINVAL, "creation flags %#x are unknown", flags & ~known);
  struct ib_uverbs_qp_cap cap;
  attribute_read(command, UVERBS_ATTR_CREATE_QP_CAP, &cap, sizeof cap);
  struct ib_uverbs_ex_create_qp request = {
      .user_handle = VALUE(CREATE_QP_USER_HANDLE),
      .pd_handle = HAS(CREATE_QP_XRCD_HANDLE) ? VALUE(CREATE_QP_XRCD_HANDLE) : VALUE(CREATE_QP_PD_HANDLE),
      .send_cq_handle = VALUE(CREATE_QP_SEND_CQ_HANDLE),
      .recv_cq_handle = VALUE(CREATE_QP_RECV_CQ_HANDLE),
      .srq_handle = VALUE(CREATE_QP_SRQ_HANDLE),
      .max_send_wr = cap.max_send_wr,
      .max_recv_wr = cap.max_recv_wr,
      .max_send_sge = cap.max_send_sge,
      .max_recv_sge = cap.max_recv_sge,
      .max_inline_data = cap.max_inline_data,
      .sq_sig_all = !!(flags & IB_UVERBS_QP_CREATE_SQ_SIG_ALL),
      .qp_type = VALUE(CREATE_QP_TYPE),
      .is_srq = HAS(CREATE_QP_SRQ_HANDLE),
      .comp_mask = HAS(CREATE_QP_IND_TABLE_HANDLE) ? IB_UVERBS_CREATE_QP_MASK_IND_TABLE : 0,
      .create_flags =
          (flags & ~IB_UVERBS_QP_CREATE_SQ_SIG_ALL) | (HAS(CREATE_QP_SOURCE_QPN) ? IBV_QP_CREATE_SOURCE_QPN : 0),
      .rwq_ind_tbl_handle = VALUE(CREATE_QP_IND_TABLE_HANDLE)};
  struct ib_uverbs_ex_create_qp_resp reply = {0};
  int error = forward(command, create_qp, &request, &reply);
  if (error) return error;
  cap = (struct ib_uverbs_qp_cap){.max_send_wr = reply.base.max_send_wr,
                                  .max_recv_wr = reply.base.max_recv_wr,
                                  .max_send_sge = reply.base.max_send_sge,
                                  .max_recv_sge = reply.base.max_recv_sge,
                                  .max_inline_data = reply.base.max_inline_data};
  attribute_set_handle(command, UVERBS_ATTR_CREATE_QP_HANDLE, reply.base.qp_handle);
  RESULT(CREATE_QP_RESP_CAP, cap);
  RESULT(CREATE_QP_RESP_QP_NUM, reply.base.qpn);
  return 0;
}

int method_create_srq(struct command *command) {
  struct ib_uverbs_create_xsrq request = {.srq_type = VALUE(CREATE_SRQ_TYPE),
                                          .user_handle = VALUE(CREATE_SRQ_USER_HANDLE),
                                          .pd_handle = VALUE(CREATE_SRQ_PD_HANDLE),
                                          .max_wr = VALUE(CREATE_SRQ_MAX_WR),
                                          .max_sge = VALUE(CREATE_SRQ_MAX_SGE),
                                          .srq_limit = VALUE(CREATE_SRQ_LIMIT),
                                          .xrcd_handle = VALUE(CREATE_SRQ_XRCD_HANDLE),
                                          .cq_handle = VALUE(CREATE_SRQ_CQ_HANDLE)};
  struct ib_uverbs_create_srq_resp reply = {0};
  int error = forward(command, create_typed_srq, &request, &reply);
  if (error) return error;
  attribute_set_handle(command, UVERBS_ATTR_CREATE_SRQ_HANDLE, reply.srq_handle);
  RESULT(CREATE_SRQ_RESP_MAX_WR, reply.max_wr);
  RESULT(CREATE_SRQ_RESP_MAX_SGE, reply.max_sge);
  RESULT(CREATE_SRQ_RESP_SRQ_NUM, reply.srqn);
  return 0;
}

int method_create_wq(struct command *command) {
  struct ib_uverbs_ex_create_wq request = {.wq_type = VALUE(CREATE_WQ_TYPE),
                                           .user_handle = VALUE(CREATE_WQ_USER_HANDLE),
                                           .pd_handle = VALUE(CREATE_WQ_PD_HANDLE),
                                           .cq_handle = VALUE(CREATE_WQ_CQ_HANDLE),
                                           .max_wr = VALUE(CREATE_WQ_MAX_WR),
                                           .max_sge = VALUE(CREATE_WQ_MAX_SGE),
                                           .create_flags = VALUE(CREATE_WQ_FLAGS)};
  struct ib_uverbs_ex_create_wq_resp reply = {0};
  int error = forward(command, create_wq, &request, &reply);
  if (error) return error;
  attribute_set_handle(command, UVERBS_ATTR_CREATE_WQ_HANDLE, reply.wq_handle);
  RESULT(CREATE_WQ_RESP_MAX_WR, reply.max_wr);
  RESULT(CREATE_WQ_RESP_MAX_SGE, reply.max_sge);
  RESULT(CREATE_WQ_RESP_WQ_NUM, reply.wqn);
  return 0;
}

int method_destroy_cq(struct command *command) {
  struct ib_uverbs_destroy_cq_resp reply = {0};
  int error =
      forward(command, destroy_cq, &(struct ib_uverbs_destroy_cq){.cq_handle = VALUE(DESTROY_CQ_HANDLE)}, &reply);
  if (!error) RESULT(DESTROY_CQ_RESP, reply);
  return error;
}

int method_destroy_qp(struct command *command) {
  struct ib_uverbs_destroy_qp_resp reply = {0};
  int error =
      forward(command, destroy_qp, &(struct ib_uverbs_destroy_qp){.qp_handle = VALUE(DESTROY_QP_HANDLE)}, &reply);
  if (!error) RESULT(DESTROY_QP_RESP, reply);
  return error;
}

/* Every other method that destroys takes the handle first. Its second attribute, if any, is for the events read. */
int method_destroy(struct command *command) {
  enum { HANDLE, EVENTS_READ };
  static const enum kind kinds[] = {[UVERBS_OBJECT_PD] = PROTECTION_DOMAIN,
                                    [UVERBS_OBJECT_SRQ] = SHARED_RECEIVE_QUEUE,
                                    [UVERBS_OBJECT_XRCD] = XRC_DOMAIN,
                                    [UVERBS_OBJECT_AH] = ADDRESS_HANDLE,
                                    [UVERBS_OBJECT_MR] = MEMORY_REGION,
                                    [UVERBS_OBJECT_MW] = MEMORY_WINDOW,
                                    [UVERBS_OBJECT_FLOW] = FLOW,
                                    [UVERBS_OBJECT_RWQ_IND_TBL] = INDIRECTION_TABLE,
                                    [UVERBS_OBJECT_WQ] = WORK_QUEUE,
                                    [UVERBS_OBJECT_COUNTERS] = FLOW_COUNTERS};
  uint32_t handle = attribute_value(command, HANDLE), events_read = 0;
  enum kind kind = kinds[command->ioctl->object_id];
  int error = destroy_by_handle(command, kind, handle, &events_read);
  if (!error) attribute_write(command, EVENTS_READ, &events_read, sizeof events_read);
  return error;
}
