/*
 * Binding, listening and resolving. The host's addresses are the RoCE v2 entries of mlx5_0's GID table. On InfiniBand
 * the same addresses are those of IPoIB on mlx5_1. EFA has none.
 */
#include <infiniband/sa.h>

#include "address.h"
#include "cm.h"
#include "settings.h"

enum { MAX_BACKLOG = 1024, DEFAULT_PACKET_LIFETIME = 16, DEFAULT_PKEY = 0xffff };

/* On InfiniBand a route comes from the subnet manager, which the kernel asks up to ten times. */
enum { PATH_QUERIES = 10, SUBNET_PACKET_LIFETIME = 18 };

/* struct sockaddr_ib, whose header comes only with librdmacm. */
struct infiniband_address {
  uint16_t family;
  __be16 pkey;
  __be32 flow;
  uint8_t gid[16];
  __be64 service, service_mask, scope;
};

static size_t size_of(sa_family_t family) {
  return family == AF_INET    ? sizeof(struct sockaddr_in)
         : family == AF_INET6 ? sizeof(struct sockaddr_in6)
         : family == AF_IB    ? sizeof(struct infiniband_address)
                              : 0;
}

static union socket_address copy_of(const struct __kernel_sockaddr_storage *given) {
  union socket_address copy = {0};
  memcpy(&copy, given, MIN(size_of(given->ss_family), sizeof copy));
  return copy;
}

void socket_address_to_gid(const union socket_address *address, uint8_t gid[16]) {
  if (address->any.sa_family == AF_INET) {
    memcpy(gid, (const uint8_t[12]){[10] = 0xff, 0xff}, 12);
    memcpy(gid + 12, &address->ipv4.sin_addr, 4);
  } else {
    memcpy(gid, &address->ipv6.sin6_addr, 16);
  }
}

bool socket_address_same_host(const union socket_address *a, const union socket_address *b) {
  uint8_t first[16], second[16];
  socket_address_to_gid(a, first);
  socket_address_to_gid(b, second);
  return a->any.sa_family == b->any.sa_family && !memcmp(first, second, sizeof first);
}

static void set_host(union socket_address *address, const uint8_t gid[16]) {
  if (address->any.sa_family == AF_INET) {
    memcpy(&address->ipv4.sin_addr, gid + 12, 4);
  } else {
    memcpy(&address->ipv6.sin6_addr, gid, 16);
  }
}

/* To the kernel's connection manager, loopback is a wildcard too. */
bool socket_address_is_any(const union socket_address *address) {
  uint32_t ipv4 = ntohl(address->ipv4.sin_addr.s_addr);
  if (address->any.sa_family == AF_INET) return !ipv4 || ipv4 >> 24 == IN_LOOPBACKNET;
  return IN6_IS_ADDR_UNSPECIFIED(&address->ipv6.sin6_addr) || IN6_IS_ADDR_LOOPBACK(&address->ipv6.sin6_addr);
}

static bool is_link_local(const uint8_t gid[16]) { return gid[0] == 0xfe && (gid[1] & 0xc0) == 0x80; }

static bool is_infiniband(void) { return main_device() == &infiniband_device; }

enum match { SAME_ADDRESS, SAME_NETWORK, SAME_FAMILY };

/* The index of the first of the host's addresses that is so like this one, or -1. A network is a /24 or a /64. */
static int find_own(const union socket_address *address, enum match match) {
  bool ipv4 = address->any.sa_family == AF_INET;
  uint8_t wanted[16];
  socket_address_to_gid(address, wanted);
  size_t compared = match == SAME_ADDRESS ? 16 : match == SAME_FAMILY ? 0 : ipv4 ? 15 : 8;
  for (uint32_t i = 0; main_device() != &efa_device && i < ethernet_device.gid_table_length; i++) {
    const struct gid *gid = device_gid(&ethernet_device, i);
    if (!gid || gid->type != IBV_GID_TYPE_ROCE_V2 || gid_is_ipv4(gid->bytes) != ipv4) continue;
    if (is_link_local(gid->bytes) == is_link_local(wanted) && !memcmp(gid->bytes, wanted, compared)) return i;
  }
  return -1;
}

bool cm_attach(struct cm_id *id) {
  int index = find_own(&id->route.source, SAME_ADDRESS);
  if (index < 0) return false;
  id->gid_index = is_infiniband() ? 0 : index;
  id->on_device = id->on_interface = true;
  return true;
}

