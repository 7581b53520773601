package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_REMOTE_READ;
import static io.github.verbs4j.bindings.generated.Constants.IBV_MW_TYPE_2;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_mw;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.memory.Loan;
import io.github.verbs4j.internal.memory.Registration;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.queue.SubmissionQueue;
import org.jspecify.annotations.Nullable;

/**
 * A key to part of a region that one connection can grant and revoke with a posted request: a type 2 {@code struct
 * ibv_mw}. See {@link RcQueuePair#bind}. It closes with the region and the queue pair of its last binding.
 */
public final class MemoryWindow extends DomainResource {
    private static final int KEY_TAG = 0xff;

    /** @param flushes the send queue's {@link SubmissionQueue#flushes} when the request was posted */
    private record Binding(MemoryRegion region, RcQueuePair pair, long flushes) {}

    private final Loan loan;

    /** Guards the fields below. It is taken under a send queue's guard. */
    private final Object lock = new Object();

    private int key;
    private boolean invalidated;
    private @Nullable Binding binding;

    /** A binding that may or may not have been posted, because an {@link Error} came in between. */
    private @Nullable Binding attempt;

    private MemoryWindow(Lifetime lifetime, ProtectionDomain domain, long handle) {
        super(lifetime, domain, handle);
        key = Memory.getInt(handle + ibv_mw.rkey$offset());
        loan = new Loan(this, domain, lifetime.deferred(domain.lifetime));
        lifetime.onCloseLast(this::forgetBindings);
        lifetime.onClose(loan::recall);
    }

    static MemoryWindow allocate(Lifetime lifetime, ProtectionDomain domain) {
        Context context = domain.context();
        long handle = lifetime.own(
                () -> InlineVerbs.allocMw(context.handle, domain.handle, IBV_MW_TYPE_2()),
                "ibv_dealloc_mw",
                window -> InlineVerbs.deallocMw(context.handle, window));
        return new MemoryWindow(lifetime, domain, Errors.check(handle, "ibv_alloc_mw", context));
    }

    /** Posts a binding, under the guard of the pair's send queue. */
    RemoteBuffer bind(long id, RcQueuePair pair, MemoryRegion region, long offset, long length, int rights) {
        loan.requireLentTo(pair.domain);
        boolean writes = (rights & ~IBV_ACCESS_REMOTE_READ()) != 0;
        long address = region.registration.locate(
                offset, length, writes ? Registration.DEVICE_WRITES : Registration.DEVICE_READS);
        if (length == 0 || !region.access().contains(Access.WINDOW_BIND)) {
            throw new IllegalArgumentException(
                    "A window needs at least 1 byte of a region that has Access.WINDOW_BIND");
        }
        Binding next = new Binding(region, pair, pair.sends().flushes());
        synchronized (lock) {
            // Each binding gets a new key, so that one that was revoked stays useless: ibv_inc_rkey.
            int nextKey = (key & ~KEY_TAG) | ((key + 1) & KEY_TAG);
            region.windows.add(this);
            pair.windows.add(this);
            attempt = next;
            try {
                pair.sends().postBind(id, loan, handle, nextKey, region.registration, address, length, rights);
            } catch (RuntimeException refused) {
                attempt = null;
                leave(next);
                throw refused;
            }
            Binding former = binding;
            binding = next;
            attempt = null;
            invalidated = false;
            key = nextKey;
            // Providers take the key of the next bind's target from the struct.
            Memory.putInt(handle + ibv_mw.rkey$offset(), nextKey);
            leave(former);
            return new RemoteBuffer(address, length, nextKey);
        }
    }

    /**
     * Posts an invalidation, under the guard of the pair's send queue. The window must certainly be bound by the time
     * that the device comes to it: invalidating a free one crashes the kernel in rxe.
     */
    void invalidate(long id, RcQueuePair pair) {
        loan.requireLentTo(pair.domain);
        synchronized (lock) {
            if (invalidated
                    || binding == null
                    || !binding.pair.equals(pair)
                    || binding.flushes != pair.sends().flushes()) {
                throw new IllegalStateException(this + " has not been bound through " + pair
                        + " since that was last reset, or is invalidated already");
            }
            invalidated = true;
            try {
                pair.sends().postInvalidate(id, loan, key);
            } catch (RuntimeException refused) {
                invalidated = false;
                throw refused;
            }
        }
    }

    boolean mayBeBoundTo(Resource resource) {
        synchronized (lock) {
            return names(binding, resource) || names(attempt, resource);
        }
    }

    private static boolean names(@Nullable Binding binding, Resource resource) {
        return binding != null && (resource.equals(binding.region) || resource.equals(binding.pair));
    }

    /** Leaves the lists of a region and a queue pair that it is no longer bound to. */
    private void leave(@Nullable Binding former) {
        if (former != null && !mayBeBoundTo(former.region)) {
            former.region.windows.remove(this);
        }
        if (former != null && !mayBeBoundTo(former.pair)) {
            former.pair.windows.remove(this);
        }
    }

    private void forgetBindings() {
        synchronized (lock) {
            Binding last = binding;
            Binding tried = attempt;
            binding = null;
            attempt = null;
            leave(last);
            leave(tried);
        }
    }

    @Override
    public String toString() {
        return "a memory window on " + context();
    }
}
