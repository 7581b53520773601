package io.github.verbs4j.internal;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** The moment at which a wait gives up. Any duration will do: a negative one has passed, and a huge one never does. */
public record Deadline(long nanoTime) {
    private static final long FOREVER = Long.MAX_VALUE / 2;

    public static Deadline after(Duration timeout) {
        return new Deadline(System.nanoTime() + Math.clamp(TimeUnit.NANOSECONDS.convert(timeout), 0, FOREVER));
    }

    /** As {@link #after}, at the start of a wait, which an interrupt must end even if it would find work at once. */
    public static Deadline ofWait(Duration timeout) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        return after(timeout);
    }

    public Duration remaining() {
        return Duration.ofNanos(remainingNanos());
    }

    public long remainingNanos() {
        return nanoTime - System.nanoTime();
    }
}
