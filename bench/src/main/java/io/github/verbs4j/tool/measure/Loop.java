package io.github.verbs4j.tool.measure;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.exchange.PeerFailure;
import java.time.Duration;

/** One end's run of one size. It moves in steps that do not block, so that one thread can run both ends. */
public abstract sealed class Loop permits LatencyLoop, BandwidthLoop, BurstLoop {
    private static final int POLL_LIMIT = 16;

    final Station station;
    final int size;
    final Extent extent;
    final Sender sender;
    final Receiver receiver;
    final Span span;

    private final CompletionHandler handler = this::complete;
    private boolean stopped;

    Loop(Station station, int size, Extent extent) {
        this(
                station,
                size,
                extent,
                station.workload.posts(station.client) ? extent.limit() : 0,
                station.workload.receives(station.client) ? extent.limit() : 0);
    }

    /** It posts {@code sends} messages on each queue pair, and expects {@code receives}. */
    Loop(Station station, int size, Extent extent, long sends, long receives) {
        this.station = station;
        this.size = size;
        this.extent = extent;
        sender = new Sender(station, size, sends);
        receiver = new Receiver(station, size, receives);
        span = new Span(extent);
    }

    /** Posts what it can and takes what has completed. Only with events does it wait, for up to {@code nap}. */
    abstract void step(Duration nap) throws InterruptedException;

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
        return sender.posted() / station.lanes.length;
    }

    final int poll(Duration nap) throws InterruptedException {
        return station.tuning.events()
                ? station.completions.await(handler, POLL_LIMIT, nap)
                : station.completions.poll(handler, POLL_LIMIT);
    }

    private void complete(Completion completion) {
        if (!completion.isSuccess()) {
            throw failure(completion);
        }
        long id = completion.id();
        if (Ids.isReceive(id)) {
            receiver.complete(completion);
        } else if (station.credits != null && Ids.isCredit(id)) {
            station.credits.complete(Ids.lane(id));
        } else {
            sender.complete(id);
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
                : (double) Math.max(sender.completed(), receiver.received()) / extent.limit() / station.lanes.length;
    }

    static void requireMeasured(long messages) {
        if (messages == 0) {
            throw new Failure("Nothing completed in the time that was measured. Raise -D or lower -s.");
        }
    }
}
