/* Opening, closing and unplugging a context. */
#include "clock.h"
#include "command.h"
#include "device.h"
#include "efa.h"
#include "engine.h"
#include "events.h"
#include "fabric.h"
#include "settings.h"

static void destroy_contents(struct context *context) {
  for (enum kind kind = 0; kind < CONTEXT; kind++) {
    for (struct object *object = object_first(kind), *next; object; object = next) {
      next = object->next;
      if (object->context != context) continue;
      events_withdraw(context->async_events, object);
      object_destroy(object);
    }
  }
}

static void release_context(void *self) {
  struct context *context = self;
  events_shut_down(context->async_events);
  destroy_contents(context);
  if (object_count(CONTEXT) == 1) clock_stop();
}

/* The descriptor for asynchronous events stays readable: DEVICE_FATAL is simply the last event on it. */
void context_remove(struct context *context) {
  if (context->removed || context->kept_by_librdmacm) return;
  context->removed = true;
  destroy_contents(context);
  raise_port_event(context, 0, IBV_EVENT_DEVICE_FATAL);
}

int context_open_events(struct context *context, int *fd) {
  if (context->async_events) return refuse(EOPNOTSUPP, "a second descriptor for asynchronous events is not modelled");
  *fd = events_open(&context->async_events, NULL);
  return *fd < 0 ? refuse(errno, "the host has no descriptor for asynchronous events") : 0;
}

static void describe_mlx5_context(struct command *command) {
  const struct mlx5_ib_alloc_ucontext_req_v2 *driver_request = command->driver_request;
  bool allocates_uars = driver_request->lib_caps & MLX5_LIB_CAP_DYN_UAR && !has_quirk(MODEL_NO_IOCTL);
  *(struct mlx5_ib_alloc_ucontext_resp *)command->driver_reply = (struct mlx5_ib_alloc_ucontext_resp){
      .qp_tab_size = MAX_QUEUE_PAIRS,
      .bf_reg_size = 512,
      .tot_bfregs = allocates_uars ? 0 : driver_request->total_num_bfregs,
      .cache_line_size = 64,
      .max_sq_desc_sz = MAX_SEND_WQE_BYTES,
      .max_rq_desc_sz = MAX_RECEIVE_WQE_BYTES,
      .max_send_wqebb = MAX_QUEUE_DEPTH,
      .max_recv_wr = MAX_QUEUE_DEPTH,
      .max_srq_recv_wr = MAX_QUEUE_DEPTH,
      .num_ports = 1,
      .comp_mask = MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_CORE_CLOCK_OFFSET | MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_ECE |
                   (has_quirk(MODEL_REAL_TIME_CLOCK) ? MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_REAL_TIME_TS : 0),
      .response_length = sizeof(struct mlx5_ib_alloc_ucontext_resp),
      .cqe_version = 1,
      .cmds_supp_uhw = MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE | MLX5_USER_CMDS_SUPP_UHW_CREATE_AH,
      .eth_min_inline = MLX5_USER_INLINE_MODE_NONE,
      .clock_info_versions = 1 << MLX5_IB_CLOCK_INFO_V1,
  };
}

int context_create(struct command *command) {
  int error = fabric_join();
  if (error) return error;
  struct context *context = object_create(CONTEXT, NULL, sizeof *context, release_context);
  context->device = command->device;
  error = clock_start();
  if (!error) error = engine_start();
  if (error) {
    object_destroy(context);
    return refuse(error, "the host is short of descriptors, memory or threads");
  }
  command->context = context;
  if (command->device == &efa_device) {
    efa_describe_context(command->driver_reply);
  } else {
    describe_mlx5_context(command);
  }
  return 0;
}

int open_context(struct command *command) {
  int fd = -1, error = context_create(command);
  if (error) return error;
  error = context_open_events(command->context, &fd);
  if (error) {
    object_destroy(command->context);
    command->context = NULL;
  }
  *(struct ib_uverbs_get_context_resp *)command->reply = (struct ib_uverbs_get_context_resp){fd, COMPLETION_VECTORS};
  return error;
}
