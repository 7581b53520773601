/* The kernel's connection manager for RoCE v2 and InfiniBand: what /dev/infiniband/rdma_cm offers to librdmacm. */
#pragma once
#include <netinet/in.h>
#include <rdma/rdma_user_cm.h>

#include "device.h"

#define CM_NODE "/dev/infiniband/rdma_cm"

/* The values of enum rdma_cm_event_type, which the kernel's headers for programs lack. */
enum cm_event {
  ADDRESS_RESOLVED,
  ADDRESS_ERROR,
  ROUTE_RESOLVED,
  ROUTE_ERROR,
  CONNECT_REQUEST,
  CONNECT_RESPONSE,
  UNREACHABLE = 7,
  REJECTED,
  ESTABLISHED,
  DISCONNECTED,
  DEVICE_REMOVAL,
  MULTICAST_JOIN,
  TIMEWAIT_EXIT = 15,
};

enum { UDP_QKEY = 0x01234567, HOP_LIMIT = 64 };

/* How far an identifier has come, as in the kernel's cma.c. */
enum cm_stage { FRESH, BOUND, RESOLVING, HAS_ADDRESS, HAS_ROUTE, LISTENING, CONNECTED, ENDED, REMOVED };

/* From CONNECTED on, the state of InfiniBand's protocol, as in cm.c. A look-up is the handshake for UD, SIDR. */
enum cm_state {
  IDLE,
  REQUEST_SENT,
  REQUEST_RECEIVED,
  REPLY_SENT,
  REPLY_RECEIVED,
  CONNECTION_ESTABLISHED,
  DISCONNECT_SENT,
  DISCONNECT_RECEIVED,
  TIMEWAIT,
  LOOK_UP_SENT,
  LOOK_UP_RECEIVED,
};

union socket_address {
  struct sockaddr any;
  struct sockaddr_in ipv4;
  struct sockaddr_in6 ipv6;
};

struct route {
  union socket_address source, destination;
  uint32_t flow_label;
  uint8_t mtu, traffic_class, packet_lifetime; /* the MTU is 0 until there is a path */
};

/* What one end tells the other of its queue pair. */
struct offer {
  struct rdma_ucm_conn_param parameters;
  struct rdma_ucm_ece options;
  uint32_t psn;
};

struct cm_channel {
  struct object object;
  struct event_queue *events;
};

/* Its user_handle is librdmacm's own struct. That of a request is 0, which mutes its events, until it is accepted. */
struct cm_id {
  struct object object;
  struct cm_channel *channel;
  enum rdma_ucm_port_space space;
  enum ibv_qp_type type;
  enum cm_stage stage;
  struct route route;
  bool on_device, on_interface; /* loopback gets a device, but none of its interfaces */
  uint8_t gid_index;
  uint8_t lost_path_queries; /* while the route waits for them to time out */

  bool holds_port, reuses_address, one_family, one_family_chosen, ack_timeout_chosen;
  uint8_t traffic_class, ack_timeout;
  uint32_t backlog, unread_requests;
  struct cm_id *listener; /* while this is a request that has not been read */

  enum cm_state state;
  uint32_t peer; /* its number; only that of its process until it has answered */
  bool peer_has_died;
  struct offer own, theirs;
  uint8_t retry_count, responder_resources, initiator_depth, tries_left;
  uint64_t deadline; /* of now_nanoseconds, or 0 */
};

struct cm_command {
  struct cm_channel *channel;
  struct cm_id *id;
  const void *request; /* padded with zeros */
  void *reply;
};

/* Each runs under the lock, and returns 0 or an errno. */
typedef int cm_handler(struct cm_command *command);

/* cm_command.c. Returns the descriptor of a new event channel, or -1 with errno. Takes the lock. */
int cm_open(void);

/* cm_identifier.c */
cm_handler cm_create, cm_destroy, cm_migrate, cm_set_option;
struct cm_id *cm_id_create(struct cm_channel *channel, enum rdma_ucm_port_space space, enum ibv_qp_type type);
void cm_raise(struct cm_id *id, struct rdma_ucm_event_resp event);
void cm_note_read(const void *event);
void cm_set_deadline(struct cm_id *id, uint64_t milliseconds);
void cm_release_channel(void *channel);
void cm_remove_device(void);

/* cm_address.c */
cm_handler cm_bind, cm_listen, cm_resolve_address, cm_resolve_route, cm_query;
void cm_finish_route(struct cm_id *id);
void socket_address_to_gid(const union socket_address *address, uint8_t gid[16]);
bool socket_address_is_any(const union socket_address *address);
bool socket_address_same_host(const union socket_address *a, const union socket_address *b);

/* The port is at the same place in both families. */
static inline uint16_t socket_address_port(const union socket_address *address) {
  return ntohs(address->ipv4.sin_port);
}

/* Binds the identifier to the entry of the GID table that has its source address. False if there is none. */
bool cm_attach(struct cm_id *id);

/* How a queue pair of this identifier reaches `to`. */
struct ib_uverbs_ah_attr cm_address_vector(const struct cm_id *id, const union socket_address *to);

/* cm_port.c. Takes the port of the source address, or any if that is 0. Returns 0 or an errno. */
int cm_port_take(struct cm_id *id);
void cm_port_release(struct cm_id *id);

/* Whether the identifier may share its port with this process's others. Returns 0 or an errno. */
int cm_port_check(const struct cm_id *id, bool reuses_address);

/* The process that holds the port, or else this one. */
unsigned cm_port_holder(enum rdma_ucm_port_space space, uint16_t port);

/* cm_connection.c */
cm_handler cm_connect, cm_accept, cm_reject, cm_disconnect, cm_notify;

/* Tells the peer, in the way that the state calls for, that this end is gone. */
void cm_abandon(struct cm_id *id);
void cm_time_out(struct cm_id *id);

/* cm_queue_pair.c */
cm_handler cm_queue_pair_attributes;

/* The ACK timeout that the route calls for, as a queue pair's exponent. */
uint8_t cm_route_timeout(const struct route *route);

/* cm_multicast.c */
struct cm_membership {
  struct object object;
  struct cm_id *id;
};

cm_handler cm_join, cm_leave;
