package io.github.verbs4j.tool.perftest;

import io.github.verbs4j.tool.exchange.PeerFailure;
import io.github.verbs4j.tool.measure.Driver;
import io.github.verbs4j.tool.measure.Loop;
import io.github.verbs4j.tool.measure.Result;
import io.github.verbs4j.tool.report.Progress;
import io.github.verbs4j.tool.report.Reporter;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Runs loops with their progress shown, and hands the results to the reporter. */
final class Runner {
    final Duration patience;
    final Reporter reporter;

    private final BooleanSupplier peerHasGone;
    private final Driver driver;
    private final PrintWriter err;
    private final List<Result> results = new ArrayList<>();
    private double cpuPercent;

    Runner(Duration patience, BooleanSupplier peerHasGone, Reporter reporter, PrintWriter err) {
        this.patience = patience;
        this.peerHasGone = peerHasGone;
        this.reporter = reporter;
        this.err = err;
        driver = new Driver(patience, peerHasGone);
    }

    void run(Loop loop, int size) throws InterruptedException {
        try (Progress _ = Progress.show(err, size, driver::fraction)) {
            long cpu = cpuNanos();
            long start = System.nanoTime();
            driver.run(loop);
            long elapsed = Math.max(1, System.nanoTime() - start);
            cpuPercent = 100.0 * (double) (cpuNanos() - cpu) / (double) elapsed;
        }
    }

    private static long cpuNanos() {
        return ProcessHandle.current()
                .info()
                .totalCpuDuration()
                .orElse(Duration.ZERO)
                .toNanos();
    }

    /** Reports one interval after another, until the peer has gone. */
    void runEndlessly(Loop loop, int size) throws InterruptedException {
        while (!peerHasGone.getAsBoolean()) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            run(loop, size);
            reporter.add(loop.result(), cpuPercent);
            loop.resume();
        }
        throw PeerFailure.gone();
    }

    /** Reports a result of the last run. */
    void report(Result result) {
        results.add(result);
        reporter.add(result, cpuPercent);
    }

    List<Result> results() {
        return List.copyOf(results);
    }
}
