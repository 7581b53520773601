package io.github.verbs4j.internal.allocator;

import java.util.LinkedHashSet;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/** The requests that wait for a pool's memory, oldest first. It is used under the pool's lock. */
final class Line<R> {
    /**
     * Waiters whose caller left with an exception, and so will never close their pieces. Adding one takes only stores,
     * so it works with no stack or heap left.
     */
    @Nullable
    Waiter<R> abandoned;

    /** The waiter for whom a region is being registered. */
    @Nullable
    Waiter<R> registering;

    final SequencedSet<Waiter<R>> waiters = new LinkedHashSet<>();

    private final Space<R> space;
    private final long budget;

    Line(Space<R> space, long budget) {
        this.space = space;
        this.budget = budget;
    }

    boolean fitsBudget(long bytes) {
        return bytes <= budget - space.usedBytes;
    }

    /** Serves waiters from registered memory. Returns the first that cannot be served, or null if none is left. */
    @Nullable
    Waiter<R> serve() {
        for (Waiter<R> gone = abandoned; gone != null; gone = abandoned) {
            waiters.remove(gone);
            space.giveBack(gone.claim);
            abandoned = gone.nextAbandoned;
        }
        while (!waiters.isEmpty()) {
            Waiter<R> first = waiters.getFirst();
            if (!tryServe(first, 0)) {
                first.firstSince = Math.min(first.firstSince, space.tick);
                if (first.equals(registering)) {
                    serveSmallOnesBehind(first);
                }
                return first;
            }
            waiters.remove(first);
        }
        return null;
    }

    /** Registering a huge region takes seconds, which small pieces need not wait for. */
    private void serveSmallOnesBehind(Waiter<R> first) {
        for (var behind = waiters.iterator(); behind.hasNext(); ) {
            Waiter<R> next = behind.next();
            if (!next.equals(first)) {
                if (Shape.tierOf(next.claim.bytes) > 0 || !tryServe(next, first.claim.bytes)) {
                    return;
                }
                behind.remove();
            }
        }
    }

    private boolean tryServe(Waiter<R> waiter, long reserved) {
        Claim<R> claim = waiter.claim;
        if (claim.span == null && !(fitsBudget(reserved + claim.bytes) && space.take(claim))) {
            return false;
        }
        waiter.grant.run();
        return true;
    }

    /** Fails a waiter, unless it has left the line or has been given memory. */
    void fail(Waiter<R> waiter, Throwable cause) {
        if (waiter.claim.span == null && waiters.contains(waiter)) {
            waiter.fail.accept(cause);
            waiters.remove(waiter);
        }
    }
}
