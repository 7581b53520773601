package io.github.verbs4j;

/** A snapshot of one send or receive queue, for metrics. */
public final class QueueCounters {
    private final int depth;
    private final int outstanding;
    private final long posted;
    private final long failed;

    QueueCounters(int depth, int outstanding, long posted, long failed) {
        this.depth = depth;
        this.outstanding = outstanding;
        this.posted = posted;
        this.failed = failed;
    }

    /** How many requests it holds when full. */
    public int depth() {
        return depth;
    }

    /** How many are posted and not yet polled. */
    public int outstanding() {
        return outstanding;
    }

    /** How many were ever posted. */
    public long posted() {
        return posted;
    }

    /** How many ever ended as failed or flushed. */
    public long failed() {
        return failed;
    }

    @Override
    public String toString() {
        return outstanding + " of " + depth + " outstanding, " + posted + " posted, " + failed + " failed";
    }
}
