/* On-demand paging, re-registration, device memory and dma-bufs: what each refuses. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "fixture.h"

static int advise(const struct host *host, const struct ibv_mr *mr, size_t offset, enum ibv_advise_mr_advice advice) {
  struct ibv_sge range = {(uintptr_t)mr->addr + offset, 1, mr->lkey};
  return ibv_advise_mr(host->pd, advice, IBV_ADVISE_MR_FLAG_FLUSH, &range, 1);
}

TEST(paged_region_pins_nothing_and_faults_only_on_use) {
  struct host host = open_host("mlx5_0");
  size_t page = getpagesize();
  char *pages = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + page, page, PROT_NONE);
  model_set_locked_memory_limit(MEMORY_BYTES);
  struct ibv_mr *mr = MADE(ibv_reg_mr(host.pd, pages, 2 * page, IBV_ACCESS_ON_DEMAND));
  OK(advise(&host, mr, 0, IBV_ADVISE_MR_ADVICE_PREFETCH));
  EQUAL(advise(&host, mr, page, IBV_ADVISE_MR_ADVICE_PREFETCH), EFAULT);
  EQUAL(advise(&host, mr, 0, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE), EPERM);
  EQUAL(advise(&host, host.mr, 0, IBV_ADVISE_MR_ADVICE_PREFETCH), ENOENT);
  model_set_quirks(MODEL_NO_PAGING);
  REFUSED(ibv_reg_mr(host.pd, pages, page, IBV_ACCESS_ON_DEMAND), EOPNOTSUPP);
}

TEST(reregistration_keeps_the_key_only_for_the_simple_rights) {
  struct host host = open_host("mlx5_0");
  struct ibv_mr *mr = MADE(ibv_reg_mr(host.pd, host.memory, 64, 0));
  uint32_t key = mr->rkey;
  OK(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, IBV_ACCESS_REMOTE_READ));
  EQUAL(mr->rkey, key);
  EQUAL(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, IBV_ACCESS_LOCAL_WRITE), IBV_REREG_MR_ERR_CMD);
  EQUAL(errno, EACCES);
  int both = IBV_REREG_MR_CHANGE_ACCESS | IBV_REREG_MR_CHANGE_TRANSLATION;
  OK(ibv_rereg_mr(mr, both, NULL, host.memory, 64, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND));
  EQUAL(mr->rkey == key, false);
  OK(ibv_dereg_mr(mr));
  EQUAL(model_pinned_bytes(), MEMORY_BYTES);
}

TEST(device_memory_is_limited_and_busy_while_registered) {
  struct host host = open_host("mlx5_0");
  struct ibv_alloc_dm_attr most = {.length = 100 << 10};
  struct ibv_dm *memory = MADE(ibv_alloc_dm(host.context, &most));
  REFUSED(ibv_alloc_dm(host.context, &most), ENOMEM);
  REFUSED(ibv_reg_dm_mr(host.pd, memory, 1, most.length, IBV_ACCESS_ZERO_BASED), EINVAL);
  struct ibv_mr *mr = MADE(ibv_reg_dm_mr(host.pd, memory, 0, most.length, IBV_ACCESS_ZERO_BASED));
  EQUAL(ibv_free_dm(memory), EBUSY);
  OK(ibv_dereg_mr(mr));
  OK(ibv_free_dm(memory));
  MADE(ibv_alloc_dm(host.context, &most));
}

TEST(dma_buf_region_needs_a_dma_buf_and_a_range_within_it) {
  struct host host = open_host("mlx5_0");
  int fd = memfd_create("gpu", MFD_ALLOW_SEALING);
  OK(ftruncate(fd, 100));
  REFUSED(ibv_reg_dmabuf_mr(host.pd, 0, 100, 0, fd, 0), EINVAL);
  OK(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK));
  REFUSED(ibv_reg_dmabuf_mr(host.pd, 1, 100, 1, fd, 0), EINVAL);
  REFUSED(ibv_reg_dmabuf_mr(host.pd, 1, 99, 0, fd, 0), EINVAL);
  REFUSED(ibv_reg_dmabuf_mr(host.pd, 0, 100, 0, fd, IBV_ACCESS_MW_BIND), EINVAL);
  REFUSED(ibv_reg_dmabuf_mr(host.pd, 0, 100, 0, -1, 0), EBADF);
  OK(ibv_dereg_mr(MADE(ibv_reg_dmabuf_mr(host.pd, 1, 99, 1, fd, 0))));
}
