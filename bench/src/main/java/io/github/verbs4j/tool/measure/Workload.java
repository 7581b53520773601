package io.github.verbs4j.tool.measure;

import io.github.verbs4j.address.RouteHeader;
import java.time.Duration;
import java.util.List;

/**
 * What both ends must agree on. The client is the end that posts first or alone, which is the one that calls unless the
 * direction is reversed.
 *
 * @param sizes in rising order
 */
public record Workload(
        Benchmark benchmark,
        Service service,
        Atomic atomic,
        MessageKind messageKind,
        List<Integer> sizes,
        Extent extent,
        int queuePairs,
        Direction direction,
        boolean verify) {
    /** The checksum, which the adapter adds to a frame, and which perftest counts in its size. */
    private static final int FRAME_CHECKSUM = 4;

    /** Messages of one size, one way, on one queue pair. */
    public static Workload plain(Benchmark benchmark, Service service, int size, int iterations, boolean verify) {
        return new Workload(
                benchmark,
                service,
                Atomic.FETCH_AND_ADD,
                MessageKind.PLAIN,
                List.of(size),
                Extent.of(iterations),
                1,
                Direction.FORWARD,
                verify);
    }

    /** A short run of the same loop, which no group hears. */
    Workload forWarmUp(int size, int iterations) {
        MessageKind quiet = messageKind == MessageKind.MULTICAST ? MessageKind.PLAIN : messageKind;
        return new Workload(
                benchmark, service, atomic, quiet, List.of(size), Extent.of(iterations), 1, direction, false);
    }

    public Verb verb() {
        return benchmark.verb();
    }

    public boolean isTimed() {
        return extent.isTimed();
    }

    public int iterations() {
        return extent.iterations();
    }

    public boolean duplex() {
        return direction == Direction.BOTH;
    }

    public int largest() {
        return sizes.getLast();
    }

    /** Whether each message uses up a receive. */
    public boolean isTwoSided() {
        return verb() == Verb.SEND || messageKind == MessageKind.IMMEDIATE;
    }

    public boolean posts(boolean client) {
        return client || duplex() || benchmark.isPingPong();
    }

    /** Whether an end of a latency test has times to report. */
    public boolean timesAt(boolean client) {
        return switch (benchmark) {
            case RAW_ETHERNET_BURST_LAT -> client;
            case RAW_ETHERNET_FS_RATE -> true;
            default -> posts(client);
        };
    }

    public boolean receives(boolean client) {
        return isTwoSided() && posts(!client);
    }

    /** Whether an end may be in the group that it sends to, and so get its own datagrams back. */
    boolean echoes() {
        return messageKind == MessageKind.MULTICAST && benchmark.isPingPong();
    }

    /** The room that a receive needs before its payload. */
    int header() {
        return service == Service.UD ? RouteHeader.BYTES : 0;
    }

    /** The bytes that are posted for a message of this size. */
    public int length(int size) {
        return benchmark.isRaw() ? size - FRAME_CHECKSUM : size;
    }

    /** The workload as flags, always as many and in the same order, so that any two releases can compare them. */
    public List<String> terms() {
        return List.of(
                benchmark.command() + (messageKind == MessageKind.IMMEDIATE ? " --write_with_imm" : ""),
                messageKind == MessageKind.MULTICAST ? "-g" : "-c " + service,
                "-A " + atomic,
                sizes.size() > 1 ? "-a" : "-s " + largest(),
                extent.term(),
                "-q " + queuePairs,
                switch (direction) {
                    case FORWARD -> "no -b";
                    case REVERSED -> "--reversed";
                    case BOTH -> "-b";
                },
                verify ? "--verify" : "no --verify");
    }

    /** How long a run takes at its pace, and 1 ms a message and 1 MB/s, which no working fabric is as slow as. */
    public Duration longestRun(Pace pace) {
        double each = sizes.stream()
                .mapToDouble(size -> 1e-3 + size / 1e6 + pace.nanos(1, size) / 1e9)
                .sum();
        double all = isTimed() ? extent.seconds() : each * iterations() * queuePairs;
        return Duration.ofSeconds(extent.endless() ? Integer.MAX_VALUE : (long) Math.min(all, Integer.MAX_VALUE));
    }
}
