/*
 * Controls of the mlx5 model, for tests and benchmarks. They act on the calling process's own model, and may be called
 * from any thread. `run` exports the path of the library that holds them as MLX5_MODEL_LIBRARY.
 */
#pragma once
#include <stdint.h>

/*
 * Contexts, PDs, MRs, MWs, CQs, channels, QPs, SRQs, WQs, tables, flows, counters and RoCE address handles; and the
 * connection manager's channels, identifiers and memberships.
 */
int model_live_objects(void);

/* How many completion queues raise their events on this interrupt. */
int model_queues_on_vector(int vector);

/* Registered memory, in whole pages for each region, as the kernel charges it. */
long model_pinned_bytes(void);

/*
 * Commands so far that model_fail_command counts: all, queries too, but destroy, dealloc, dereg and detach. Of the
 * connection manager's, reading an event, querying an address, leaving and destroying are never counted or failed.
 */
long model_command_count(void);

/* The nth counted command from now (1 is the next) fails once with this errno. 0 cancels. */
void model_fail_command(int nth, int error);

/* The same for destroy, dealloc, dereg and detach commands. The object stays alive. */
void model_fail_destroy(int nth, int error);

/* Every command first sleeps this long, outside any lock, so that commands from several threads overlap. */
void model_delay_commands(int microseconds);

/*
 * On InfiniBand, the next so many queries for a path get no answer, as when the subnet manager is busy. The kernel
 * gives each a tenth of the timeout of rdma_resolve_route, which fails after ten.
 */
void model_lose_path_queries(int count);

/* Why the last refused command was refused. Valid until the calling thread asks again. */
const char *model_last_refusal(void);

/*
 * A hardware fault on the QP or WQ with this number: it enters ERR, flushes, and except on efa_0 raises QP_FATAL
 * or WQ_FATAL. Returns 0, ENOENT if there is no such queue, or EINVAL if it is in RESET.
 */
int model_fail_queue(uint32_t number);

/*
 * Hot-unplug, for every context open now: DEVICE_FATAL arrives, all else in the context is gone without a flush, and
 * commands and reads of completion channels fail with EIO. Contexts opened later work.
 */
void model_remove_device(void);

/*
 * Takes the port of the host's first device down or up, with PORT_ERR or PORT_ACTIVE. A port that is down carries
 * nothing. efa_0 raises no event, and goes on saying that it is active.
 */
void model_set_port_active(int active);

/* With 1 the kernel is in the middle of updating the clock's rate and origin, so reading those fails with EBUSY. */
void model_set_clock_updating(int updating);

/* With 0, as on MANA, a CQ serves one send queue or one receive queue; further use is refused with EINVAL. */
void model_set_cqs_shareable(int shareable);

/* With 0 the process lacks CAP_NET_RAW: raw packet QPs, flows and controlled Q_Keys are refused with EPERM. */
void model_set_net_raw(int allowed);

/* Registering beyond this many pinned bytes fails with ENOMEM. Negative, as at the start, means no limit. */
void model_set_locked_memory_limit(long bytes);

