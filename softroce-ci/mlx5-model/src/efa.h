/* Amazon's EFA: what its driver in Linux 6.12 offers to libefa, and the rings that libefa shares with the device. */
#pragma once
#include <sys/types.h>

#include "command.h"
#include "device.h"

enum efa_limit {
  EFA_MAX_QUEUE_PAIRS = 256,
  EFA_MAX_ADDRESS_HANDLES = 8192,
  EFA_MAX_SEND_DEPTH = 4096,
  EFA_MAX_RECEIVE_DEPTH = 32768,
  EFA_MAX_CQ_ENTRIES = 32768,
  EFA_MAX_GATHER = 2,
  EFA_MAX_SCATTER = 3,
  EFA_MAX_INLINE = 32,
  EFA_MTU = 8928,
  EFA_MAX_RDMA_BYTES = 1 << 30,
  EFA_SUB_CQS = 2,
};

enum efa_operation { EFA_SEND, EFA_READ, EFA_WRITE };

enum efa_status {
  EFA_NOT_YET = -1, /* the model's own: the request is to be tried again, or is with another process */
  EFA_OK,
  EFA_FLUSHED,
  EFA_UNSUPPORTED_OPERATION = 3,
  EFA_BAD_ADDRESS_HANDLE,
  EFA_BAD_LOCAL_KEY,
  EFA_BAD_LOCAL_LENGTH,
  EFA_BAD_REMOTE_KEY,
  EFA_BAD_DESTINATION = 9,
  EFA_RECEIVER_NOT_READY,
  EFA_BAD_REMOTE_LENGTH,
  EFA_BAD_REMOTE_STATUS,
  EFA_UNRESPONSIVE,
  EFA_UNKNOWN_PEER,
};

struct efa_range {
  uint32_t length, key;
  uint64_t address;
};

/* An entry of a send queue. */
struct efa_wqe {
  uint16_t id;
  uint8_t operation : 4, has_immediate : 1, is_inline : 1, : 2;
  uint8_t phase_and_marks;
  uint16_t target;
  uint16_t count; /* of inline bytes, or else of ranges */
  uint32_t immediate;
  uint16_t address_handle, : 16;
  uint32_t qkey;
  uint8_t reserved[12];
  union {
    struct efa_range gather[EFA_MAX_GATHER];
    uint8_t inline_data[EFA_MAX_INLINE];
    struct {
      struct efa_range remote, local;
    };
  };
};

/* A receive is one of these for each of its ranges. */
struct efa_receive_range {
  uint64_t address;
  uint16_t id, length;
  uint32_t key : 24, : 6, is_first : 1, is_last : 1;
};

/* An entry of a CQ. A queue of 16-byte entries lacks the last field. */
struct efa_cqe {
  uint16_t id;
  uint8_t status, flags;
  uint16_t queue_pair, length, address_handle, source;
  uint32_t immediate;
  union {
    uint16_t length_high; /* of a write */
    uint8_t source_gid[16];
  };
};

enum efa_cqe_flag { EFA_OF_SENDS = 1 << 1, EFA_OF_RECEIVES = 2 << 1, EFA_HAS_IMMEDIATE = 1 << 3 };
enum { EFA_OPERATION_SHIFT = 4, EFA_NO_ADDRESS_HANDLE = 0xffff };

/* The start of a CQ or a queue pair. libefa maps parts of its memory, and may unmap them while the device runs. */
struct efa_queue {
  struct object object;
  char *memory;
  size_t size;
};

struct efa_cq {
  struct efa_queue queue;
  uint32_t depth, entry_size, produced[EFA_SUB_CQS];
  const uint32_t *doorbell;
  bool tells_source_gid, armed;
  struct channel *channel;

  /* Entries wait here until the end of the device's turn, and are then written in any order. */
  struct efa_unwritten {
    struct efa_cqe entry;
    uint8_t sub_cq;
  } * unwritten;
  uint32_t unwritten_count;
};

/* A request that the device has taken from the send queue. */
struct efa_request {
  struct efa_wqe wqe;
  uint64_t ticket, link; /* while it is with another process */
  uint64_t not_before, unanswered_since;
  uint8_t refusals;
  bool ended;
};

struct efa_pair {
  struct efa_queue queue;
  uint16_t number;
  bool reliable;
  enum ibv_qp_state state;
  uint32_t qkey, send_psn;
  uint8_t rnr_retry;
  struct ib_uverbs_qp_cap sizes;
  const struct object *domain;
  struct efa_cq *send_cq, *receive_cq;

  const struct efa_wqe *sends;
  const struct efa_receive_range *receives;
  uint32_t receive_ring_size;
  const uint32_t *send_doorbell, *receive_doorbell;
  uint16_t sends_taken, receives_taken;

  struct efa_request *requests;
  uint32_t request_count;
};

struct efa_address_handle {
  struct object object;
  uint16_t number;
  const struct object *domain;
  uint8_t gid[16];
};

/* efa_device.c. The handler that the device of this command has in place of mlx5's. */
command_handler *handler_on_device(const struct command *command, command_handler *usual);
void efa_describe_context(void *driver_reply);
struct efa_address_handle *efa_address_handle_with_number(uint16_t number);

/* A new queue with this much shared memory, or NULL. */
void *efa_queue_create(enum kind kind, struct context *context, size_t size, size_t memory, void (*release)(void *));
void efa_queue_unmap(struct efa_queue *queue);
size_t whole_pages(size_t bytes);

/* What libefa passes to mmap for the queue's memory from this offset on, and the mmap that takes it. */
uint64_t efa_mapping_key(const struct efa_queue *queue, size_t offset);
void *efa_map(size_t length, int protection, off_t key);

/* efa_order.c. Neither changes anything with a seed of 0. */
void efa_shuffle(void *items, size_t count, size_t item_size);
bool efa_holds_back(void);

/* efa_completion_queue.c */
command_handler efa_create_cq, efa_destroy_cq;
void efa_cq_add(struct efa_cq *cq, uint8_t sub_cq, struct efa_cqe entry);

/* Writes the entries that have been added, and raises the event if it is due. */
void efa_cq_write(struct efa_cq *cq);

/* efa_queue_pair.c */
command_handler efa_create_qp, efa_modify_qp, efa_query_qp, efa_destroy_qp;
struct efa_pair *efa_pair_with_number(uint32_t number);
void efa_pair_enter_error(struct efa_pair *pair);

/* Takes the requests that the doorbell has announced. */
void efa_take_requests(struct efa_pair *pair);
void efa_end_request(struct efa_pair *pair, struct efa_request *request, enum efa_status status);
void efa_drop_ended_requests(struct efa_pair *pair);

static inline bool efa_has_receive(const struct efa_pair *pair) {
  return (uint16_t)__atomic_load_n(pair->receive_doorbell, __ATOMIC_ACQUIRE) != pair->receives_taken;
}

/* Consumes the oldest receive, which must be there, and returns the number of its ranges. */
int efa_take_receive(struct efa_pair *pair, struct efa_receive_range ranges[EFA_MAX_SCATTER]);
void efa_end_receive(struct efa_pair *pair, struct efa_cqe entry);

/* Completes every request, and carries none out. */
void efa_complete_sends(struct efa_pair *pair);

/* efa_transport.c. One look at every queue. Returns whether anything was new. */
bool efa_pass(void);

/* A queue pair's number has 16 bits, of which those above these tell its process. */
enum { EFA_INDEX_BITS = 11 };
