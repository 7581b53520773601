/*
 * Controls of the mlx5 model, for tests and benchmarks. They act on the calling process's own model, and may be called
 * from any thread. `run` exports the path of the library that holds them as MLX5_MODEL_LIBRARY.
 */
#pragma once
#include <stdint.h>

/* Contexts, PDs, MRs, MWs, CQs, channels, QPs, SRQs, WQs, tables, flows and RoCE address handles. */
int model_live_objects(void);

/* Registered memory, in whole pages for each region, as the kernel charges it. */
long model_pinned_bytes(void);

/* Commands so far that model_fail_command counts: all, queries too, but destroy, dealloc, dereg and detach. */
long model_command_count(void);

/* The nth counted command from now (1 is the next) fails once with this errno. 0 cancels. */
void model_fail_command(int nth, int error);

/* The same for destroy, dealloc, dereg and detach commands. The object stays alive. */
void model_fail_destroy(int nth, int error);

/* Every command first sleeps this long, outside any lock, so that commands from several threads overlap. */
void model_delay_commands(int microseconds);

/* Why the last refused command was refused. Valid until the calling thread asks again. */
const char *model_last_refusal(void);

/*
 * A hardware fault on the QP or WQ with this number: it enters ERR, flushes, and raises QP_FATAL or WQ_FATAL.
 * Returns 0, ENOENT if there is no such queue, or EINVAL if it is in RESET.
 */
int model_fail_queue(uint32_t number);

/*
 * Hot-unplug, for every context open now: DEVICE_FATAL arrives, all else in the context is gone without a flush, and
 * commands and reads of completion channels fail with EIO. Contexts opened later work.
 */
void model_remove_device(void);

/* Takes the port of mlx5_0 down or up, with PORT_ERR or PORT_ACTIVE. A port that is down carries nothing. */
void model_set_port_active(int active);

/* With 0, as on MANA, a CQ serves one send queue or one receive queue; further use is refused with EINVAL. */
void model_set_cqs_shareable(int shareable);

/* With 0 the process lacks CAP_NET_RAW: raw packet QPs, flows and controlled Q_Keys are refused with EPERM. */
void model_set_net_raw(int allowed);

/* Registering beyond this many pinned bytes fails with ENOMEM. Negative, as at the start, means no limit. */
void model_set_locked_memory_limit(long bytes);

/* An Ethernet frame, without its FCS, arrives on mlx5_0. It is steered before the call returns, even while paused. */
void model_inject_frame(const void *frame, uint32_t length);

/* Frames that matched a rule but found no buffer or no ready queue. */
long model_dropped_frames(void);

/* With 1 the device thread sleeps; the call returns once it has stopped. */
void model_set_paused(int paused);

/* Executes everything posted so far, and raises the completion events that are due, in the caller's thread. */
void model_progress(void);

/*
 * For benchmarks. The two completing calls take no lock, check no key, move no data and raise no event. Use them only
 * while paused, with one thread at a time on each queue. They stop early at a full CQ.
 */

/* The handle of the QP or WQ with this number, valid until that is destroyed; NULL if there is none. */
void *model_queue(uint32_t number);

/* Retires every request posted so far, with a successful completion for each signalled one. */
void model_complete_sends(void *queue);

/* Consumes up to count posted receives, each with a successful completion of this length. */
void model_complete_receives(void *queue, uint32_t count, uint32_t length);
