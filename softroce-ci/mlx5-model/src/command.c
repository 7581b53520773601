/* A device's command descriptor: unpacks each write, applies the failures that a test planned, and dispatches. */
#include "command.h"

#include <sys/mman.h>
#include <unistd.h>

#include "clock.h"
#include "descriptor.h"
#include "events.h"
#include "settings.h"

enum { PADDED_SIZE = 512 };

struct command_descriptor {
  struct descriptor descriptor;
  struct device *device;
  struct context *context;
  int open_error;
};

enum trait {
  DESTROYS = 1,
  /* The request is the address of the reply and then the start of the extended request, so one handler serves both. */
  LIKE_EXTENDED = 2,
};

/* Only plain commands need the sizes, to tell where the driver's part begins. */
struct method {
  uint32_t code;
  command_handler *handler;
  size_t request_size, reply_size;
  unsigned traits;
};

#define PLAIN(name) IB_USER_VERBS_CMD_##name
#define EXTENDED(name) (IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_##name)
#define WITH_REPLY(name) sizeof(struct ib_uverbs_##name), sizeof(struct ib_uverbs_##name##_resp)
#define NO_REPLY(name) sizeof(struct ib_uverbs_##name), 0

static const struct method methods[] = {
    {PLAIN(GET_CONTEXT), open_context, WITH_REPLY(get_context), 0},
    {PLAIN(QUERY_DEVICE), query_device, WITH_REPLY(query_device), LIKE_EXTENDED},
    {PLAIN(QUERY_PORT), query_port, WITH_REPLY(query_port), 0},
    {PLAIN(ALLOC_PD), allocate_domain, WITH_REPLY(alloc_pd), 0},
    {PLAIN(DEALLOC_PD), deallocate_domain, NO_REPLY(dealloc_pd), DESTROYS},
    {PLAIN(REG_MR), register_region, WITH_REPLY(reg_mr), 0},
    {PLAIN(DEREG_MR), deregister_region, NO_REPLY(dereg_mr), DESTROYS},
    {PLAIN(ALLOC_MW), allocate_window, WITH_REPLY(alloc_mw), 0},
    {PLAIN(DEALLOC_MW), deallocate_window, NO_REPLY(dealloc_mw), DESTROYS},
    {PLAIN(CREATE_AH), create_address_handle, WITH_REPLY(create_ah), 0},
    {PLAIN(DESTROY_AH), destroy_address_handle, NO_REPLY(destroy_ah), DESTROYS},
    {PLAIN(CREATE_COMP_CHANNEL), create_channel, WITH_REPLY(create_comp_channel), 0},
    {PLAIN(CREATE_CQ), create_cq, WITH_REPLY(create_cq), LIKE_EXTENDED},
    {PLAIN(RESIZE_CQ), resize_cq, WITH_REPLY(resize_cq), 0},
    {PLAIN(DESTROY_CQ), destroy_cq, WITH_REPLY(destroy_cq), DESTROYS},
    {PLAIN(CREATE_QP), create_qp, WITH_REPLY(create_qp), LIKE_EXTENDED},
    {PLAIN(MODIFY_QP), modify_qp, NO_REPLY(modify_qp), 0},
    {PLAIN(QUERY_QP), query_qp, WITH_REPLY(query_qp), 0},
    {PLAIN(DESTROY_QP), destroy_qp, WITH_REPLY(destroy_qp), DESTROYS},
    {PLAIN(ATTACH_MCAST), attach_multicast, NO_REPLY(attach_mcast), 0},
    {PLAIN(DETACH_MCAST), detach_multicast, NO_REPLY(detach_mcast), DESTROYS},
    {PLAIN(CREATE_SRQ), create_srq, WITH_REPLY(create_srq), 0},
    {PLAIN(MODIFY_SRQ), modify_srq, NO_REPLY(modify_srq), 0},
    {PLAIN(QUERY_SRQ), query_srq, WITH_REPLY(query_srq), 0},
    {PLAIN(DESTROY_SRQ), destroy_srq, WITH_REPLY(destroy_srq), DESTROYS},
    {EXTENDED(QUERY_DEVICE), query_device, 0, 0, 0},
    {EXTENDED(CREATE_CQ), create_cq, 0, 0, 0},
    {EXTENDED(MODIFY_CQ), moderate_cq, 0, 0, 0},
    {EXTENDED(CREATE_QP), create_qp, 0, 0, 0},
    {EXTENDED(MODIFY_QP), modify_qp, 0, 0, 0},
    {EXTENDED(CREATE_WQ), create_wq, 0, 0, 0},
    {EXTENDED(MODIFY_WQ), modify_wq, 0, 0, 0},
    {EXTENDED(DESTROY_WQ), destroy_wq, 0, 0, DESTROYS},
    {EXTENDED(CREATE_RWQ_IND_TBL), create_table, 0, 0, 0},
    {EXTENDED(DESTROY_RWQ_IND_TBL), destroy_table, 0, 0, DESTROYS},
    {EXTENDED(CREATE_FLOW), create_flow, 0, 0, 0},
    {EXTENDED(DESTROY_FLOW), destroy_flow, 0, 0, DESTROYS},
};

