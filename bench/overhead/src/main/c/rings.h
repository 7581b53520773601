/*
 * mlx5's rings, written and read with no check, lock or count of free slots: the least that a message can cost. It
 * keeps only what any program needs, which is the id of each request.
 */
#pragma once
#include <endian.h>
#include <infiniband/mlx5dv.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define RING_INLINED static inline __attribute__((always_inline))
#define COMPILER_BARRIER() __asm__ volatile("" ::: "memory")

/* Either orders and drains write-combining memory on x86-64. Which is faster depends on the processor. */
enum fence { STORE_FENCE, LOCKED_INSTRUCTION };

struct send_ring {
  char *entries;
  volatile __be32 *record;
  volatile uint64_t *doorbell;
  uint64_t *ids;
  uint32_t mask, head, number;
};

struct receive_ring {
  char *entries;
  volatile __be32 *record;
  uint64_t *ids;
  uint32_t mask, head;
};

struct completion_ring {
  struct mlx5_cqe64 *entries;
  volatile __be32 *record;
  uint32_t size, consumed;
};

static bool send_ring_open(struct send_ring *ring, struct ibv_qp *qp) {
  struct mlx5dv_qp found = {0};
  if (mlx5dv_init_obj(&(struct mlx5dv_obj){.qp = {qp, &found}}, MLX5DV_OBJ_QP)) return false;
  *ring = (struct send_ring){.entries = found.sq.buf,
                             .record = &found.dbrec[MLX5_SND_DBR],
                             .doorbell = found.bf.reg,
                             .ids = calloc(found.sq.wqe_cnt, sizeof *ring->ids),
                             .mask = found.sq.wqe_cnt - 1,
                             .number = qp->qp_num};
  return ring->ids;
}

/* Of the work queue if there is one, and else of the queue pair. */
static bool receive_ring_open(struct receive_ring *ring, struct ibv_qp *qp, struct ibv_wq *wq) {
  struct mlx5dv_qp pair = {0};
  struct mlx5dv_rwq found = {0};
  struct mlx5dv_obj objects = {.qp = {qp, &pair}, .rwq = {wq, &found}};
  if (mlx5dv_init_obj(&objects, wq ? MLX5DV_OBJ_RWQ : MLX5DV_OBJ_QP)) return false;
  if (!wq) found = (struct mlx5dv_rwq){pair.rq.buf, pair.dbrec, pair.rq.wqe_cnt, pair.rq.stride, 0};
  *ring = (struct receive_ring){.entries = found.buf,
                                .record = &found.dbrec[MLX5_RCV_DBR],
                                .ids = calloc(found.wqe_cnt, sizeof *ring->ids),
                                .mask = found.wqe_cnt - 1};
  return ring->ids && found.stride == sizeof(struct mlx5_wqe_data_seg);
}

static bool completion_ring_open(struct completion_ring *ring, struct ibv_cq *cq) {
  struct mlx5dv_cq found = {0};
  if (mlx5dv_init_obj(&(struct mlx5dv_obj){.cq = {cq, &found}}, MLX5DV_OBJ_CQ)) return false;
  *ring = (struct completion_ring){.entries = found.buf, .record = found.dbrec, .size = found.cqe_cnt};
  return found.cqe_size == sizeof *ring->entries;
}

