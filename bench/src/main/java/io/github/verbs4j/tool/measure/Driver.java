package io.github.verbs4j.tool.measure;

import io.github.verbs4j.tool.exchange.PeerFailure;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Steps loops until they are done, and ends one that has stalled. It reads the clock only between bursts of steps. */
public final class Driver {
    private static final int BURST = 1024;
    private static final Duration LONGEST_SLEEP = Duration.ofMillis(100);
    private static final long SUSPICIOUS_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Duration patience;
    private final BooleanSupplier peerHasGone;
    private volatile double fraction;

    /** {@code peerHasGone} is called only after a second in which nothing has completed. */
    public Driver(Duration patience, BooleanSupplier peerHasGone) {
        this.patience = patience;
        this.peerHasGone = peerHasGone;
    }

    /** How far the current run has come, from 0 to 1. Any thread may ask. */
    public double fraction() {
        return fraction;
    }

    public void run(Loop loop) throws InterruptedException {
        try {
            run(loop, loop, LONGEST_SLEEP);
        } catch (PeerFailure failure) {
            // At the end of a timed write_lat, perftest destroys its queue pair without a word.
            if (loop.end.workload.benchmark() != Benchmark.WRITE_LAT || !loop.span.isNearlyOver(System.nanoTime())) {
                throw failure;
            }
        }
    }

    /** Runs two ends in turn. A lone end is given as both, so that warming up compiles the code that is measured. */
    void run(Loop one, Loop other, Duration longestSleep) throws InterruptedException {
        int burst = one.end.tuning.events() ? 1 : BURST;
        long activity = one.activity() + other.activity();
        long lastActive = System.nanoTime();
        Pace pace = one.end.tuning.pace();
        long pause = pace.nanos(pace.burst(), one.size);
        while (!one.isDone() || !other.isDone()) {
            for (int i = 0; i < burst; i++) {
                step(one, longestSleep);
                step(other, longestSleep);
            }
            long now = System.nanoTime();
            fraction = one.fraction(now);
            if (one.span.isOver(now)) {
                one.expire();
            }
            if (one.activity() + other.activity() > activity) {
                activity = one.activity() + other.activity();
                lastActive = now;
            } else if (!one.isDone() || !other.isDone()) {
                idle(one, now - lastActive, pause);
            }
        }
    }

    private static void step(Loop loop, Duration longestSleep) {
        if (!loop.isDone()) {
            loop.step(longestSleep);
        }
    }

    /** {@code pause} is the silence between bursts, which the peer keeps too if it has the same flags. */
    @SuppressWarnings("ThreadPriorityCheck")
    private void idle(Loop loop, long nanos, long pause) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        if (nanos > SUSPICIOUS_NANOS && peerHasGone.getAsBoolean()) {
            throw PeerFailure.gone();
        }
        // A raw server waits for its first frame as any other does for its client: without limit.
        boolean waiting = loop.end.workload.benchmark().isRaw() && loop.activity() == 0;
        if (nanos - pause > patience.toNanos() && !waiting) {
            throw new PeerFailure("Nothing has completed for " + patience.toSeconds() + " s. " + advice(loop)
                    + "Check that both ends run the same test with the same flags, or raise --timeout.");
        }
        // A software device, or a peer on this host, may be waiting for this CPU.
        Thread.yield();
    }

    private static String advice(Loop loop) {
        Service service = loop.end.workload.service();
        return switch (service) {
            case RC, XRC, SRD -> "";
            case UC, UD -> service + " does not resend what is lost, so try a larger -r. ";
            case RAW_PACKET ->
                loop.receiver.received() + " frames of " + loop.size
                        + " bytes have come. A lost one is not sent again, so start the server first, and try -D. ";
        };
    }
}
