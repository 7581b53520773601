#include "memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include "command.h"
#include "device.h"
#include "fork.h"
#include "settings.h"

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

/* EFA's keys have only 24 bits, and so leave out the process. */
enum { EFA_TAG_BITS = 24 - INDEX_BITS };

static bool has_short_keys(const struct object *domain) { return domain->context->device == &efa_device; }

static uint32_t number_in_key(const struct object *domain, uint32_t key) {
  return has_short_keys(domain) ? own_process << INDEX_BITS | key >> EFA_TAG_BITS : key >> 8;
}

void *keyed_memory_create(enum kind kind, struct object *domain, size_t size, void (*release)(void *)) {
  /* A prime period keeps the low byte out of step with the reuse of numbers. */
  static unsigned created;
  struct keyed_memory *memory = object_create(kind, domain->context, size, release);
  memory->domain = object_use(memory, domain);
  uint32_t number = memory->object.number;
  memory->key =
      has_short_keys(domain) ? (number << EFA_TAG_BITS | created % 31) & 0xffffff : number << 8 | created % 251;
  created++;
  return memory;
}

bool keyed_memory_allows(const struct keyed_memory *memory, const struct object *domain, uint32_t key, uint64_t start,
                         uint64_t length, unsigned access) {
  return memory->key == key && memory->domain == domain && !(access & ~memory->access) && start >= memory->start &&
         length <= memory->length && start - memory->start <= memory->length - length;
}

bool fault_in(char *bytes, size_t length, bool for_writing) {
  size_t lead = (uintptr_t)bytes & (getpagesize() - 1);
  int advice = for_writing ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;
  if (!length || !madvise(bytes - lead, lead + length, advice)) return true;
  bool kernel_can_populate = !madvise(bytes - lead, 0, advice);
  return !kernel_can_populate && !msync(bytes - lead, lead + length, MS_ASYNC);
}

char *region_resolve(const struct object *domain, uint32_t key, uint64_t start, uint64_t length, unsigned access) {
  struct region *region = object_with_number(MEMORY_REGION, number_in_key(domain, key));
  if (!region || !keyed_memory_allows(&region->memory, domain, key, start, length, access)) return NULL;
  char *bytes = region->bytes + (start - region->memory.start);
  return region->source != ON_DEMAND || fault_in(bytes, length, access & WRITING_ACCESS) ? bytes : NULL;
}

int check_access(unsigned access) {
  unsigned known = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
                   IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND | IBV_ACCESS_ZERO_BASED | IBV_ACCESS_HUGETLB |
                   IBV_ACCESS_ON_DEMAND;
  unsigned flushes = 3 << 8;        /* newer than the oldest supported headers */
  unsigned optional = 0x3ffu << 20; /* such as relaxed ordering, which a card may ignore */
  access &= ~optional;
  if (access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC) && !(access & IBV_ACCESS_LOCAL_WRITE)) {
    return refuse(EINVAL, "remote write and atomic access need local write access");
  }
  if (access & ~(known | flushes)) return refuse(EINVAL, "unknown access flags in %#x", access);
  if (access & IBV_ACCESS_ON_DEMAND && has_quirk(MODEL_NO_PAGING)) return refuse(EOPNOTSUPP, "there is no paging");
  return access & flushes ? refuse(EOPNOTSUPP, "the card has no flush") : 0;
}

/* Faults the pages in, as pinning does. Of a huge range it tries only the ends, so that sparse files stay cheap. */
static bool can_pin(char *first, size_t size, bool writable) {
  enum { TRIED_AT_EACH_END = 8 << 20 };
  size_t part = MIN(size, (size_t)TRIED_AT_EACH_END);
  return !msync(first, size, MS_ASYNC) && fault_in(first, part, writable) &&
         (part == size || fault_in(first + size - part, part, writable));
}

/* Checks a range of the process's memory, and tells how many bytes registering it would pin. */
static int check_range(uint64_t start, uint64_t length, uint64_t iova, unsigned access, long *pinned) {
  uint64_t in_page = getpagesize() - 1, first = start & ~in_page, last = start + length - 1;
  if ((start ^ iova) & in_page) return refuse(EINVAL, "address and IOVA differ within the page");
  if (!length || last < start || (last | in_page) == UINT64_MAX) {
    return refuse(EINVAL, "the range is empty or wraps around");
  }
  *pinned = 0;
  if (access & IBV_ACCESS_ON_DEMAND) return 0;
  uint64_t size = (last | in_page) + 1 - first;
  long limit = settings.locked_memory_limit;
  if (limit >= 0 && (size > (uint64_t)limit || pinned_total > limit - (long)size)) {
    return refuse(ENOMEM, "the region would pass the locked-memory limit of %ld bytes", limit);
  }
  bool writable = access & WRITING_ACCESS;
  if (!can_pin(POINTER(first), size, writable)) {
    return refuse(EFAULT, "the range is not mapped for %s", writable ? "writing" : "reading");
  }
  *pinned = (long)size;
  return 0;
}

