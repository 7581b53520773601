package io.github.verbs4j.tool.measure;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/** Keeps one message in flight, and times each round trip from one post to the next. */
final class LatencyLoop extends Loop {
    private static final long LONGEST_NANOS = TimeUnit.HOURS.toNanos(1);
    private static final int SIGNIFICANT_DIGITS = 3;
    /** The first round trip includes the wait for the peer to start: perftest first calibrates its clock. */
    private static final int UNTIMED_POSTS = 2;

    private final Histogram roundTrips = new Histogram(LONGEST_NANOS, SIGNIFICANT_DIGITS);
    private final long[] samples;
    private final Verb verb;
    private final Marker marker;
    private final int lead;
    private final long limit;
    private long lastPost;

    LatencyLoop(Station station, int size) {
        super(station, size);
        verb = station.workload.verb();
        limit = station.workload.limit();
        marker = new Marker(station, size);
        samples = new long[station.tuning.keepSamples() ? station.workload.iterations() - UNTIMED_POSTS : 0];
        // In perftest the client goes first, except in write_lat.
        lead = station.client == (verb == Verb.WRITE) ? 0 : 1;
    }

    @Override
    void step(Duration nap) throws InterruptedException {
        if (verb == Verb.WRITE) {
            marker.look();
        }
        if (sender.posted() < answers() + lead && sender.hasRoom(0)) {
            post();
        } else if (verb != Verb.WRITE || sender.completed() < sender.posted()) {
            poll(nap);
        }
    }

    private long answers() {
        return switch (verb) {
            case SEND -> receiver.received();
            case WRITE -> marker.arrivals();
            case READ, ATOMIC -> sender.completed();
        };
    }

    private void post() {
        long now = System.nanoTime();
        long message = sender.posted();
        if (message >= lead) {
            span.start(now);
        }
        if (message >= UNTIMED_POSTS && span.covers(now)) {
            roundTrips.recordValue(Math.min(now - lastPost, LONGEST_NANOS));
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
