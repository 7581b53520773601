#include "window.h"

#include "command.h"
#include "memory.h"

/* It names its region by key, as the card does, so deregistering the region succeeds and leaves the window useless. */
struct window {
  struct keyed_memory memory;
  enum ibv_mw_type type;
  bool bound;
  uint32_t queue_number, region_key;
  uint64_t start_in_region;
};

int allocate_window(struct command *command) {
  const struct ib_uverbs_alloc_mw *request = command->request;
  struct object *domain = object_find(command->context, PROTECTION_DOMAIN, request->pd_handle);
  if (!domain) return EINVAL;
  if (request->mw_type != IBV_MW_TYPE_1 && request->mw_type != IBV_MW_TYPE_2) {
    return refuse(EINVAL, "%u is no window type", request->mw_type);
  }
  struct window *window = keyed_memory_create(MEMORY_WINDOW, domain, sizeof *window, NULL);
  window->type = request->mw_type;
  struct ib_uverbs_alloc_mw_resp *reply = command->reply;
  reply->mw_handle = window->memory.object.number;
  reply->rkey = window->memory.key;
  return 0;
}

int deallocate_window(struct command *command) {
  const struct ib_uverbs_dealloc_mw *request = command->request;
  return destroy_by_handle(command, MEMORY_WINDOW, request->mw_handle, NULL);
}

static struct window *window_with_key(uint32_t key) { return object_with_number(MEMORY_WINDOW, key >> 8); }

char *remote_resolve(const struct queue *responder, uint32_t key, uint64_t start, uint64_t length, unsigned access) {
  const struct window *window = window_with_key(key);
  if (!window) return region_resolve(responder->domain, key, start, length, access);
  if (!window->bound || (window->type == IBV_MW_TYPE_2 && window->queue_number != responder->object.number) ||
      !keyed_memory_allows(&window->memory, responder->domain, key, start, length, access)) {
    return NULL;
  }
  uint64_t start_in_region = window->start_in_region + (start - window->memory.start);
  return region_resolve(responder->domain, window->region_key, start_in_region, length, 0);
}

bool window_can_invalidate(const struct queue *queue, uint32_t key) {
  const struct window *window = window_with_key(key);
  return window && window->type == IBV_MW_TYPE_2 && window->memory.domain == queue->domain &&
         window->memory.key == key && (!window->bound || window->queue_number == queue->object.number);
}

void window_invalidate(uint32_t key) { window_with_key(key)->bound = false; }

static unsigned access_of(const struct mlx5_wqe_mkey_context_seg *settings) {
  uint8_t flags = settings->access_flags;
  return (flags & MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_REMOTE_READ ? IBV_ACCESS_REMOTE_READ : 0) |
         (flags & MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_REMOTE_WRITE ? IBV_ACCESS_REMOTE_WRITE : 0) |
         (flags & MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_ATOMIC ? IBV_ACCESS_REMOTE_ATOMIC : 0);
}

static bool bind_window(struct window *window, const struct queue *queue,
                        const struct mlx5_wqe_mkey_context_seg *settings) {
  const struct mlx5_wqe_umr_klm_seg *range = (const void *)(settings + 1);
  unsigned access = access_of(settings);
  unsigned needed = IBV_ACCESS_MW_BIND | (access & ~IBV_ACCESS_REMOTE_READ ? IBV_ACCESS_LOCAL_WRITE : 0);
  if (window->type == IBV_MW_TYPE_2 && window->bound) return false;
  if (!region_resolve(queue->domain, be32toh(range->mkey), be64toh(range->address), be64toh(settings->len), needed)) {
    return false;
  }
  window->bound = true;
  window->queue_number = queue->object.number;
  window->region_key = be32toh(range->mkey);
  window->start_in_region = be64toh(range->address);
  window->memory.access = access;
  window->memory.start = be64toh(settings->start_addr);
  window->memory.length = be64toh(settings->len);
  return true;
}

int window_execute(struct queue *queue, const struct request *request) {
  const struct mlx5_wqe_umr_ctrl_seg *control = request->segments;
  const struct mlx5_wqe_mkey_context_seg *settings = (const void *)(control + 1);
  uint32_t key = be32toh(request->immediate);
  bool frees = settings->free & MLX5_WQE_MKEY_CONTEXT_FREE;
  if (frees && control->flags & MLX5_WQE_UMR_CTRL_FLAG_CHECK_QPN) {
    if (!window_can_invalidate(queue, key)) return MLX5_CQE_SYNDROME_MW_BIND_ERR;
    window_invalidate(key);
    return SUCCESS;
  }
  struct window *window = window_with_key(key);
  if (!window || window->memory.domain != queue->domain) return MLX5_CQE_SYNDROME_MW_BIND_ERR;
  if (frees) {
    window->bound = false;
  } else if (!bind_window(window, queue, settings)) {
    return MLX5_CQE_SYNDROME_MW_BIND_ERR;
  }
  window->memory.key = (key & ~0xffu) | (be32toh(settings->qpn_mkey) & 0xff);
  return SUCCESS;
}
