package io.github.verbs4j.tool.measure;

import java.util.Arrays;

/** Latency under load. The client streams frames, the server answers some, and each answer ends a round trip. */
final class BurstLoop extends Loop {
    private final int period;

    /** For each frame that gets an answer, the time of its post, and later the length of its round trip. */
    private final long[] times;

    private int asked;
    private int answered;

    BurstLoop(BenchmarkEnd end, int size, int period) {
        super(end, size, end.workload.extent(), share(end, period, end.client), share(end, period, !end.client));
        this.period = period;
        times = new long[end.client ? end.workload.iterations() / period : 0];
    }

    private static long share(BenchmarkEnd end, int period, boolean client) {
        return end.workload.iterations() / (client ? 1 : period);
    }

    @Override
    boolean advance() {
        if (!end.client) {
            while (sender.posted() < receiver.received() / period && sender.hasRoom(0)) {
                sender.post(0);
            }
            return true;
        }
        long now = System.nanoTime();
        for (; answered < Math.min(asked, receiver.received()); answered++) {
            times[answered] = now - times[answered];
        }
        boolean posted = sender.postIfAllowed(0, now);
        while (asked < sender.posted() / period) {
            times[asked++] = now;
        }
        return !posted && !sender.isRestrained();
    }

    @Override
    boolean hasFinished() {
        return sender.isDone() && receiver.isDone();
    }

    @Override
    void expire() {
        stop();
    }

    @Override
    public Latency result() {
        requireMeasured(answered);
        return Latency.of(size, end.workload.iterations(), Arrays.copyOf(times, answered), true);
    }
}
