package io.github.verbs4j.tool.measure;

/** The part of a run that counts: all of it, or for a timed run all but a margin at each end. Times are nanoseconds. */
final class Span {
    private static final long SECOND = 1_000_000_000;

    private final long length;
    private final long margin;
    private boolean started;
    private long start;

    Span(Extent extent) {
        length = extent.seconds() * SECOND;
        margin = extent.margin() * SECOND;
    }

    void reset() {
        started = false;
    }

    /** Only the first call counts. */
    void start(long now) {
        if (!started) {
            started = true;
            start = now;
        }
    }

    boolean covers(long now) {
        return length == 0 || (now - start >= margin && now - start < length - margin);
    }

    boolean isOver(long now) {
        return length > 0 && started && now - start >= length;
    }

    /** The two ends start their clocks apart, so by now the peer's may have run out. */
    boolean isNearlyOver(long now) {
        return isOver(now + Math.min(SECOND, length / 2));
    }

    double fraction(long now) {
        return started ? (double) (now - start) / length : 0;
    }

    /** How much time counted, in a run whose last message came at {@code last}. */
    double seconds(long last) {
        return (double) (length > 0 ? length - 2 * margin : Math.max(1, last - start)) / SECOND;
    }
}