/* Where the four parts lie in the caller's memory. Each driver part follows its core part. */
struct layout {
  const char *request;
  char *reply;
  size_t request_size, driver_request_size, reply_size, driver_reply_size;
};

static long command_count;

long counted_commands(void) { return command_count; }

static bool unpack_extended(const struct ib_uverbs_cmd_hdr *header, size_t length, struct layout *layout) {
  const struct ib_uverbs_ex_cmd_hdr *extended = (const void *)(header + 1);
  size_t headers = sizeof *header + sizeof *extended;
  if (length < headers) return false;
  *layout = (struct layout){.request = (const char *)(extended + 1),
                            .reply = POINTER(extended->response),
                            .request_size = header->in_words * 8,
                            .driver_request_size = extended->provider_in_words * 8,
                            .reply_size = header->out_words * 8,
                            .driver_reply_size = extended->provider_out_words * 8};
  return length == headers + layout->request_size + layout->driver_request_size;
}

static bool unpack_plain(const struct method *method, const struct ib_uverbs_cmd_hdr *header, size_t length,
                         struct layout *layout) {
  if (length < sizeof *header + method->request_size || header->out_words * 4u < method->reply_size) return false;
  size_t skipped = method->traits & LIKE_EXTENDED ? sizeof(uint64_t) : 0;
  *layout = (struct layout){.request = (const char *)(header + 1) + skipped,
                            .request_size = method->request_size - skipped,
                            .driver_request_size = length - sizeof *header - method->request_size,
                            .reply_size = method->reply_size,
                            .driver_reply_size = header->out_words * 4 - method->reply_size};
  if (method->reply_size) memcpy(&layout->reply, header + 1, sizeof layout->reply);
  return true;
}

static int call(const struct method *method, struct command_descriptor *file, const struct layout *layout) {
  _Alignas(8) char request[PADDED_SIZE] = {0}, driver_request[PADDED_SIZE] = {0};
  _Alignas(8) char reply[PADDED_SIZE] = {0}, driver_reply[PADDED_SIZE] = {0};
  memcpy(request, layout->request, MIN(layout->request_size, sizeof request));
  memcpy(driver_request, layout->request + layout->request_size, MIN(layout->driver_request_size, sizeof request));
  struct command command = {.device = file->device,
                            .context = file->context,
                            .request = layout->request_size > sizeof request ? layout->request : request,
                            .driver_request = driver_request,
                            .reply = reply,
                            .driver_reply = driver_reply,
                            .request_size = layout->request_size};
  int error = method->handler(&command);
  file->context = command.context;
  if (error || !layout->reply) return error;
  memcpy(layout->reply, reply, MIN(layout->reply_size, sizeof reply));
  memcpy(layout->reply + layout->reply_size, driver_reply, MIN(layout->driver_reply_size, sizeof reply));
  return 0;
}

