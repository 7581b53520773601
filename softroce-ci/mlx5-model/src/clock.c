#include "clock.h"

#include <rdma/mlx5-abi.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "descriptor.h"
#include "fork.h"
#include "object.h"
#include "settings.h"

/* nanoseconds = cycles * MULTIPLIER >> SHIFT. This shift overflows only after three days, so it is never rebased. */
enum { SHIFT = 16, MULTIPLIER = (1000000ull << SHIFT) / CLOCK_KILOHERTZ };

uint64_t clock_cycles;
static int pages_fd = -1;
static char *pages;

static uint64_t read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000ull + time.tv_nsec;
}

uint64_t now_nanoseconds(void) { return read_clock(CLOCK_MONOTONIC); }

uint64_t clock_tick(void) {
  clock_cycles = ((unsigned __int128)now_nanoseconds() << SHIFT) / MULTIPLIER;
  if (pages) __atomic_store_n((uint64_t *)pages, htobe64(clock_cycles), __ATOMIC_RELEASE);
  return clock_cycles;
}

uint64_t clock_real_time(void) {
  uint64_t now = read_clock(CLOCK_REALTIME);
  return now / 1000000000 << 32 | now % 1000000000;
}

static struct mlx5_ib_clock_info *conversion_page(void) {
  return (void *)(pages + CLOCK_CONVERSION_PAGE * getpagesize());
}

void model_set_clock_updating(int updating) {
  LOCKED(if (pages) conversion_page()->sign = updating ? MLX5_IB_CLOCK_INFO_KERNEL_UPDATING : 0);
}

int clock_start(void) {
  if (pages) return 0;
  size_t size = CLOCK_PAGE_COUNT * getpagesize();
  int fd = memfd_create("mlx5-model-clock", MFD_CLOEXEC);
  if (fd < 0) return errno;
  char *mapping = ftruncate(fd, size) ? MAP_FAILED : libc_mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (mapping == MAP_FAILED) {
    libc_close(fd);
    return ENOMEM;
  }
  pages_fd = fd;
  pages = mapping;
  struct mlx5_ib_clock_info *conversion = conversion_page();
  *conversion = (struct mlx5_ib_clock_info){.mult = MULTIPLIER, .shift = SHIFT, .mask = (1ull << 48) - 1};
  conversion->cycles = clock_tick();
  conversion->nsec = read_clock(CLOCK_REALTIME);
  return 0;
}

void clock_stop(void) {
  if (!pages) return;
  munmap(pages, CLOCK_PAGE_COUNT * getpagesize());
  libc_close(pages_fd);
  pages = NULL;
  pages_fd = -1;
}

AFTER_FORK(forget_pages) { clock_stop(); }

void *clock_map(enum clock_page page) {
  return libc_mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, pages_fd, page * getpagesize());
}
