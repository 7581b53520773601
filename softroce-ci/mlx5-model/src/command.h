/* The commands of <rdma/ib_user_verbs.h>. Each handler runs under the lock, and returns 0 or an errno. */
#pragma once
#include <rdma/ib_user_verbs.h>
#include <rdma/mlx5-abi.h>

#include "object.h"

/*
 * A request and a reply each have a part for the kernel's core and a part for the driver. All are padded with
 * zeros, so a handler may use the newest layout whatever the library sent.
 */
struct command {
  struct device *device;
  struct context *context;
  const void *request, *driver_request;
  void *reply, *driver_reply;
  size_t request_size;
  struct ib_uverbs_ioctl_hdr *ioctl; /* NULL for a write */
  int *open_error;                   /* the planned failure of the descriptor's first attempt at a context */
};

typedef int command_handler(struct command *command);

enum trait {
  DESTROYS = 1,
  /* The request is the address of the reply and then the start of the extended request, so one handler serves both. */
  LIKE_EXTENDED = 2,
  OPENS_CONTEXT = 4,
  /* Tests can neither count nor fail it: libmlx5 sends it when it sees fit, and may crash later if it failed. */
  NEVER_PLANNED = 8,
  /* An ioctl method whose first two driver attributes are the driver's parts of the write command. */
  HAS_DRIVER_PARTS = 16,
};

/* Where the four parts lie in the caller's memory. */
struct layout {
  struct part {
    char *bytes;
    size_t size;
  } request, driver_request, reply, driver_reply;
};

/* Checks the context, applies the failure that a test planned, and calls the handler with padded copies of the parts.
 */
int command_run(struct command *command, command_handler *handler, unsigned traits, struct layout layout);

/* The same for the write command with this code. */
int command_invoke_write(struct command *command, uint32_t code, struct layout layout);

/* The two halves of open_context, which the ioctl interface takes one at a time. */
command_handler context_create;
int context_open_events(struct context *context, int *fd);

command_handler open_context, query_device, query_port;
command_handler allocate_domain, deallocate_domain, register_region, reregister_region, deregister_region;
command_handler allocate_window, deallocate_window;
command_handler create_address_handle, destroy_address_handle;
command_handler create_channel, create_cq, resize_cq, moderate_cq, destroy_cq;
command_handler create_qp, create_rss_qp, modify_qp, query_qp, destroy_qp;
command_handler create_srq, create_typed_srq, modify_srq, query_srq, destroy_srq;
command_handler open_xrc_domain, close_xrc_domain;
command_handler create_wq, modify_wq, destroy_wq, create_table, destroy_table;
command_handler create_flow, destroy_flow, attach_multicast, detach_multicast;

/* Destroys an object unless it is in use. `events_read`, if given, gets the count that libibverbs then waits for. */
int destroy_by_handle(struct command *command, enum kind kind, uint32_t handle, uint32_t *events_read);

/* Counts a command with these traits, and returns the errno with which it is to fail, or 0. */
int planned_error(unsigned traits);

/* Sleeps as model_delay_commands has asked. Call it without the lock. */
void command_delay(void);

long counted_commands(void);
