/* Joining and leaving a group through the connection manager. librdmacm attaches the queue pair itself. */
#include "cm.h"
#include "events.h"

int cm_join(struct cm_command *command) {
  enum { KERNEL_ENOTSUPP = 524 };
  const struct rdma_ucm_join_mcast *request = command->request;
  const union socket_address *group = (const void *)&request->addr;
  struct cm_id *id = command->id;
  if (request->join_flags >= RDMA_MC_JOIN_FLAG_RESERVED) return refuse(EINVAL, "the flags are unknown");
  if (id->stage != BOUND && id->stage != HAS_ADDRESS) return refuse(EINVAL, "only a bound identifier can join");
  if (id->type != IBV_QPT_UD) return refuse(EINVAL, "only UD can join a group");
  if (!id->on_interface) return refuse(ENODEV, "loopback is no interface of the device");
  if (!main_device()->ethernet) return refuse(EOPNOTSUPP, "groups on InfiniBand are not modelled");
  if (group->any.sa_family != AF_INET) return refuse(KERNEL_ENOTSUPP, "on RoCE v2 the kernel joins only IPv4 groups");
  if (!IN_MULTICAST(ntohl(group->ipv4.sin_addr.s_addr))) return refuse(EINVAL, "the address is no group");
  struct cm_membership *member = object_create(CM_MEMBERSHIP, NULL, sizeof *member, NULL);
  member->id = id;
  ((struct rdma_ucm_create_id_resp *)command->reply)->id = member->object.number;
  struct rdma_ucm_ud_param way = {.qp_num = LOW_24_BITS, .qkey = UDP_QKEY, .ah_attr = cm_address_vector(id, group)};
  cm_raise(id, (struct rdma_ucm_event_resp){
                   .uid = request->uid, .id = member->object.number, .event = MULTICAST_JOIN, .param.ud = way});
  return 0;
}

int cm_leave(struct cm_command *command) {
  const struct rdma_ucm_destroy_id *request = command->request;
  struct cm_membership *member = object_with_number(CM_MEMBERSHIP, request->id);
  if (!member) return refuse(ENOENT, "there is no membership %u", request->id);
  if (member->id->channel != command->channel) return refuse(EINVAL, "the membership is of another channel");
  if (member->id->stage == REMOVED) return refuse(ENXIO, "the device has been removed");
  events_withdraw_subject(command->channel->events, member->object.number);
  ((struct rdma_ucm_destroy_id_resp *)command->reply)->events_reported = member->object.events_read;
  object_destroy(member);
  return 0;
}
