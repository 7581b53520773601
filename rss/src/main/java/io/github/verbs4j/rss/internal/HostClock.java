package io.github.verbs4j.rss.internal;

import java.time.Instant;
import java.time.temporal.ChronoUnit;

/**
 * The time of day in nanoseconds, without the garbage of an {@link Instant}. Linux slews the time of day and
 * {@link System#nanoTime} alike, so they differ by a constant until the clock is set. For one thread at a time.
 */
final class HostClock {
    private static final long NANOS_PER_MILLI = 1_000_000;
    private static final long LARGEST_UNNOTICED_STEP_MILLIS = 2;

    private long offset;

    long nanos() {
        long now = System.nanoTime() + offset;
        if (Math.abs(now / NANOS_PER_MILLI - System.currentTimeMillis()) > LARGEST_UNNOTICED_STEP_MILLIS) {
            Instant day = Instant.now();
            long monotonic = System.nanoTime();
            now = ChronoUnit.NANOS.between(Instant.EPOCH, day);
            offset = now - monotonic;
        }
        return now;
    }
}
