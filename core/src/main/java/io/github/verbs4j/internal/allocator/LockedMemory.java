package io.github.verbs4j.internal.allocator;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The open pools of this process, which all draw on one locked-memory limit. */
final class LockedMemory {
    static final Set<RegionPool<?>> POOLS = ConcurrentHashMap.newKeySet();

    private LockedMemory() {}

    /**
     * Has the other pools give back their idle regions. If {@code refused} would have no more than an equal share, they
     * also keep to such a share for a moment, or else a busy pool would reuse its regions for ever. The caller must
     * hold no pool's monitor.
     *
     * @param wantedBytes what it has registered, and the size that it was refused
     * @return how much all the pools have registered, which comes back as their pieces close
     */
    static long askOthers(RegionPool<?> refused, long wantedBytes) {
        long total = 0;
        int users = 1;
        for (RegionPool<?> pool : POOLS) {
            long bytes = pool.registeredBytes();
            total += bytes;
            users += bytes > 0 && !pool.equals(refused) ? 1 : 0;
        }
        long share = total / users;
        for (RegionPool<?> pool : POOLS) {
            if (!pool.equals(refused) && pool.registeredBytes() > 0) {
                pool.giveWay(wantedBytes <= share ? share : Long.MAX_VALUE);
            }
        }
        return total;
    }
}