/* Ways in which other adapters differ, each as its driver in Linux 6.12 or its provider has it. */
enum model_quirk {
  /* MANA: ibv_query_qp fails with EOPNOTSUPP. */
  MODEL_NO_QUERY_QP = 1 << 0,
  /* MANA: the inline size that was asked for comes back as it was, but data sent inline arrives wrong. */
  MODEL_NO_INLINE_DATA = 1 << 1,
  /*
   * ConnectX: a raw packet QP has a state for each direction. After a failed send it is in SQE, still receives, and
   * cannot go back to RTS. After a failed receive or model_fail_queue it still sends, and a query gives EINVAL.
   */
  MODEL_TWO_RAW_STATES = 1 << 2,
  /* ConnectX: a frame does not reach the context that sent it. */
  MODEL_NO_SELF_LOOPBACK = 1 << 3,
  /* irdma: a QP that has been reset after use is refused INIT, with EINVAL. */
  MODEL_NO_REUSE_AFTER_RESET = 1 << 4,
  /* mlx4: IPv6, drop and tag specifications, and IPv4 fields other than the addresses, are refused with EINVAL. */
  MODEL_MLX4_FLOWS = 1 << 5,
  /* bnxt_re: creating a CQ fails, and leaves errno as it was. Other queues fail too, some with ENOMEM. */
  MODEL_FAILS_WITHOUT_ERRNO = 1 << 6,
  /* Hardware iWARP: a read into a region without REMOTE_WRITE fails with LOC_PROT_ERR. */
  MODEL_READS_NEED_REMOTE_WRITE = 1 << 7,
  /* An early efa_0: it raises no completion events, cannot read, or cannot write. Set these before opening a context.
   */
  MODEL_NO_CQ_CHANNEL = 1 << 8,
  MODEL_NO_READS = 1 << 9,
  MODEL_NO_WRITES = 1 << 10,
  /* A kernel without the ioctl interface. Set it before opening a context. */
  MODEL_NO_IOCTL = 1 << 11,
  /* A kernel without on-demand paging, which mlx5 also needs for a dma-buf. Set it before opening a context. */
  MODEL_NO_PAGING = 1 << 12,
  /*
   * ConnectX-6 Dx and later in real-time mode: a CQ that asks only for the wall clock gets seconds and nanoseconds as
   * the two halves of its timestamps. A QP other than raw packet is refused with EOPNOTSUPP if just one of its two CQs
   * does. Set it before opening a context.
   */
  MODEL_REAL_TIME_CLOCK = 1 << 13,
};

/* The sum of the quirks that hold from now on. */
void model_set_quirks(unsigned quirks);

/* What ibv_query_device reports. libmlx5 caches little of it, but set it before opening a context. */
void model_set_vendor(uint32_t vendor_id, uint32_t part_id);

/*
 * As on hns and hfi1, ibv_create_qp grants no more than this, and writes back what it granted. A request with more
 * entries fails with LOC_QP_OP_ERR, and more inline data arrives wrong. Depths cannot be clamped: libmlx5 decides them.
 */
void model_clamp_sends(uint32_t gather_entries, uint32_t inline_bytes);

/*
 * Sets an entry of mlx5_0's GID table to an IPv4 or IPv6 address, or with NULL empties it, and raises GID_CHANGE. An
 * even index is RoCE v1 and an odd one v2. For another network namespace's entry, give the name and the index that its
 * interface has there. Returns 0 or EINVAL.
 */
int model_set_gid(uint32_t index, const char *address, const char *interface, uint32_t interface_index);

/* Empties mlx5_0's GID table, as with RoCE off. The port stays active. */
void model_clear_gids(void);

/* The active MTU of mlx5_0 or mlx5_1, as an ibv_mtu or as Omni-Path's 6 (8192) or 7 (10240). It raises no event. */
void model_set_active_mtu(int device, int code);

/*
 * mlx5_1 answers to 2^lmc LIDs from this one, rounded down, and raises LID_CHANGE. A connected QP takes packets only
 * from the LID that it sends to. Where a GRH is required, addresses without one are refused and packets dropped.
 */
void model_set_infiniband_port(uint16_t lid, int lmc, int grh_required);

/*
 * Out-of-order placement, as with adaptive routing. An RC responder of this process holds back the data of each plain
 * RDMA write of at least this many bytes, so that a later, shorter write lands first. 0 holds none. The data lands just
 * before that queue pair's next read, send, atomic or write with immediate, or before a signalled write completes. Its
 * key is checked again then, and a queue pair that has failed drops it. While `stalled`, as if a packet were lost, held
 * data does not land and those requests wait.
 */
void model_hold_writes(uint32_t bytes, int stalled);

/* Undoes the eight calls above, without events. */
void model_restore_host(void);

/* Decides from now on how efa_0 reorders requests and completions. 0 keeps their order. */
void model_set_seed(uint64_t seed);

/* How many writes model_hold_writes is holding back. */
int model_held_writes(void);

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
 * while paused, with one thread at a time on each queue. They stop early at a full CQ, unless it ignores overruns.
 */

/* The handle of the QP or WQ with this number, valid until that is destroyed; NULL if there is none. */
void *model_queue(uint32_t number);

/* Retires every request posted so far, with a successful completion for each signalled one. */
void model_complete_sends(void *queue);

/* On mlx5: consumes up to count posted receives, each with a successful completion of this length. */
void model_complete_receives(void *queue, uint32_t count, uint32_t length);