static int planned_error(const struct method *method) {
  struct planned_failure *plan = method->traits & DESTROYS ? &settings.destroy_failure : &settings.command_failure;
  if (!(method->traits & DESTROYS)) command_count++;
  if (plan->countdown <= 0 || --plan->countdown) return 0;
  return refuse(plan->error, "the test asked for this command to fail");
}

static int execute(struct command_descriptor *file, const struct ib_uverbs_cmd_hdr *header, size_t length) {
  if (length < sizeof *header) return refuse(EINVAL, "the command has no header");
  const struct method *method = methods;
  while (method->code != header->command) {
    if (++method == methods + COUNT(methods)) return refuse(EOPNOTSUPP, "command %#x is not modelled", header->command);
  }
  struct layout layout;
  bool extended = method->code & IB_USER_VERBS_CMD_FLAG_EXTENDED;
  if (!(extended ? unpack_extended(header, length, &layout) : unpack_plain(method, header, length, &layout))) {
    return refuse(EINVAL, "command %#x has the wrong size", header->command);
  }
  if (method->handler == open_context) {
    if (file->context) return refuse(EINVAL, "the descriptor has a context already");
    /* libmlx5 retries with older layouts, which would hide a failure that came only once. */
    if (!file->open_error) file->open_error = planned_error(method);
    return file->open_error ? file->open_error : call(method, file, &layout);
  }
  if (!file->context) return refuse(EINVAL, "the descriptor has no context yet");
  if (file->context->removed) return refuse(EIO, "the device has been removed");
  int error = planned_error(method);
  return error ? error : call(method, file, &layout);
}

static ssize_t write_command(int fd, const void *buffer, size_t length) {
  int delay = settings.command_delay_microseconds;
  if (delay > 0) usleep(delay);
  lock();
  struct descriptor *file = descriptor_find(fd);
  int error = file && file->write == write_command ? execute((void *)file, buffer, length) : EBADF;
  unlock();
  return error ? fail_with(error) : (ssize_t)length;
}

static void *map_page(size_t length, int protection, off_t offset) {
  enum mlx5_ib_mmap_cmd page = offset / getpagesize() >> 8 & 0xff;
  if (page == MLX5_IB_MMAP_CORE_CLOCK || page == MLX5_IB_MMAP_CLOCK_INFO) {
    lock();
    void *mapping = clock_map(page == MLX5_IB_MMAP_CORE_CLOCK ? CLOCK_COUNTER_PAGE : CLOCK_CONVERSION_PAGE);
    unlock();
    return mapping;
  }
  /* Doorbell registers. Nothing reads them, since the doorbell records in memory say the same. */
  return libc_mmap(NULL, length, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void close_command_descriptor(struct descriptor *self) {
  struct command_descriptor *file = (void *)self;
  if (file->context) object_destroy(file->context);
  free(file);
}

int command_descriptor_open(int fd, struct device *device) {
  struct command_descriptor *file = allocate(sizeof *file);
  file->descriptor = (struct descriptor){.write = write_command, .map = map_page, .close = close_command_descriptor};
  file->device = device;
  if (descriptor_register(fd, &file->descriptor)) return 0;
  free(file);
  return EMFILE;
}

int destroy_by_handle(struct command *command, enum kind kind, uint32_t handle, uint32_t *events_read) {
  struct object *object = object_find(command->context, kind, handle);
  if (!object) return EINVAL;
  if (object->users) return refuse(EBUSY, "the %s is in use by %u others", kind_name(kind), object->users);
  if (events_read) *events_read = object->async_events_read;
  events_withdraw(command->context->async_events, object);
  object_destroy(object);
  return 0;
}
