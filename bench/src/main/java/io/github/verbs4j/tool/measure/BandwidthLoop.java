package io.github.verbs4j.tool.measure;

import java.time.Duration;

/** Keeps the send queues full, the receive queues full, or both. */
final class BandwidthLoop extends Loop {
    private final Peak peak;
    private final boolean posts;
    private final boolean countsReceives;
    private boolean begun;
    private long seen;
    private long counted;
    private long last;

    BandwidthLoop(Station station, int size) {
        super(station, size);
        Workload workload = station.workload;
        posts = workload.posts(station.client);
        // The ends of a timed two-way send_bw swap no results, so each counts both directions.
        countsReceives = !posts || workload.isTimed();
        peak = Peak.of(workload, posts);
    }

    @Override
    void step(Duration nap) throws InterruptedException {
        if (!begun && posts) {
            begun = true;
            post(System.nanoTime());
        }
        if (poll(nap) == 0) {
            return;
        }
        long now = System.nanoTime();
        span.start(now);
        long total = sender.completed() + (countsReceives ? receiver.received() : 0);
        if (total > seen && span.covers(now)) {
            counted += total - seen;
            last = now;
            peak.completed(now, total);
        }
        seen = total;
        if (span.isOver(now)) {
            expire();
        }
        post(now);
    }

    private void post(long now) {
        span.start(now);
        long before = sender.posted();
        sender.fill();
        if (sender.posted() > before) {
            peak.posted(now, before);
        }
    }

    @Override
    boolean hasFinished() {
        return sender.isDone() && receiver.isDone();
    }

    /** Sends are not waited for, since the peer has stopped posting receives. */
    @Override
    void expire() {
        if (station.workload.verb() == Verb.SEND) {
            stop();
        } else {
            sender.windDown();
        }
    }

    @Override
    public Bandwidth result() {
        requireMeasured(counted);
        double seconds = span.seconds(last);
        return new Bandwidth(size, counted, seconds, counted / seconds, peak.messagesPerSecond());
    }
}
