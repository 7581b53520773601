/* A device's command descriptor: unpacks each command, applies the failures that a test planned, and dispatches. */
#include "command.h"

#include <sys/mman.h>
#include <unistd.h>

#include "clock.h"
#include "descriptor.h"
#include "efa.h"
#include "events.h"
#include "ioctl.h"
#include "memory.h"
#include "settings.h"

enum { PADDED_SIZE = 512 };

struct command_descriptor {
  struct descriptor descriptor;
  struct device *device;
  struct context *context;
  int open_error;
  bool for_librdmacm;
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
    {PLAIN(GET_CONTEXT), open_context, WITH_REPLY(get_context), OPENS_CONTEXT},
    {PLAIN(QUERY_DEVICE), query_device, WITH_REPLY(query_device), LIKE_EXTENDED},
    {PLAIN(QUERY_PORT), query_port, WITH_REPLY(query_port), 0},
    {PLAIN(ALLOC_PD), allocate_domain, WITH_REPLY(alloc_pd), 0},
    {PLAIN(DEALLOC_PD), deallocate_domain, NO_REPLY(dealloc_pd), DESTROYS},
    {PLAIN(REG_MR), register_region, WITH_REPLY(reg_mr), 0},
    {PLAIN(REREG_MR), reregister_region, WITH_REPLY(rereg_mr), 0},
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
    {PLAIN(OPEN_XRCD), open_xrc_domain, WITH_REPLY(open_xrcd), 0},
    {PLAIN(CLOSE_XRCD), close_xrc_domain, NO_REPLY(close_xrcd), DESTROYS},
    {PLAIN(CREATE_XSRQ), create_typed_srq, sizeof(struct ib_uverbs_create_xsrq),
     sizeof(struct ib_uverbs_create_srq_resp), 0},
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

static long command_count;

long counted_commands(void) { return command_count; }

int planned_error(unsigned traits) {
  if (!(traits & DESTROYS) && object_check_room()) return ENOMEM;
  if (traits & NEVER_PLANNED) return 0;
  struct planned_failure *plan = traits & DESTROYS ? &settings.destroy_failure : &settings.command_failure;
  if (!(traits & DESTROYS)) command_count++;
  if (plan->countdown <= 0 || --plan->countdown) return 0;
  return refuse(plan->error, "the test asked for this command to fail");
}

static int admit(const struct command *command, unsigned traits) {
  if (traits & OPENS_CONTEXT) {
    if (command->context) return refuse(EINVAL, "the descriptor has a context already");
    /* libmlx5 retries with older layouts, which would hide a failure that came only once. */
    if (!*command->open_error) *command->open_error = planned_error(traits);
    return *command->open_error;
  }
  if (!command->context) return refuse(EINVAL, "the descriptor has no context yet");
  return command->context->removed ? refuse(EIO, "the device has been removed") : planned_error(traits);
}

static void copy_part(void *target, const void *source, size_t size) {
  if (size) memcpy(target, source, MIN(size, (size_t)PADDED_SIZE));
}

int command_run(struct command *command, command_handler *handler, unsigned traits, struct layout layout) {
  int error = admit(command, traits);
  if (error) return error;
  _Alignas(8) char request[PADDED_SIZE] = {0}, driver_request[PADDED_SIZE] = {0};
  _Alignas(8) char reply[PADDED_SIZE] = {0}, driver_reply[PADDED_SIZE] = {0};
  copy_part(request, layout.request.bytes, layout.request.size);
  copy_part(driver_request, layout.driver_request.bytes, layout.driver_request.size);
  struct command padded = *command;
  padded.request = layout.request.size > sizeof request ? layout.request.bytes : request;
  padded.request_size = layout.request.size;
  padded.driver_request = driver_request;
  padded.reply = reply;
  padded.driver_reply = driver_reply;
  error = handler_on_device(command, handler)(&padded);
  command->context = padded.context;
  if (error) return error;
  copy_part(layout.reply.bytes, reply, layout.reply.size);
  copy_part(layout.driver_reply.bytes, driver_reply, layout.driver_reply.size);
  return 0;
}

static const struct method *find_method(uint32_t code) {
  for (const struct method *method = methods; method < methods + COUNT(methods); method++) {
    if (method->code == code) return method;
  }
  refuse(EOPNOTSUPP, "command %#x is not modelled", code);
  return NULL;
}

int command_invoke_write(struct command *command, uint32_t code, struct layout layout) {
  const struct method *method = find_method(code);
  if (!method) return EOPNOTSUPP;
  if (layout.request.size < method->request_size || layout.reply.size < method->reply_size) {
    return refuse(ENOSPC, "command %#x is cut short", code);
  }
  if (method->traits & LIKE_EXTENDED) {
    layout.request = (struct part){layout.request.bytes + sizeof(uint64_t), layout.request.size - sizeof(uint64_t)};
  }
  return command_run(command, method->handler, method->traits, layout);
}

/* In a write, each driver part follows its core part. */
static struct layout adjoin(const void *request, size_t request_size, size_t driver_request_size, uint64_t reply,
                            size_t reply_size, size_t driver_reply_size) {
  return (struct layout){{(char *)request, request_size},
                         {(char *)request + request_size, driver_request_size},
                         {POINTER(reply), reply ? reply_size : 0},
                         {POINTER(reply + reply_size), reply ? driver_reply_size : 0}};
}

static bool unpack_extended(const struct ib_uverbs_cmd_hdr *header, size_t length, struct layout *layout) {
  const struct ib_uverbs_ex_cmd_hdr *extended = (const void *)(header + 1);
  size_t headers = sizeof *header + sizeof *extended, word = 8;
  if (length < headers) return false;
  *layout = adjoin(extended + 1, header->in_words * word, extended->provider_in_words * word, extended->response,
                   header->out_words * word, extended->provider_out_words * word);
  return length == headers + layout->request.size + layout->driver_request.size;
}

static bool unpack_plain(const struct method *method, const struct ib_uverbs_cmd_hdr *header, size_t length,
                         struct layout *layout) {
  size_t room = header->out_words * sizeof(uint32_t);
  if (length < sizeof *header + method->request_size || room < method->reply_size) return false;
  uint64_t reply = 0;
  if (method->reply_size) memcpy(&reply, header + 1, sizeof reply);
  *layout = adjoin(header + 1, method->request_size, length - sizeof *header - method->request_size, reply,
                   method->reply_size, room - method->reply_size);
  return true;
}

static int write_execute(struct command *command, const struct ib_uverbs_cmd_hdr *header, size_t length) {
  if (length < sizeof *header) return refuse(EINVAL, "the command has no header");
  const struct method *method = find_method(header->command);
  if (!method) return EOPNOTSUPP;
  struct layout layout;
  bool extended = method->code & IB_USER_VERBS_CMD_FLAG_EXTENDED;
  if (!(extended ? unpack_extended(header, length, &layout) : unpack_plain(method, header, length, &layout))) {
    return refuse(EINVAL, "command %#x has the wrong size", header->command);
  }
  return command_invoke_write(command, method->code, layout);
}

void command_delay(void) {
  int delay = settings.command_delay_microseconds;
  if (delay > 0) usleep(delay);
}

/* Runs a write of this length, or else the ioctl. Returns 0 or an errno. */
static int execute(int fd, const void *written, size_t length, struct ib_uverbs_ioctl_hdr *ioctl) {
  int error = EBADF;
  command_delay();
  lock();
  struct command_descriptor *file = (void *)descriptor_find(fd);
  if (file && file->descriptor.map) {
    struct command command = {.device = file->device, .context = file->context, .open_error = &file->open_error};
    error = ioctl ? ioctl_execute(&command, ioctl) : write_execute(&command, written, length);
    file->context = command.context;
    if (file->context) file->context->kept_by_librdmacm = file->for_librdmacm;
  }
  unlock();
  return error;
}

static ssize_t write_command(int fd, const void *buffer, size_t length) {
  int error = execute(fd, buffer, length, NULL);
  return error ? fail_with(error) : (ssize_t)length;
}

static int ioctl_command(int fd, unsigned long request, void *argument) {
  int error = request != RDMA_VERBS_IOCTL || has_quirk(MODEL_NO_IOCTL) ? ENOTTY : execute(fd, NULL, 0, argument);
  return error ? fail_with(error) : 0;
}

static void *map_page(size_t length, int protection, off_t offset) {
  enum mlx5_ib_mmap_cmd page = offset / getpagesize() >> 8 & 0xff;
  if (page == MLX5_IB_MMAP_CORE_CLOCK || page == MLX5_IB_MMAP_CLOCK_INFO) {
    lock();
    void *mapping = clock_map(page == MLX5_IB_MMAP_CORE_CLOCK ? CLOCK_COUNTER_PAGE : CLOCK_CONVERSION_PAGE);
    unlock();
    return mapping;
  }
  if (page == MLX5_IB_MMAP_DEVICE_MEM) {
    off_t code = offset / getpagesize();
    lock();
    void *mapping = device_memory_map((code & 0xff) | code >> 16 << 8, length);
    unlock();
    return mapping;
  }
  /* Doorbell registers. The model ignores them, since the doorbell records say the same, but a test may read them. */
  return libc_mmap(NULL, length, protection | PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void close_command_descriptor(struct descriptor *self) {
  struct command_descriptor *file = (void *)self;
  if (file->context) object_destroy(file->context);
  free(file);
}

int command_descriptor_open(int fd, struct device *device, bool for_librdmacm) {
  struct command_descriptor *file = allocate(sizeof *file);
  file->descriptor = (struct descriptor){.write = write_command,
                                         .ioctl = ioctl_command,
                                         .map = device == &efa_device ? efa_map : map_page,
                                         .close = close_command_descriptor};
  file->device = device;
  file->for_librdmacm = for_librdmacm;
  if (descriptor_register(fd, &file->descriptor)) return 0;
  free(file);
  return EMFILE;
}

int destroy_by_handle(struct command *command, enum kind kind, uint32_t handle, uint32_t *events_read) {
  struct object *object = object_find(command->context, kind, handle);
  if (!object) return EINVAL;
  if (object->users) return refuse(EBUSY, "the %s is in use by %u others", kind_name(kind), object->users);
  if (events_read) *events_read = object->events_read;
  events_withdraw(command->context->async_events, object);
  object_destroy(object);
  return 0;
}