static void set_pinned(struct region *region, long bytes) {
  pinned_total += bytes - region->pinned;
  region->pinned = bytes;
}

static void release_region(void *self) {
  struct region *region = self;
  size_t lead = (uintptr_t)region->bytes & (getpagesize() - 1);
  if (region->source == DMA_BUF) munmap(region->bytes - lead, lead + region->memory.length);
  set_pinned(region, 0);
}

static void place(struct region *region, enum source source, unsigned access, uint64_t start, uint64_t length,
                  char *bytes) {
  region->source = source;
  region->writable = access & WRITING_ACCESS;
  region->memory.access = access;
  region->memory.start = start;
  region->memory.length = length;
  region->bytes = bytes;
}

struct region *region_create(struct object *domain, enum source source, unsigned access, uint64_t start,
                             uint64_t length, char *bytes) {
  struct region *region = keyed_memory_create(MEMORY_REGION, domain, sizeof *region, release_region);
  place(region, source, access, start, length, bytes);
  return region;
}

static enum source source_for(unsigned access) { return access & IBV_ACCESS_ON_DEMAND ? ON_DEMAND : PINNED; }

int register_region(struct command *command) {
  const struct ib_uverbs_reg_mr *request = command->request;
  unsigned access = request->access_flags;
  int error = check_access(access);
  if (error) return error;
  struct object *domain = object_find(command->context, PROTECTION_DOMAIN, request->pd_handle);
  if (!domain) return EINVAL;
  long pinned = 0;
  error = check_range(request->start, request->length, request->hca_va, access, &pinned);
  if (error) return error;

  struct region *region =
      region_create(domain, source_for(access), access, request->hca_va, request->length, POINTER(request->start));
  set_pinned(region, pinned);
  struct ib_uverbs_reg_mr_resp *reply = command->reply;
  reply->mr_handle = region->memory.object.number;
  reply->lkey = reply->rkey = region->memory.key;
  return 0;
}

/* The card changes a few rights in place. For the others the driver makes a new region, which has another key. */
static bool changes_in_place(const struct region *region, unsigned access, bool moves) {
  unsigned simple = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
                    IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_RELAXED_ORDERING;
  return !((region->memory.access ^ access) & ~simple) && !(moves && region->source == ON_DEMAND);
}

int reregister_region(struct command *command) {
  const struct ib_uverbs_rereg_mr *request = command->request;
  unsigned flags = request->flags;
  if (!flags) return refuse(EINVAL, "nothing is to change");
  if (flags & ~IBV_REREG_MR_FLAGS_SUPPORTED) return refuse(EOPNOTSUPP, "flags %#x are unknown", flags);
  struct region *region = object_find(command->context, MEMORY_REGION, request->mr_handle);
  if (!region) return EINVAL;
  if (region->source == ON_CARD || region->source == DMA_BUF) return refuse(EINVAL, "the region is not of the host");
  struct object *domain = region->memory.object.used[0];
  if (flags & IBV_REREG_MR_CHANGE_PD) domain = object_find(command->context, PROTECTION_DOMAIN, request->pd_handle);
  if (!domain) return EINVAL;
  unsigned access = flags & IBV_REREG_MR_CHANGE_ACCESS ? request->access_flags : region->memory.access;
  int error = check_access(access);
  if (error) return error;

  bool moves = flags & IBV_REREG_MR_CHANGE_TRANSLATION, in_place = changes_in_place(region, access, moves);
  if (moves) {
    long pinned = 0;
    error = check_range(request->start, request->length, request->hca_va, access, &pinned);
    if (error) return error;
    place(region, source_for(access), access, request->hca_va, request->length, POINTER(request->start));
    set_pinned(region, pinned);
  } else if (access & WRITING_ACCESS && !region->writable) {
    return refuse(EACCES, "the pages were not taken for writing");
  } else if (!in_place && region->source == ON_DEMAND) {
    return refuse(EOPNOTSUPP, "only the simple rights of a paged region can change");
  }
  region->memory.access = access;
  region->memory.object.used[0]->users--;
  region->memory.object.used[0] = NULL;
  region->memory.domain = object_use(region, domain);
  if (!in_place) region->memory.key = region->memory.object.number << 8 | (uint8_t)(region->memory.key + 1);
  struct ib_uverbs_rereg_mr_resp *reply = command->reply;
  reply->lkey = reply->rkey = region->memory.key;
  return 0;
}

int deregister_region(struct command *command) {
  const struct ib_uverbs_dereg_mr *request = command->request;
  return destroy_by_handle(command, MEMORY_REGION, request->mr_handle, NULL);
}
