package io.github.verbs4j.internal.allocator;

import io.github.verbs4j.internal.support.Sizes;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.LoggerFactory;

/**
 * Watches a sample of pieces, and reports those that the collector finds dropped while still open. It does not free
 * them, since the device or a peer may be using their memory.
 */
public final class LeakDetector {
    private static final int DEFAULT_SAMPLING = 4096;

    private static final class Trace extends PhantomReference<Object> {
        final Claim<?> claim;
        final long size;
        final Throwable origin;

        Trace(Object piece, ReferenceQueue<Object> dropped, Claim<?> claim, long size, Throwable origin) {
            super(piece, dropped);
            this.claim = claim;
            this.size = size;
            this.origin = origin;
        }
    }

    private final ReferenceQueue<Object> dropped = new ReferenceQueue<>();
    private final Set<Trace> traces = new HashSet<>();
    private volatile int oneIn = DEFAULT_SAMPLING;
    private long leaks;

    /** 0 watches none. */
    public void sample(int oneIn) {
        this.oneIn = oneIn;
    }

    /** Called for each new piece, on the thread that asks for it. */
    public void watchSome(Object piece, Claim<?> claim, long size) {
        int sampling = oneIn;
        if (sampling == 0 || ThreadLocalRandom.current().nextInt(sampling) != 0) {
            return;
        }
        long _ = report();
        Trace trace = new Trace(piece, dropped, claim, size, new Throwable("It was allocated here"));
        synchronized (this) {
            traces.add(trace);
        }
    }

    /** Logs the leaks that have come to light, and returns how many there have been in all. */
    public long report() {
        for (Reference<?> next = dropped.poll(); next != null; next = dropped.poll()) {
            Trace trace = (Trace) next;
            if (settle(trace)) {
                LoggerFactory.getLogger("io.github.verbs4j")
                        .warn(
                                "A memory piece of {} was dropped without being closed. It counts against its"
                                        + " allocator's budget until the allocator closes.",
                                Sizes.format(trace.size),
                                trace.origin);
            }
        }
        synchronized (this) {
            return leaks;
        }
    }

    /** Returns whether its piece was never closed. */
    private synchronized boolean settle(Trace trace) {
        traces.remove(trace);
        boolean leaked = trace.claim.open;
        leaks += leaked ? 1 : 0;
        return leaked;
    }
}
