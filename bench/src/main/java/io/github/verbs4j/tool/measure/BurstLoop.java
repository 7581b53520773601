package io.github.verbs4j.tool.measure;

import java.time.Duration;
import java.util.Arrays;

/** Latency under load. The client streams frames, the server answers some, and each answer ends a round trip. */
final class BurstLoop extends Loop {
    private final int period;

    /** For each frame that gets an answer, the time of its post, and later the length of its round trip. */
    private final long[] times;

    private int asked;
    private int answered;

    BurstLoop(Station station, int size, int period) {
        super(
                station,
                size,
                station.workload.extent(),
                share(station, period, station.client),
                share(station, period, !station.client));
        this.period = period;
        times = new long[station.client ? station.workload.iterations() / period : 0];
    }

    private static long share(Station station, int period, boolean client) {
        return station.workload.iterations() / (client ? 1 : period);
    }

    @Override
    void step(Duration nap) throws InterruptedException {
        if (!station.client) {
            poll(nap);
            while (sender.posted() < receiver.received() / period && sender.hasRoom(0)) {
                sender.post(0);
            }
            return;
        }
        long now = System.nanoTime();
        if (sender.postIfAllowed(0, now)) {
            while (asked < sender.posted() / period) {
                times[asked++] = now;
            }
        }
        if (poll(nap) > 0) {
            now = System.nanoTime();
            for (; answered < Math.min(asked, receiver.received()); answered++) {
                times[answered] = now - times[answered];
            }
        }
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
        return Latency.of(size, station.workload.iterations(), Arrays.copyOf(times, answered), true);
    }
}
