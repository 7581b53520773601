package io.github.verbs4j;

import io.github.verbs4j.internal.queue.SubmissionQueue;

/** A snapshot of one send or receive queue, for metrics. */
public final class QueueCounters {
    private final int depth;
    private final int outstanding;
    private final long posted;
    private final long failed;

    QueueCounters(SubmissionQueue queue) {
        depth = queue.limits.depth();
        outstanding = queue.outstanding();
        posted = queue.posted();
        failed = queue.failures();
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
