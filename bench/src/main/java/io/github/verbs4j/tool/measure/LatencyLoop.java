package io.github.verbs4j.tool.measure;

import java.time.Duration;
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

    LatencyLoop(Station station, int size) {
        super(station, size, station.workload.extent());
        verb = station.workload.verb();
        limit = extent.limit();
        twoSided = station.workload.isTwoSided();
        gap = station.tuning.pace().nanos(1, size);
        marker = new Marker(station, size);
        samples = new long[station.tuning.keepSamples() ? station.workload.iterations() - UNTIMED_POSTS : 0];
        // In perftest the client goes first, except in write_lat.
        lead = station.client == (verb == Verb.WRITE) ? 0 : 1;
    }

    @Override
    void step(Duration nap) throws InterruptedException {
        if (sender.posted() < answers() + lead && sender.hasRoom(0)) {
            post();
        } else if (verb != Verb.WRITE || twoSided || sender.completed() < sender.posted()) {
            poll(nap);
        }
        // After the poll, so that a write whose completion ends the run is checked too.
        if (verb == Verb.WRITE) {
            marker.look();
        }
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
        for (long end = now + gap; now - end < 0; now = System.nanoTime()) {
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
        Workload workload = station.workload;
        return new Latency(
                size,
                workload.isTimed() ? roundTrips.getTotalCount() : limit,
                roundTrips,
                samples,
                workload.benchmark().isPingPong());
    }
}
