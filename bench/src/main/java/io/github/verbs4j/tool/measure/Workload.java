package io.github.verbs4j.tool.measure;

import io.github.verbs4j.address.RouteHeader;
import java.time.Duration;
import java.util.List;

/**
 * What both ends must agree on.
 *
 * @param sizes in rising order
 * @param iterations messages of each size on each queue pair, unless the run is timed
 * @param seconds how long a timed run takes, or 0
 */
public record Workload(
        Benchmark benchmark,
        Service service,
        Atomic atomic,
        List<Integer> sizes,
        int iterations,
        int seconds,
        int queuePairs,
        boolean duplex,
        boolean verify) {

    public Verb verb() {
        return benchmark.verb();
    }

    public boolean isTimed() {
        return seconds > 0;
    }

    public int largest() {
        return sizes.getLast();
    }

    public boolean posts(boolean client) {
        return client || duplex || benchmark.isPingPong();
    }

    public boolean receives(boolean client) {
        return verb() == Verb.SEND && posts(!client);
    }

    /** The room that a receive needs before its payload. */
    int header() {
        return service == Service.UD ? RouteHeader.BYTES : 0;
    }

    /** How many messages a queue pair carries each way. */
    long limit() {
        return isTimed() ? Long.MAX_VALUE : iterations;
    }

    /** The workload as flags, always as many and in the same order. */
    public List<String> terms() {
        return List.of(
                benchmark.command(),
                "-c " + service,
                "-A " + atomic,
                sizes.size() > 1 ? "-a" : "-s " + largest(),
                isTimed() ? "-D " + seconds : "-n " + iterations,
                "-q " + queuePairs,
                duplex ? "-b" : "no -b",
                verify ? "--verify" : "no --verify");
    }

    /** How long a run takes at 1 ms a message and 1 MB/s, which no working fabric is as slow as. */
    public Duration longestRun() {
        double each = sizes.stream().mapToDouble(size -> 1e-3 + size / 1e6).sum();
        double all = isTimed() ? seconds : each * iterations * queuePairs;
        return Duration.ofSeconds((long) Math.min(all, Integer.MAX_VALUE));
    }
}
