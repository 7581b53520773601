package io.github.verbs4j.internal.allocator;

import io.github.verbs4j.internal.support.Sizes;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Watches a sample of pieces, and reports those that the collector finds dropped while still open. It does not free
 * them, since the device or a peer may be using their memory.
 */
public final class LeakDetector {
    private static final int DEFAULT_SAMPLING = 4096;

    private static final class Trace extends PhantomReference<Object> {
        final Span<?> span;
        final long generation;
        final long size;
        final Throwable origin;

        Trace(Object piece, ReferenceQueue<Object> dropped, Span<?> span, long size, Throwable origin) {
            super(piece, dropped);
            this.span = span;
            this.size = size;
            this.origin = origin;
            generation = span.generation;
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

    /** Called for each new piece. Returns the caller's stack if the piece is one to {@link #watch}. */
    public @Nullable Throwable sampleOrigin() {
        int sampling = oneIn;
        if (sampling == 0 || ThreadLocalRandom.current().nextInt(sampling) != 0) {
            return null;
        }
        long _ = report();
        return new Throwable("It was allocated here");
    }

    public synchronized void watch(Object piece, Span<?> span, long size, Throwable origin) {
        traces.add(new Trace(piece, dropped, span, size, origin));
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
        boolean leaked = trace.span.generation == trace.generation;
        leaks += leaked ? 1 : 0;
        return leaked;
    }
}
