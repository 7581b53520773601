#include "memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include "command.h"
#include "fork.h"
#include "settings.h"

struct region {
  struct keyed_memory memory;
  char *bytes;
  long pinned;
};

static long pinned_total;

AFTER_FORK(forget_pins) { pinned_total = 0; }

long pinned_bytes(void) { return pinned_total; }

int allocate_domain(struct command *command) {
  struct object *domain = object_create(PROTECTION_DOMAIN, command->context, sizeof *domain, NULL);
  ((struct ib_uverbs_alloc_pd_resp *)command->reply)->pd_handle = domain->number;
  ((struct mlx5_ib_alloc_pd_resp *)command->driver_reply)->pdn = domain->number;
  return 0;
}

int deallocate_domain(struct command *command) {
  const struct ib_uverbs_dealloc_pd *request = command->request;
  return destroy_by_handle(command, PROTECTION_DOMAIN, request->pd_handle, NULL);
}

void *keyed_memory_create(enum kind kind, struct object *domain, size_t size, void (*release)(void *)) {
  /* A prime period keeps the low byte out of step with the reuse of numbers. */
  static unsigned created;
  struct keyed_memory *memory = object_create(kind, domain->context, size, release);
  memory->domain = object_use(memory, domain);
  memory->key = memory->object.number << 8 | created++ % 251;
  return memory;
}

bool keyed_memory_allows(const struct keyed_memory *memory, const struct object *domain, uint32_t key, uint64_t start,
                         uint64_t length, unsigned access) {
  return memory->key == key && memory->domain == domain && !(access & ~memory->access) && start >= memory->start &&
         length <= memory->length && start - memory->start <= memory->length - length;
}

char *region_resolve(const struct object *domain, uint32_t key, uint64_t start, uint64_t length, unsigned access) {
  struct region *region = object_with_number(MEMORY_REGION, key >> 8);
  if (!region || !keyed_memory_allows(&region->memory, domain, key, start, length, access)) return NULL;
  return region->bytes + (start - region->memory.start);
}

static int check_access(unsigned access) {
  unsigned known = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
                   IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND | IBV_ACCESS_ZERO_BASED | IBV_ACCESS_HUGETLB;
  unsigned flushes = 3 << 8;        /* newer than the oldest supported headers */
  unsigned optional = 0x3ffu << 20; /* such as relaxed ordering, which a card may ignore */
  access &= ~optional;
  if (access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC) && !(access & IBV_ACCESS_LOCAL_WRITE)) {
    return refuse(EINVAL, "remote write and atomic access need local write access");
  }
  if (access & ~(known | IBV_ACCESS_ON_DEMAND | flushes)) return refuse(EINVAL, "unknown access flags in %#x", access);
  return access & ~known ? refuse(EOPNOTSUPP, "the card has neither on-demand paging nor flush") : 0;
}

/* Faults the pages in, as pinning does. Of a huge range it tries only the ends, so that sparse files stay cheap. */
static bool can_pin(char *first, size_t size, bool writable) {
  enum { TRIED_AT_EACH_END = 8 << 20 };
  int advice = writable ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;
  if (msync(first, size, MS_ASYNC)) return false;
  bool kernel_can_populate = !madvise(first, 0, advice);
  if (!kernel_can_populate) return true;
  size_t part = MIN(size, (size_t)TRIED_AT_EACH_END);
  return !madvise(first, part, advice) && (part == size || !madvise(first + size - part, part, advice));
}

static void release_region(void *self) { pinned_total -= ((struct region *)self)->pinned; }

int register_region(struct command *command) {
  const struct ib_uverbs_reg_mr *request = command->request;
  uint64_t in_page = getpagesize() - 1;
  if ((request->start ^ request->hca_va) & in_page) return refuse(EINVAL, "address and IOVA differ within the page");
  int error = check_access(request->access_flags);
  if (error) return error;
  struct object *domain = object_find(command->context, PROTECTION_DOMAIN, request->pd_handle);
  if (!domain) return EINVAL;

  uint64_t first = request->start & ~in_page, last = request->start + request->length - 1;
  if (!request->length || last < request->start || (last | in_page) == UINT64_MAX) {
    return refuse(EINVAL, "the range is empty or wraps around");
  }
  uint64_t size = (last | in_page) + 1 - first;
  long limit = settings.locked_memory_limit;
  if (limit >= 0 && (size > (uint64_t)limit || pinned_total > limit - (long)size)) {
    return refuse(ENOMEM, "the region would pass the locked-memory limit of %ld bytes", limit);
  }
  bool writable = request->access_flags & (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);
  if (!can_pin(POINTER(first), size, writable)) {
    return refuse(EFAULT, "the range is not mapped for %s", writable ? "writing" : "reading");
  }

  struct region *region = keyed_memory_create(MEMORY_REGION, domain, sizeof *region, release_region);
  region->memory.access = request->access_flags;
  region->memory.start = request->hca_va;
  region->memory.length = request->length;
  region->bytes = POINTER(request->start);
  region->pinned = size;
  pinned_total += size;
  struct ib_uverbs_reg_mr_resp *reply = command->reply;
  reply->mr_handle = region->memory.object.number;
  reply->lkey = reply->rkey = region->memory.key;
  return 0;
}

int deregister_region(struct command *command) {
  const struct ib_uverbs_dereg_mr *request = command->request;
  return destroy_by_handle(command, MEMORY_REGION, request->mr_handle, NULL);
}
