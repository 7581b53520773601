package io.github.verbs4j.tool.measure;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.exchange.PeerFailure;
import java.time.Duration;

/**
 * One end's run of one size. Every test takes the same {@link #step}, and differs only in what it posts and times. A
 * step need not block, so one thread can run both ends.
 */
public abstract sealed class Loop permits LatencyLoop, BandwidthLoop, BurstLoop {
    private static final int POLL_LIMIT = 16;

    final BenchmarkEnd end;
    final int size;
    final Extent extent;
    final Sender sender;
    final Receiver receiver;
    final Span span;

    private final boolean receives;

    /** Whether only a completion can give it more to do. */
    private boolean waiting;

    private boolean stopped;

    Loop(BenchmarkEnd end, int size, Extent extent) {
        this(
                end,
                size,
                extent,
                end.workload.posts(end.client) ? extent.limit() : 0,
                end.workload.receives(end.client) ? extent.limit() : 0);
    }

    /** It posts {@code sends} messages on each queue pair, and receives {@code expected}. */
    Loop(BenchmarkEnd end, int size, Extent extent, long sends, long expected) {
        this.end = end;
        this.size = size;
        this.extent = extent;
        sender = new Sender(end, size, sends);
        receiver = new Receiver(end, size, expected);
        receives = end.workload.receives(end.client);
        span = new Span(extent);
    }

    /** Takes what has completed, and posts what it can. Only with events does it sleep, for up to {@code timeout}. */
    final void step(Duration timeout) {
        // write_lat watches memory, and a needless poll would add to its times.
        int completions = receives || sender.completed() < sender.posted() ? end.worker.poll(POLL_LIMIT) : 0;
        if (completions == 0 && waiting && end.events != null) {
            end.events.sleep(timeout);
            completions = end.worker.poll(POLL_LIMIT);
        }
        if (completions > 0 || !waiting) {
            waiting = advance();
        }
    }

    /** Times what has completed, and posts what it can. Returns whether only a completion can give it more to do. */
    abstract boolean advance();

    /** Whether it has moved every message that it had to. */
    abstract boolean hasFinished();

    /** The time of a timed run is up. */
    abstract void expire();

    public abstract Result result();

    /** Lets an endless run go on to its next result. */
    public void resume() {
        stopped = false;
        span.reset();
    }

    /** How many requests each queue pair has posted. */
    public final long postedOnEach() {
        return sender.posted() / end.workload.queuePairs();
    }

    static void requireSuccess(Completion completion) {
        if (!completion.isSuccess()) {
            throw failure(completion);
        }
    }

    private static PeerFailure failure(Completion completion) {
        CompletionStatus status = completion.status();
        String advice = switch (status) {
            case RETRY_EXCEEDED, FLUSHED ->
                "The peer has gone or cannot be reached. See what it printed, and check -x.";
            case LOCAL_LENGTH_ERROR, REMOTE_INVALID_REQUEST, REMOTE_ACCESS_ERROR ->
                "Check that both ends run the same test with the same -s.";
            default -> "Run 'verbs4j doctor' on both hosts.";
        };
        return new PeerFailure("A request ended with " + status + ". " + advice);
    }

    final void stop() {
        stopped = true;
    }

    final boolean isDone() {
        return stopped || hasFinished();
    }

    /** A number that grows for as long as the run is alive. */
    final long activity() {
        return sender.posted() + sender.completed() + receiver.received();
    }

    final double fraction(long now) {
        return extent.isTimed()
                ? span.fraction(now)
                : (double) Math.max(sender.completed(), receiver.received())
                        / extent.limit()
                        / end.workload.queuePairs();
    }

    static void requireMeasured(long messages) {
        if (messages == 0) {
            throw new Failure("Nothing completed in the time that was measured. Raise -D or lower -s.");
        }
    }
}
