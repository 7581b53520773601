package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_REMOTE_READ;
import static io.github.verbs4j.bindings.generated.Constants.IBV_MW_TYPE_2;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_mw;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.memory.BoundWindows;
import io.github.verbs4j.internal.memory.Loan;
import io.github.verbs4j.internal.memory.Registration;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.queue.Receipt;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A key to part of a region that one connection can grant and revoke with a posted request: a type 2 {@code struct
 * ibv_mw}. See {@link RcQueuePair#bind}. It closes with the region and the queue pair of its last binding, and of an
 * earlier one whose invalidation failed.
 */
public final class MemoryWindow extends DomainResource {
    private static final int KEY_TAG = 0xff;

    /** Keys are {@code int}s, so this equals none of them. */
    private static final long NO_KEY = Long.MAX_VALUE;

    private record Binding(MemoryRegion region, RcQueuePair pair, Receipt request) {
        boolean names(Object resource) {
            return resource.equals(region) || resource.equals(pair);
        }
    }

    /** A binding that was replaced while its invalidation was outstanding. If that fails, the device keeps it. */
    private record Replaced(Binding binding, Receipt invalidation) {}

    /** What the regions and queue pairs that it is bound to see of this window. */
    private final class Entry implements BoundWindows.Window {
        @Override
        public int index() {
            return index;
        }

        @Override
        public void invalidatedByPeer(int invalidated) {
            keyInvalidatedByPeer = invalidated;
        }

        @Override
        public boolean mayBeBoundTo(Object resource) {
            return names(resource, Receipt::hasFailed);
        }

        @Override
        public void close() {
            MemoryWindow.this.close();
        }
    }

    private final Entry entry = new Entry();
    private final int index;

    /** Set by a poll, which must not wait for the lock. */
    private volatile long keyInvalidatedByPeer = NO_KEY;

    private final Loan loan;

    /** Guards the fields below. It is taken under a send queue's guard. */
    private final Object lock = new Object();

    private final List<Replaced> replaced = new ArrayList<>();
    private int key;
    private @Nullable Binding binding;

    /** The request that invalidates the binding, if one has been posted. */
    private @Nullable Receipt invalidation;

    /** A binding that may or may not have been posted, because an {@link Error} came in between. */
    private @Nullable Binding attempt;

    private MemoryWindow(Lifetime lifetime, ProtectionDomain domain, long handle) {
        super(lifetime, domain, handle);
        key = Memory.getInt(handle + ibv_mw.rkey$offset());
        index = BoundWindows.indexOf(key);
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
        Binding next = new Binding(region, pair, pair.sends().nextReceipt());
        synchronized (lock) {
            if (isBound()) {
                throw new IllegalStateException(this + " may still be bound. Invalidate it first; or if its queue pair"
                        + " has failed or been reset, close it and make another.");
            }
            dropReplacedThatEnded();
            if (binding != null && invalidation != null && !invalidation.hasSucceeded()) {
                replaced.add(new Replaced(binding, invalidation));
            }
            // Each binding gets a new key, so that one that was revoked stays useless: ibv_inc_rkey.
            int nextKey = (key & ~KEY_TAG) | ((key + 1) & KEY_TAG);
            region.windows.add(entry);
            pair.windows.add(entry);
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
            invalidation = null;
            // A key repeats after 256 bindings, so the peer's invalidation of an earlier one must be forgotten.
            keyInvalidatedByPeer = NO_KEY;
            key = nextKey;
            // Providers take the key of the next bind's target from the struct.
            Memory.putInt(handle + ibv_mw.rkey$offset(), nextKey);
            leave(former);
            return new RemoteBuffer(address, length, nextKey);
        }
    }

    private boolean isBound() {
        return binding != null && keyInvalidatedByPeer != key && (invalidation == null || invalidation.hasFailed());
    }

    private void dropReplacedThatEnded() {
        while (!replaced.isEmpty() && replaced.getFirst().invalidation.hasSucceeded()) {
            leave(replaced.removeFirst().binding);
        }
    }

    /** If it seems bound, looks for an invalidation by the peer that has not been polled. No guard may be held. */
    void catchUpWithPeer() {
        Binding current;
        synchronized (lock) {
            current = isBound() ? binding : null;
        }
        if (current != null) {
            current.pair.receives().collect(true);
        }
    }

    /**
     * Posts an invalidation, under the guard of the pair's send queue. The window must certainly be bound by the time
     * that the device comes to it: invalidating a free one crashes the kernel in rxe.
     */
    void invalidate(long id, RcQueuePair pair) {
        loan.requireLentTo(pair.domain);
        synchronized (lock) {
            if (invalidation != null
                    || keyInvalidatedByPeer == key
                    || binding == null
                    || !binding.pair.equals(pair)
                    || binding.request.predatesReset()) {
                throw new IllegalStateException(this + " has not been bound through " + pair
                        + " since that was last reset, or is invalidated already");
            }
            invalidation = pair.sends().nextReceipt();
            try {
                pair.sends().postInvalidate(id, loan, key);
            } catch (RuntimeException refused) {
                invalidation = null;
                throw refused;
            }
        }
    }

    /** Whether its last binding names {@code resource}, or a replaced one whose invalidation passes a test. */
    private boolean names(Object resource, Predicate<Receipt> counts) {
        synchronized (lock) {
            if ((binding != null && binding.names(resource)) || (attempt != null && attempt.names(resource))) {
                return true;
            }
            for (Replaced former : replaced) {
                if (former.binding.names(resource) && counts.test(former.invalidation)) {
                    return true;
                }
            }
            return false;
        }
    }

    /** Removes this window from a former binding's region and queue pair, unless another binding names them. */
    private void leave(@Nullable Binding former) {
        if (former != null && !names(former.region, _ -> true)) {
            former.region.windows.remove(entry);
        }
        if (former != null && !names(former.pair, _ -> true)) {
            former.pair.windows.remove(entry);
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
            while (!replaced.isEmpty()) {
                leave(replaced.removeLast().binding);
            }
        }
    }

    @Override
    public String toString() {
        return "a memory window on " + context();
    }
}