static int bind_to(struct cm_id *id, union socket_address source) {
  sa_family_t family = source.any.sa_family;
  if (family != AF_INET && family != AF_INET6) return refuse(EAFNOSUPPORT, "only IP addresses are modelled");
  if (id->stage != FRESH) return refuse(EINVAL, "the identifier is bound already");
  if (family == AF_INET6 && is_link_local(source.ipv6.sin6_addr.s6_addr) && !source.ipv6.sin6_scope_id) {
    return refuse(EINVAL, "a link-local address needs its interface");
  }
  id->route.source = source;
  id->route.destination.any.sa_family = family;
  if (!socket_address_is_any(&source)) {
    if (id->space == RDMA_PS_IPOIB && !is_infiniband()) return refuse(EINVAL, "the IPoIB port space needs InfiniBand");
    if (!cm_attach(id)) return refuse(EADDRNOTAVAIL, "the host does not have that address");
  }
  if (!id->one_family_chosen) id->one_family = family == AF_INET;
  int error = cm_port_take(id);
  if (error) id->on_device = id->on_interface = false;
  if (!error) id->stage = BOUND;
  return error;
}

int cm_bind(struct cm_command *command) {
  const struct rdma_ucm_bind *request = command->request;
  if (!request->addr_size || request->addr_size != size_of(request->addr.ss_family)) {
    return refuse(EINVAL, "the address has the wrong size");
  }
  /* librdmacm binds the wildcard of AF_IB once, to learn whether the kernel has the newer commands. */
  const struct infiniband_address *probe = (const void *)&request->addr;
  if (probe->family == AF_IB && !memcmp(probe->gid, (const uint8_t[16]){0}, 16) && command->id->stage == FRESH) {
    command->id->stage = ENDED;
    return 0;
  }
  return bind_to(command->id, copy_of(&request->addr));
}

int cm_listen(struct cm_command *command) {
  const struct rdma_ucm_listen *request = command->request;
  struct cm_id *id = command->id;
  int error = id->stage == BOUND ? 0 : bind_to(id, (union socket_address){.ipv4.sin_family = AF_INET});
  if (!error && id->reuses_address) error = cm_port_check(id, false);
  if (error) return error;
  id->reuses_address = false;
  id->backlog = request->backlog && request->backlog < MAX_BACKLOG ? request->backlog : MAX_BACKLOG;
  id->stage = LISTENING;
  return 0;
}

static int resolved(struct cm_id *id) {
  id->stage = HAS_ADDRESS;
  cm_raise(id, (struct rdma_ucm_event_resp){.event = ADDRESS_RESOLVED});
  return 0;
}

static int resolve_loopback(struct cm_id *id) {
  static const uint8_t ipv4[16] = {[12] = 127, [15] = 1};
  if (!id->on_device)
    set_host(&id->route.source, id->route.source.any.sa_family == AF_INET ? ipv4 : in6addr_loopback.s6_addr);
  id->on_device = true;
  return resolved(id);
}

/* The host has routes to its own networks and to multicast. No neighbour answers. */
int cm_resolve_address(struct cm_command *command) {
  const struct rdma_ucm_resolve_addr *request = command->request;
  struct cm_id *id = command->id;
  if (!request->dst_size || request->dst_size != size_of(request->dst_addr.ss_family)) {
    return refuse(EINVAL, "the address has the wrong size");
  }
  union socket_address source = copy_of(&request->src_addr), destination = copy_of(&request->dst_addr);
  if (!source.any.sa_family) source.any.sa_family = destination.any.sa_family;
  int error = id->stage == BOUND ? 0 : bind_to(id, source);
  if (error) return error;
  if (id->route.source.any.sa_family != destination.any.sa_family) return refuse(EINVAL, "the families differ");
  id->route.destination = destination;
  if (main_device() == &efa_device) return refuse(ENODEV, "no device has a connection manager");
  if (socket_address_is_any(&destination)) return resolve_loopback(id);

  uint8_t gid[16];
  socket_address_to_gid(&destination, gid);
  int own = find_own(&destination, gid_is_multicast(gid) ? SAME_FAMILY : SAME_ADDRESS);
  if (own < 0) {
    if (find_own(&destination, SAME_NETWORK) < 0) return refuse(ENETUNREACH, "the host has no route there");
    id->stage = RESOLVING;
    cm_set_deadline(id, request->timeout_ms);
    return 0;
  }
  if (!id->on_device) {
    set_host(&id->route.source, ethernet_device.gids[own].bytes);
    cm_attach(id);
  }
  return resolved(id);
}

int cm_resolve_route(struct cm_command *command) {
  const struct rdma_ucm_resolve_route *request = command->request;
  struct cm_id *id = command->id;
  struct route *route = &id->route;
  if (!request->timeout_ms) return refuse(EINVAL, "the timeout is 0");
  if (id->stage != HAS_ADDRESS || id->lost_path_queries) {
    return refuse(EINVAL, "a route is resolved once, after the address");
  }
  if (!id->on_interface) return refuse(ENODEV, "loopback is no interface of the device");
  route->mtu = MIN(main_device()->active_mtu, IBV_MTU_4096);
  route->traffic_class = id->traffic_class;
  if (is_infiniband()) {
    route->packet_lifetime = SUBNET_PACKET_LIFETIME;
  } else {
    route->packet_lifetime = id->ack_timeout ? id->ack_timeout - 1 : DEFAULT_PACKET_LIFETIME;
    route->flow_label = (socket_address_port(&route->source) * 31 + socket_address_port(&route->destination)) & 0xfffff;
  }
  int lost = is_infiniband() ? MIN(settings.lost_path_queries, PATH_QUERIES) : 0;
  settings.lost_path_queries -= lost;
  id->lost_path_queries = is_infiniband() && !infiniband_device.port_active ? PATH_QUERIES : lost;
  if (id->lost_path_queries) {
    cm_set_deadline(id, (uint64_t)request->timeout_ms * id->lost_path_queries / PATH_QUERIES);
  } else {
    cm_finish_route(id);
  }
  return 0;
}

