package io.github.verbs4j.tool.measure;

import java.time.Duration;

/** Keeps the send queues full, the receive queues full, or both. */
final class BandwidthLoop extends Loop {
    private final Peak peak;
    private final boolean countsReceives;
    private final boolean leads;
    private boolean begun;
    private long seen;
    private long counted;
    private long last;

    BandwidthLoop(Station station, int size, Extent extent) {
        super(station, size, extent);
        Workload workload = station.workload;
        boolean posts = workload.posts(station.client);
        boolean raw = workload.benchmark().isRaw();
        // The ends of a timed two-way send_bw swap no results, so each counts both directions.
        countsReceives = !posts || extent.isTimed();
        // A raw server knows of its client only by the first frame, and on iWARP the end that accepted may not speak
        // first.
        leads = posts && (station.client || (!raw && station.credits == null));
        peak = Peak.of(extent, workload.queuePairs(), posts && station.tuning.keepSamples());
    }

    @Override
    void step(Duration nap) throws InterruptedException {
        if (!begun && leads) {
            begun = true;
            post(System.nanoTime());
        }
        // No completion tells that a pace or a credit allows more.
        boolean restless = begun && sender.isRestrained();
        if ((poll(restless ? Duration.ZERO : nap) == 0 && !restless) || (!begun && receiver.received() == 0)) {
            return;
        }
        begun = true;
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
        sender.fill(now);
        if (sender.posted() > before) {
            peak.posted(now, before);
        }
    }

    @Override
    boolean hasFinished() {
        return sender.isDone() && receiver.isDone();
    }

    /** Where messages need receives they are not waited for, since the peer has stopped posting those. */
    @Override
    void expire() {
        if (station.workload.isTwoSided() || extent.endless()) {
            stop();
        } else {
            sender.windDown();
        }
    }

    @Override
    public void resume() {
        super.resume();
        counted = 0;
    }

    @Override
    public Bandwidth result() {
        if (!extent.endless()) {
            requireMeasured(counted);
        }
        double seconds = span.seconds(last);
        return new Bandwidth(size, counted, seconds, counted / seconds, peak.messagesPerSecond());
    }
}
