/* On-demand paging: ibv_advise_mr. */
#include "ioctl.h"
#include "memory.h"
#include "settings.h"

/* Without `waits`, the kernel checks only the key and leaves the rest to a worker, whose failures nobody hears of. */
static int prefetch(const struct object *domain, const struct ib_uverbs_sge *range, uint64_t advice, bool waits) {
  const struct region *region = object_with_number(MEMORY_REGION, range->lkey >> 8);
  if (!region || region->memory.key != range->lkey || (region->source != ON_DEMAND && region->source != DMA_BUF)) {
    return refuse(ENOENT, "key %#x is not that of a region with on-demand paging", range->lkey);
  }
  bool writes = advice == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE;
  if (region->memory.domain != domain) return refuse(EPERM, "the region is of another domain");
  if (writes && !region->writable) return refuse(EPERM, "the region is not writable");
  bool done = keyed_memory_allows(&region->memory, domain, range->lkey, range->addr, range->length, 0) &&
              (advice == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT ||
               fault_in(region->bytes + (range->addr - region->memory.start), range->length, writes));
  return done || !waits ? 0 : refuse(EFAULT, "the range is outside the region, or has no pages");
}

int advise_region(struct command *command) {
  const struct object *domain =
      object_find(command->context, PROTECTION_DOMAIN, attribute_value(command, UVERBS_ATTR_ADVISE_MR_PD_HANDLE));
  if (!domain) return EINVAL;
  uint64_t advice = attribute_value(command, UVERBS_ATTR_ADVISE_MR_ADVICE);
  uint64_t flags = attribute_value(command, UVERBS_ATTR_ADVISE_MR_FLAGS);
  const struct ib_uverbs_attr *list = attribute_find(command, UVERBS_ATTR_ADVISE_MR_SGE_LIST);
  if (flags & ~IB_UVERBS_ADVISE_MR_FLAG_FLUSH) return refuse(EINVAL, "the flags of the advice are unknown");
  if (!list->len || list->len % sizeof(struct ib_uverbs_sge)) return refuse(EINVAL, "the list has the wrong length");
  if (advice > IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT || has_quirk(MODEL_NO_PAGING)) {
    return refuse(EOPNOTSUPP, "the advice is not supported");
  }
  const struct ib_uverbs_sge *ranges = POINTER(list->data);
  int error = 0;
  for (size_t i = 0; !error && i < list->len / sizeof *ranges; i++) error = prefetch(domain, &ranges[i], advice, flags);
  return error;
}
