#include "pacing.h"

#include "clock.h"

struct pacing pacing_of_static_rate(uint8_t rate) {
  static const uint32_t megabits[] = {
      [IBV_RATE_2_5_GBPS] = 2500, [IBV_RATE_5_GBPS] = 5000,   [IBV_RATE_10_GBPS] = 10000, [IBV_RATE_14_GBPS] = 14000,
      [IBV_RATE_20_GBPS] = 20000, [IBV_RATE_25_GBPS] = 25000, [IBV_RATE_28_GBPS] = 28000, [IBV_RATE_30_GBPS] = 30000,
      [IBV_RATE_40_GBPS] = 40000, [IBV_RATE_50_GBPS] = 50000, [IBV_RATE_56_GBPS] = 56000, [IBV_RATE_60_GBPS] = 60000,
      [IBV_RATE_80_GBPS] = 80000};
  return (struct pacing){.kilobits_per_second = rate < COUNT(megabits) ? megabits[rate] * 1000 : 0};
}

static uint64_t nanoseconds_for(const struct pacing *pacing, uint64_t bytes) {
  return bytes * 8 * 1000000 / pacing->kilobits_per_second;
}

/* The device thread looks late, so a queue with a backlog may catch up. An idle one saves up only its burst. */
bool pacing_allows(struct pacing *pacing) {
  if (!pacing->kilobits_per_second) return true;
  uint64_t now = now_nanoseconds(), burst = nanoseconds_for(pacing, pacing->burst_bytes);
  if (!pacing->backlogged && now > pacing->next_start + burst) pacing->next_start = now - burst;
  pacing->backlogged = true;
  return now >= pacing->next_start;
}

void pacing_charge(struct pacing *pacing, uint64_t bytes, bool last) {
  if (!pacing->kilobits_per_second) return;
  pacing->next_start += nanoseconds_for(pacing, bytes);
  pacing->backlogged = !last;
}
