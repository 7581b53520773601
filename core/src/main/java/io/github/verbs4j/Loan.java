package io.github.verbs4j;

import io.github.verbs4j.error.ResourceClosedException;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what requests name (a region, an address handle, a window) from being freed under them.
 *
 * <p>Counting references would cost two atomics a request. Instead each request notes the serials of what it names, a
 * plain store, and the rare closer does the work: it looks through the domain's queues and leaves a hold in each that
 * still has such a request.
 */
final class Loan {
    final int serial;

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
        serial = owner.domain.nextSerial();
        lentTo = owner.domain;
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
        // A queue that joins the domain after this look must see the store above.
        VarHandle.fullFence();
        for (NativeQueue queue : owner.domain.queues) {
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