RING_INLINED void drain_stores(enum fence fence) {
#ifdef __x86_64__
  if (fence == STORE_FENCE) {
    __asm__ volatile("sfence" ::: "memory");
  } else {
    __asm__ volatile("lock addl $0, -64(%%rsp)" ::: "memory", "cc");
  }
#else
  (void)fence;
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

/* A request is counted in segments of 16 bytes, four to an entry. */
RING_INLINED struct mlx5_wqe_ctrl_seg *start_request(struct send_ring *ring, uint64_t id, uint8_t opcode,
                                                     uint8_t segments, bool signalled) {
  uint32_t head = ring->head, slot = head & ring->mask;
  struct mlx5_wqe_ctrl_seg *control = (void *)(ring->entries + slot * MLX5_SEND_WQE_BB);
  ring->ids[slot] = id;
  ring->head = head + (segments + 3) / 4;
  uint64_t words[] = {htobe64((uint64_t)((head & 0xffff) << 8 | opcode) << 32 | ring->number << 8 | segments),
                      htobe64((uint64_t)(signalled ? MLX5_WQE_CTRL_CQ_UPDATE : 0) << 32)};
  memcpy(control, words, sizeof words);
  return control;
}

RING_INLINED struct mlx5_wqe_ctrl_seg *send_ring_write(struct send_ring *ring, uint64_t id, void *local,
                                                       uint32_t length, uint32_t local_key, void *remote,
                                                       uint32_t remote_key, bool signalled) {
  struct mlx5_wqe_ctrl_seg *control = start_request(ring, id, MLX5_OPCODE_RDMA_WRITE, 3, signalled);
  struct mlx5_wqe_raddr_seg *target = (void *)(control + 1);
  *target = (struct mlx5_wqe_raddr_seg){htobe64((uintptr_t)remote), htobe32(remote_key), 0};
  mlx5dv_set_data_seg((void *)(target + 1), length, local_key, (uintptr_t)local);
  return control;
}

/* Only for requests that are all of one size, a power of two of entries, since those never cross the ring's end. */
RING_INLINED struct mlx5_wqe_ctrl_seg *send_ring_inline(struct send_ring *ring, uint64_t id, const void *data,
                                                        uint32_t length, bool signalled) {
  uint8_t segments = 1 + (sizeof(struct mlx5_wqe_inl_data_seg) + length + 15) / 16;
  struct mlx5_wqe_ctrl_seg *control = start_request(ring, id, MLX5_OPCODE_SEND, segments, signalled);
  struct mlx5_wqe_inl_data_seg *header = (void *)(control + 1);
  header->byte_count = htobe32(length | MLX5_INLINE_SEG);
  memcpy(header + 1, data, length);
  return control;
}

RING_INLINED void send_ring_submit(struct send_ring *ring, const struct mlx5_wqe_ctrl_seg *last, enum fence fence) {
  uint64_t first_word;
  COMPILER_BARRIER();
  *ring->record = htobe32(ring->head & 0xffff);
  memcpy(&first_word, last, sizeof first_word);
  drain_stores(fence);
  *ring->doorbell = first_word;
  drain_stores(fence);
}

RING_INLINED uint64_t send_ring_id(const struct send_ring *ring, const struct mlx5_cqe64 *done) {
  return ring->ids[be16toh(done->wqe_counter) & ring->mask];
}

RING_INLINED void receive_ring_add(struct receive_ring *ring, uint64_t id, void *buffer, uint32_t length,
                                   uint32_t key) {
  uint32_t slot = ring->head++ & ring->mask;
  ring->ids[slot] = id;
  mlx5dv_set_data_seg((struct mlx5_wqe_data_seg *)ring->entries + slot, length, key, (uintptr_t)buffer);
}

RING_INLINED void receive_ring_submit(struct receive_ring *ring) {
  COMPILER_BARRIER();
  *ring->record = htobe32(ring->head & 0xffff);
}

RING_INLINED uint64_t receive_ring_id(const struct receive_ring *ring, const struct mlx5_cqe64 *done) {
  return ring->ids[be16toh(done->wqe_counter) & ring->mask];
}

/* NULL if the card has not handed over the next entry. */
RING_INLINED struct mlx5_cqe64 *completion_ring_next(struct completion_ring *ring) {
  struct mlx5_cqe64 *entry = &ring->entries[ring->consumed & (ring->size - 1)];
  uint8_t last = __atomic_load_n(&entry->op_own, __ATOMIC_ACQUIRE);
  if (last >> 4 == MLX5_CQE_INVALID || (last & MLX5_CQE_OWNER_MASK) != !!(ring->consumed & ring->size)) return NULL;
  ring->consumed++;
  return entry;
}

RING_INLINED uint32_t completion_user_index(const struct mlx5_cqe64 *done) {
  return be32toh(done->srqn_uidx) & 0xffffff;
}

RING_INLINED void completion_ring_release(struct completion_ring *ring) {
  COMPILER_BARRIER();
  *ring->record = htobe32(ring->consumed & 0xffffff);
}
