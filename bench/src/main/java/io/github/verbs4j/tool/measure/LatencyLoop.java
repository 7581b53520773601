package io.github.verbs4j.tool.measure;

import org.HdrHistogram.Histogram;

/** Keeps one message in flight, and times each round trip from one post to the next. */
final class LatencyLoop extends Loop {
    /** The first round trip includes the wait for the peer to start: perftest first calibrates its clock. */
    private static final int UNTIMED_POSTS = 2;

    private final Histogram roundTrips = Latency.newHistogram();
    private final long[] samples;
    private final Verb verb;
    private final Marker marker;
    private final int lead;
    private final long limit;
    private final boolean twoSided;
    private final long gap;
    private long lastPost;

    LatencyLoop(BenchmarkEnd end, int size) {
        super(end, size, end.workload.extent());
        verb = end.workload.verb();
        limit = extent.limit();
        twoSided = end.workload.isTwoSided();
        gap = end.tuning.pace().nanos(1, size);
        marker = new Marker(end, size);
        samples = new long[end.tuning.keepSamples() ? end.workload.iterations() - UNTIMED_POSTS : 0];
        // In perftest the client goes first, except in write_lat.
        lead = end.client == (verb == Verb.WRITE) ? 0 : 1;
    }

    @Override
    boolean advance() {
        if (verb == Verb.WRITE) {
            marker.look();
        }
        if (sender.posted() < answers() + lead && sender.hasRoom(0)) {
            post();
        }
        return verb != Verb.WRITE || twoSided;
    }

    private long answers() {
        return switch (verb) {
            case SEND -> receiver.received();
            case WRITE -> twoSided ? receiver.received() : marker.arrivals();
            case READ, ATOMIC -> sender.completed();
        };
    }

    private void post() {
        long now = System.nanoTime();
        for (long due = now + gap; now - due < 0; now = System.nanoTime()) {
            Thread.onSpinWait();
        }
        long message = sender.posted();
        if (message >= lead) {
            span.start(now);
        }
        if (message >= UNTIMED_POSTS && span.covers(now)) {
            roundTrips.recordValue(Math.min(now - lastPost, Latency.LONGEST_NANOS));
            if (samples.length > 0) {
                samples[(int) message - UNTIMED_POSTS] = now - lastPost;
            }
        }
        lastPost = now;
        if (verb == Verb.WRITE) {
            marker.stamp(message);
        }
        sender.post(0);
    }

    @Override
    boolean hasFinished() {
        return sender.isDone() && answers() >= limit;
    }

    @Override
    void expire() {
        stop();
    }

    @Override
    public Latency result() {
        requireMeasured(roundTrips.getTotalCount());
        Workload workload = end.workload;
        return new Latency(
                size,
                workload.isTimed() ? roundTrips.getTotalCount() : limit,
                roundTrips,
                samples,
                workload.benchmark().isPingPong());
    }
}
