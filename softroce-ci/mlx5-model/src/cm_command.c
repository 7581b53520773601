/* An event channel's descriptor: unpacks each command, applies the failures that a test planned, and dispatches. */
#include <fcntl.h>
#include <unistd.h>

#include "cm.h"
#include "command.h"
#include "descriptor.h"
#include "events.h"
#include "fabric.h"

enum { PADDED_SIZE = 512, NONE = -1 };

/* Besides those of enum trait. */
enum { NEEDS_DEVICE = 1 << 8, OUTLIVES_DEVICE = 1 << 9 };

struct method {
  cm_handler *handler;
  int id_at, reply_at; /* where the request has its identifier, and the address for its reply */
  size_t reply_size;
  unsigned traits;
};

#define AT(request, member) offsetof(struct rdma_ucm_##request, member)
#define REPLY(request, type) AT(request, response), sizeof(struct type)
#define NO_REPLY NONE, 0

/* librdmacm sends the older forms of bind, resolve, query and join only to a kernel without AF_IB. */
static const struct method methods[] = {
    [RDMA_USER_CM_CMD_CREATE_ID] = {cm_create, NONE, REPLY(create_id, rdma_ucm_create_id_resp), 0},
    [RDMA_USER_CM_CMD_DESTROY_ID] = {cm_destroy, AT(destroy_id, id), REPLY(destroy_id, rdma_ucm_destroy_id_resp),
                                     DESTROYS | NEVER_PLANNED | OUTLIVES_DEVICE},
    [RDMA_USER_CM_CMD_MIGRATE_ID] = {cm_migrate, NONE, REPLY(migrate_id, rdma_ucm_migrate_resp), 0},
    [RDMA_USER_CM_CMD_SET_OPTION] = {cm_set_option, AT(set_option, id), NO_REPLY, 0},
    [RDMA_USER_CM_CMD_BIND] = {cm_bind, AT(bind, id), NO_REPLY, 0},
    [RDMA_USER_CM_CMD_LISTEN] = {cm_listen, AT(listen, id), NO_REPLY, 0},
    [RDMA_USER_CM_CMD_RESOLVE_ADDR] = {cm_resolve_address, AT(resolve_addr, id), NO_REPLY, 0},
    [RDMA_USER_CM_CMD_RESOLVE_ROUTE] = {cm_resolve_route, AT(resolve_route, id), NO_REPLY, NEEDS_DEVICE},
    [RDMA_USER_CM_CMD_QUERY] = {cm_query, AT(query, id), REPLY(query, rdma_ucm_query_addr_resp), NEVER_PLANNED},
    [RDMA_USER_CM_CMD_CONNECT] = {cm_connect, AT(connect, id), NO_REPLY, NEEDS_DEVICE},
    [RDMA_USER_CM_CMD_ACCEPT] = {cm_accept, AT(accept, id), NO_REPLY, NEEDS_DEVICE},
    [RDMA_USER_CM_CMD_REJECT] = {cm_reject, AT(reject, id), NO_REPLY, NEEDS_DEVICE},
    [RDMA_USER_CM_CMD_DISCONNECT] = {cm_disconnect, AT(disconnect, id), NO_REPLY, NEEDS_DEVICE},
    [RDMA_USER_CM_CMD_NOTIFY] = {cm_notify, AT(notify, id), NO_REPLY, NEEDS_DEVICE},
    [RDMA_USER_CM_CMD_INIT_QP_ATTR] = {cm_queue_pair_attributes, AT(init_qp_attr, id),
                                       REPLY(init_qp_attr, ib_uverbs_qp_attr), NEEDS_DEVICE},
    [RDMA_USER_CM_CMD_JOIN_MCAST] = {cm_join, AT(join_mcast, id), REPLY(join_mcast, rdma_ucm_create_id_resp),
                                     NEEDS_DEVICE},
    [RDMA_USER_CM_CMD_LEAVE_MCAST] = {cm_leave, NONE, REPLY(destroy_id, rdma_ucm_destroy_id_resp),
                                      DESTROYS | NEVER_PLANNED},
};

static int find_identifier(struct cm_command *command, uint32_t number, unsigned traits) {
  struct cm_id *id = command->id = object_with_number(CM_IDENTIFIER, number);
  if (!id) return refuse(ENOENT, "there is no identifier %u", number);
  if (id->channel != command->channel) return refuse(EINVAL, "the identifier is of another channel");
  if (id->stage == REMOVED && !(traits & OUTLIVES_DEVICE)) return refuse(ENXIO, "the device has been removed");
  return traits & NEEDS_DEVICE && !id->on_device ? refuse(EINVAL, "the identifier has no device yet") : 0;
}

static int execute(int fd, const struct rdma_ucm_cmd_hdr *header) {
  const struct method *method = header->cmd < COUNT(methods) ? &methods[header->cmd] : NULL;
  if (!method || !method->handler) return refuse(ENOSYS, "CM command %u is not modelled", header->cmd);
  _Alignas(8) char request[PADDED_SIZE] = {0}, reply[PADDED_SIZE] = {0};
  memcpy(request, header + 1, MIN(header->in, sizeof request));
  struct cm_command command = {.channel = (void *)events_channel(fd, CM_CHANNEL), .request = request, .reply = reply};
  if (!command.channel) return EBADF;
  int error = planned_error(method->traits);
  if (!error && method->id_at != NONE) {
    error = find_identifier(&command, *(const uint32_t *)(request + method->id_at), method->traits);
  }
  if (!error) error = method->handler(&command);
  if (error || method->reply_at == NONE) return error;
  memcpy(POINTER(*(const uint64_t *)(request + method->reply_at)), reply, MIN(header->out, method->reply_size));
  return 0;
}

/* Closing the channel does not wake a thread that waits on it, and rping's server counts on that. */
static ssize_t get_event(int fd, const struct rdma_ucm_cmd_hdr *header) {
  const struct rdma_ucm_get_event *request = (const void *)(header + 1);
  bool waits = !(fcntl(fd, F_GETFL) & O_NONBLOCK);
  ssize_t size = events_read(fd, POINTER(request->response), header->out, cm_note_read);
  return size < 0 && errno == EBADF && waits ? pause() : size;
}

static ssize_t write_command(int fd, const void *buffer, size_t length) {
  const struct rdma_ucm_cmd_hdr *header = buffer;
  if (length < sizeof *header || length < sizeof *header + header->in) return fail_with(EINVAL);
  if (header->cmd == RDMA_USER_CM_CMD_GET_EVENT) return get_event(fd, header) < 0 ? -1 : (ssize_t)length;
  int error;
  command_delay();
  LOCKED(error = execute(fd, header));
  return error ? fail_with(error) : (ssize_t)length;
}

static int open_channel(void) {
  int error = fabric_join();
  if (error) return fail_with(error);
  struct cm_channel *channel = object_create(CM_CHANNEL, NULL, sizeof *channel, cm_release_channel);
  int fd = events_open(&channel->events, &channel->object);
  if (fd >= 0) {
    descriptor_find(fd)->write = write_command;
    return fd;
  }
  error = errno;
  object_destroy(channel);
  return fail_with(error);
}

int cm_open(void) {
  int fd;
  LOCKED(fd = open_channel());
  return fd;
}
