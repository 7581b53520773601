/* The ioctl interface: a method of an object, with a list of numbered attributes for its arguments and results. */
#pragma once
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "command.h"

/* Runs one ioctl. Returns 0 or an errno. */
int ioctl_execute(struct command *command, struct ib_uverbs_ioctl_hdr *header);

/* NULL if the caller did not pass it. */
struct ib_uverbs_attr *attribute_find(const struct command *command, uint16_t id);

/* A constant, a handle, a descriptor or an input of up to eight bytes. 0 if it is absent. */
uint64_t attribute_value(const struct command *command, uint16_t id);

/* Copies an input, padded with zeros. Returns how long the caller's is, which is 0 if it is absent. */
size_t attribute_read(const struct command *command, uint16_t id, void *target, size_t size);

/* Copies as much of a result as the caller has room for, if it asked for it. */
void attribute_write(const struct command *command, uint16_t id, const void *source, size_t size);

/* Returns the handle or the descriptor of a new object. */
void attribute_set_handle(const struct command *command, uint16_t id, uint64_t handle);

/* The methods that have no counterpart among the write commands. */
command_handler query_gid_table, query_gid_entry, allocate_doorbell_page, free_doorbell_page;
command_handler create_counters, read_counters;
command_handler advise_region, register_dma_buf, allocate_device_memory, free_device_memory, register_device_memory;

/* And those that have. */
command_handler method_get_context, method_open_async_events, method_query_port;
command_handler method_create_cq, method_create_qp, method_create_srq, method_create_wq;
command_handler method_destroy_cq, method_destroy_qp, method_destroy;
