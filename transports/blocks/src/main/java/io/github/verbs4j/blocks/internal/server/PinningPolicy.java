package io.github.verbs4j.blocks.internal.server;

import io.github.verbs4j.Access;
import io.github.verbs4j.CloseHook;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.OnDemandOperation;
import io.github.verbs4j.Resource;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Pages;
import io.github.verbs4j.internal.support.Undo;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/**
 * Decides whether an export is pinned or paged on demand. Pinned pages never stall a fetch, so they come first. But
 * where the device can page, exports leave the last of the locked-memory limit to connections and to the rest of the
 * program, which have no such choice.
 */
public final class PinningPolicy {
    /** Exports pin more only if the kernel would allow this much besides, and ask again after half as much. */
    private static final long HEADROOM = 8 << 20;

    private final ResourceGroup owner;

    /** How much may be pinned without asking the kernel for the headroom. */
    private final AtomicLong allowance = new AtomicLong();

    public PinningPolicy(ResourceGroup owner) {
        this.owner = owner;
    }

    boolean canPage(Set<Access> rights) {
        Set<OnDemandOperation> paged = owner.context().attributes().rcOnDemandOperations();
        return paged.contains(OnDemandOperation.READ)
                && (!rights.contains(Access.REMOTE_WRITE) || paged.contains(OnDemandOperation.WRITE));
    }

    /** Pins if it can. {@code register} makes the region with the access that it is given. */
    MemoryRegion register(long length, Set<Access> rights, Function<Access[], MemoryRegion> register) {
        if (!canPage(rights) || rights.contains(Access.ON_DEMAND)) {
            return register.apply(rights.toArray(Access[]::new));
        }
        try {
            return pin(Pages.mostPinnedBy(length), rights, register);
        } catch (VerbsException unpinned) {
            try (Undo undo = new Undo()) {
                MemoryRegion region = undo.acquire(() -> page(rights, register), Resource::close);
                // So a small export is as quick to fetch as if it had been pinned.
                region.prefetch(0, Math.min(length, HEADROOM));
                return undo.keep(region);
            }
        }
    }

    private MemoryRegion pin(long charge, Set<Access> rights, Function<Access[], MemoryRegion> register) {
        try (Undo undo = new Undo()) {
            MemoryRegion region;
            if (allowance.get() >= charge) {
                region = undo.acquire(() -> register.apply(rights.toArray(Access[]::new)), Resource::close);
                allowance.addAndGet(-charge);
            } else {
                try (MemoryRegion _ = owner.domain().allocate(HEADROOM)) {
                    region = undo.acquire(() -> register.apply(rights.toArray(Access[]::new)), Resource::close);
                }
                allowance.set(HEADROOM / 2);
            }
            CloseHook _ = CloseHook.before(List.of(owner, region), () -> () -> allowance.addAndGet(charge));
            return undo.keep(region);
        }
    }

    static MemoryRegion page(Set<Access> rights, Function<Access[], MemoryRegion> register) {
        Set<Access> onDemand = EnumSet.copyOf(rights);
        onDemand.add(Access.ON_DEMAND);
        return register.apply(onDemand.toArray(Access[]::new));
    }
}
