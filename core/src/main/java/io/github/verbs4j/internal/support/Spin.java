package io.github.verbs4j.internal.support;

/**
 * Decides whether a wait starts by polling. That spares a sleep if the answer is quick, and wastes CPU if not. So each
 * spin that finds nothing doubles the number of waits that go straight to sleep, and each that pays halves it.
 *
 * <p>Threads may share one. A race costs only a spin too many or too few.
 */
public final class Spin {
    /** A few times what sleeping and waking cost. With one CPU a spin would only hold up what it waits for. */
    private static final long NANOS = Runtime.getRuntime().availableProcessors() > 1 ? 20_000 : 0;

    private static final int MOST_SKIPPED = 255;

    private int penalty;
    private int toSkip;

    /** For how long the wait that starts now is to poll. Unless that is 0, tell how it went with {@link #ended}. */
    public long nextNanos() {
        if (toSkip > 0) {
            toSkip--;
            return 0;
        }
        return NANOS;
    }

    public void ended(boolean paid) {
        penalty = paid ? penalty / 2 : Math.min(2 * penalty + 1, MOST_SKIPPED);
        toSkip = paid ? 0 : penalty;
    }
}
