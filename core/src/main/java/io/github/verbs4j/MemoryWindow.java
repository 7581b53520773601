package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_MW_TYPE_2;

import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_mw;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.Lifetime;
import io.github.verbs4j.internal.support.Failures;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A key to part of a region that one connection can grant and revoke with a posted request: a type 2 {@code struct
 * ibv_mw}. See {@link RcQueuePair#bind}. It closes with the region and the queue pair of its last binding.
 */
public final class MemoryWindow extends DomainResource {
    private static final int KEY_TAG = 0xff;

    final Loan loan = new Loan(this, () -> {});

    private int key;

    /** The {@link NativeQueue#epoch} of the last binding, until that is invalidated. */
    private @Nullable Object boundIn;

    private List<Resource> binding = List.of();

    private MemoryWindow(ProtectionDomain domain, long handle) {
        super(domain, handle, Lifetime.Rank.ORDINARY);
        key = Memory.getInt(handle + ibv_mw.rkey$offset());
    }

    static MemoryWindow allocate(ProtectionDomain domain) {
        Context context = domain.context();
        return new MemoryWindow(
                domain,
                Errors.check(
                        InlineVerbs.allocMw(context.handle, domain.handle, IBV_MW_TYPE_2()), "ibv_alloc_mw", context));
    }

    /**
     * Checks that the window is certainly bound by the time that {@code pair} comes to invalidate it. Invalidating a
     * free window crashes the kernel in rxe.
     */
    synchronized void requireBoundThrough(RcQueuePair pair) {
        if (!pair.sends.epoch.equals(boundIn)) {
            throw new IllegalStateException(this + " has not been bound through " + pair
                    + " since that was last reset, or is invalidated already");
        }
    }

    synchronized void invalidated() {
        boundIn = null;
    }

    synchronized int key() {
        return key;
    }

    /** Each binding gets a new key, so that one that was revoked stays useless: {@code ibv_inc_rkey}. */
    int nextKey() {
        int current = key();
        return (current & ~KEY_TAG) | ((current + 1) & KEY_TAG);
    }

    /** Call it under the guard that the binding was posted under. */
    synchronized void bound(MemoryRegion to, RcQueuePair through, int newKey) {
        binding = List.of(to, through);
        boundIn = through.sends.epoch;
        key = newKey;
        // Providers take the key of the next bind's target from the struct.
        Memory.putInt(handle + ibv_mw.rkey$offset(), newKey);
    }

    /**
     * A device will not destroy a region or a queue pair that a window is bound to. No more binds can be posted with
     * it.
     */
    static void closeThoseBoundTo(DomainResource closing) {
        Failures failures = new Failures();
        for (MemoryWindow window : closing.domain.lifetime.dependants(MemoryWindow.class)) {
            if (window.isBoundTo(closing)) {
                failures.run(window::close);
            }
        }
        failures.throwIfAny();
    }

    private synchronized boolean isBoundTo(Resource resource) {
        return binding.contains(resource);
    }

    @Override
    void destroy() {
        loan.recall();
        Errors.checkDestroyed(InlineVerbs.deallocMw(context().handle, handle), "ibv_dealloc_mw", context());
    }

    @Override
    public String toString() {
        return "a memory window on " + context();
    }
}