void cm_finish_route(struct cm_id *id) {
  if (id->lost_path_queries == PATH_QUERIES) {
    cm_raise(id, (struct rdma_ucm_event_resp){.event = ROUTE_ERROR, .status = -ETIMEDOUT});
  } else if (id->stage == HAS_ADDRESS) {
    id->stage = HAS_ROUTE;
    cm_raise(id, (struct rdma_ucm_event_resp){.event = ROUTE_RESOLVED});
  }
  id->lost_path_queries = 0;
}

/* A RoCE GID is the address itself. On InfiniBand every address is that of the one port. */
static void gid_of(const union socket_address *address, uint8_t gid[16]) {
  if (is_infiniband()) {
    memcpy(gid, infiniband_device.gids[0].bytes, 16);
  } else {
    socket_address_to_gid(address, gid);
  }
}

/* Within an InfiniBand subnet a packet needs no global route header, and so has no hops. */
static uint8_t hop_limit(void) { return main_device()->grh_required ? HOP_LIMIT : 0; }

struct ib_uverbs_ah_attr cm_address_vector(const struct cm_id *id, const union socket_address *to) {
  struct ib_uverbs_ah_attr vector = {.grh = {.flow_label = id->route.flow_label,
                                             .sgid_index = id->gid_index,
                                             .hop_limit = hop_limit(),
                                             .traffic_class = id->route.traffic_class},
                                     .dlid = main_device()->lid,
                                     .is_global = main_device()->grh_required,
                                     .port_num = THE_PORT};
  if (vector.is_global) gid_of(to, vector.grh.dgid);
  return vector;
}

static __be64 service_of(const struct cm_id *id, const union socket_address *address) {
  return htobe64((uint64_t)id->space << 16 | socket_address_port(address));
}

static void describe_path(const struct cm_id *id, struct rdma_ucm_query_path_resp *reply) {
  enum { EXACTLY = 2 << 6 };
  const struct route *route = &id->route;
  if (!route->mtu) return;
  struct ibv_path_record path = {.service_id = service_of(id, &route->destination),
                                 .dlid = htobe16(main_device()->lid),
                                 .slid = htobe16(main_device()->lid),
                                 .flowlabel_hoplimit = htobe32(route->flow_label << 8 | hop_limit()),
                                 .tclass = route->traffic_class,
                                 .reversible_numpath = IBV_PATH_RECORD_REVERSIBLE,
                                 .pkey = DEFAULT_PKEY,
                                 .mtu = EXACTLY | route->mtu,
                                 .rate = EXACTLY,
                                 .packetlifetime = EXACTLY | route->packet_lifetime};
  gid_of(&route->source, path.sgid.raw);
  gid_of(&route->destination, path.dgid.raw);
  reply->num_paths = 1;
  reply->path_data->flags = IB_PATH_GMP | IB_PATH_PRIMARY | IB_PATH_BIDIRECTIONAL;
  memcpy(reply->path_data->path_rec, &path, sizeof path);
}

/* Returns the size. */
static uint16_t describe_end(const struct cm_id *id, const union socket_address *address, bool as_gid, void *target) {
  if (!as_gid) {
    memcpy(target, address, sizeof *address);
    return size_of(address->any.sa_family);
  }
  struct infiniband_address *end = target;
  *end = (struct infiniband_address){.family = AF_IB, .pkey = DEFAULT_PKEY, .service = service_of(id, address)};
  if (id->on_device) gid_of(address, end->gid);
  return sizeof *end;
}

int cm_query(struct cm_command *command) {
  const struct rdma_ucm_query *request = command->request;
  const struct cm_id *id = command->id;
  if (request->option > RDMA_USER_CM_QUERY_GID) return refuse(ENOSYS, "there is no query %u", request->option);
  if (request->option == RDMA_USER_CM_QUERY_PATH) {
    describe_path(id, command->reply);
    return 0;
  }
  struct rdma_ucm_query_addr_resp *reply = command->reply;
  bool as_gid = request->option == RDMA_USER_CM_QUERY_GID;
  reply->src_size = describe_end(id, &id->route.source, as_gid, &reply->src_addr);
  reply->dst_size = describe_end(id, &id->route.destination, as_gid, &reply->dst_addr);
  if (!id->on_device) return 0;
  reply->node_guid = htobe64(main_device()->guid);
  reply->port_num = THE_PORT;
  reply->pkey = DEFAULT_PKEY;
  return 0;
}
