package io.github.verbs4j;

import io.github.verbs4j.error.ResourceClosedException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what requests name (a region, an address handle, a window) from being freed under them.
 *
 * <p>Counting references would cost two atomics a request. Instead each request notes the serials of what it names, a
 * plain store, and the rare closer does the work: it looks through the domain's queues and leaves a hold in each that
 * still has such a request.
 */
final class Loan {
    private static final AtomicLong IDS = new AtomicLong();

    /** Unique in the process, and never 0. */
    final long id = IDS.incrementAndGet();

    /**
     * The domain whose queues may name it; null once it is recalled. Read under a queue's guard, so it can be plain.
     */
    @Nullable
    ProtectionDomain lentTo;

    private final DomainResource owner;
    private final Runnable free;
    private final AtomicInteger holds = new AtomicInteger(1);

    Loan(DomainResource owner, Runnable free) {
        this.owner = owner;
        this.free = free;

        lentTo = owner.domain;
    }

    /** What requests note. Should two ever be the same, something is freed later than it could be, never sooner. */
    int serial() {
        return (int) id;
    }

    @SuppressWarnings("ReferenceEquality")
    void requireLentTo(ProtectionDomain domain) {
        if (lentTo != domain) {
            throw refusal(domain);
        }
    }

    private RuntimeException refusal(ProtectionDomain domain) {
        owner.requireDomain(domain);
        return new ResourceClosedException(owner);
    }

    /** When this returns, no post that names it is in progress and none can start. Follow it with {@link #release}. */
    void recall() {
        lentTo = null;
        // A queue that joins the domain after this look takes the set's lock, and so sees the store above.
        for (NativeQueue queue : List.copyOf(owner.domain.queues)) {
            queue.holdWhileNamed(this);
        }
    }

    void hold() {
        holds.incrementAndGet();
    }

    void release() {
        if (holds.decrementAndGet() == 0) {
            free.run();
        }
    }
}
