package io.github.verbs4j.internal.support;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** The moment at which a wait gives up. Any duration will do: a negative one has passed, and a huge one never does. */
public record Deadline(long nanoTime) {
    private static final long FOREVER = Long.MAX_VALUE / 2;

    public static Deadline after(Duration timeout) {
        return new Deadline(nanoTimeAfter(TimeUnit.NANOSECONDS.convert(timeout)));
    }

    private static long nanoTimeAfter(long nanos) {
        return System.nanoTime() + Math.clamp(nanos, 0, FOREVER);
    }

    /**
     * The {@link #nanoTime} of a wait that starts now, as a number, so that waiting makes no garbage. An interrupt ends
     * a wait even if it would find work at once.
     */
    public static long ofWait(Duration timeout) throws InterruptedException {
        return ofWait(TimeUnit.NANOSECONDS.convert(timeout));
    }

    /** The same, for a timeout in nanoseconds. */
    public static long ofWait(long nanos) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        return nanoTimeAfter(nanos);
    }

    public Duration remaining() {
        return Duration.ofNanos(remainingNanos());
    }

    public long remainingNanos() {
        return nanoTime - System.nanoTime();
    }
}
