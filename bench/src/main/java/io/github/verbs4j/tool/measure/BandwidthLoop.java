package io.github.verbs4j.tool.measure;

/** Keeps the send queues full, the receive queues full, or both. */
final class BandwidthLoop extends Loop {
    private final Peak peak;
    private final boolean countsReceives;
    private final boolean leads;
    private long seen;
    private long counted;
    private long last;

    BandwidthLoop(BenchmarkEnd end, int size, Extent extent) {
        super(end, size, extent);
        Workload workload = end.workload;
        boolean posts = workload.posts(end.client);
        boolean raw = workload.benchmark().isRaw();
        // The ends of a timed two-way send_bw swap no results, so each counts both directions.
        countsReceives = !posts || extent.isTimed();
        // A raw server knows of its client only by the first frame, and on iWARP the end that accepted may not speak
        // first.
        leads = posts && (end.client || (!raw && end.credits == null));
        peak = Peak.of(extent, workload.queuePairs(), posts && end.tuning.keepSamples());
    }

    @Override
    boolean advance() {
        if (!leads && receiver.received() == 0) {
            return true;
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
        long before = sender.posted();
        sender.fill(now);
        if (sender.posted() > before) {
            peak.posted(now, before);
        }
        // No completion tells that a pace or a credit allows more.
        return !sender.isRestrained();
    }

    @Override
    boolean hasFinished() {
        return sender.isDone() && receiver.isDone();
    }

    /** Where messages need receives they are not waited for, since the peer has stopped posting those. */
    @Override
    void expire() {
        if (end.workload.isTwoSided() || extent.endless()) {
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
