package io.github.verbs4j.tool.perftest;

import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.ByteSize;
import io.github.verbs4j.tool.measure.Atomic;
import io.github.verbs4j.tool.measure.Benchmark;
import io.github.verbs4j.tool.measure.Service;
import io.github.verbs4j.tool.measure.Verb;
import io.github.verbs4j.tool.measure.Workload;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say what to measure, with perftest's defaults and rules. */
final class WorkloadOptions {
    private static final int LARGEST_POWER = 23;
    private static final int MOST_QUEUE_PAIRS = 16_384;

    @Option(
            names = {"-s", "--size"},
            paramLabel = "BYTES",
            converter = ByteSize.class,
            description = "The message size, such as 64K (default: 2 for latency, 64K for bandwidth, 8 for atomics).")
    private @Nullable Integer size;

    @Option(
            names = {"-a", "--all"},
            description = "Every power of two from 2 to 8M, or on UD to the MTU.")
    private boolean all;

    @Option(
            names = {"-n", "--iters"},
            paramLabel = "COUNT",
            description = "Messages on each queue pair (default: 1000; 5000 for write_bw).")
    private @Nullable Integer iterations;

    @Option(
            names = {"-D", "--duration"},
            paramLabel = "SECONDS",
            description = "Run for a time instead.")
    private @Nullable Integer seconds;

    @Option(
            names = {"-c", "--connection"},
            paramLabel = "RC|UC|UD",
            description = "The service (default: RC).")
    private Service service = Service.RC;

    @Option(
            names = {"-A", "--atomic_type"},
            paramLabel = "TYPE",
            description = "FETCH_AND_ADD (default) or CMP_AND_SWAP.")
    private Atomic atomic = Atomic.FETCH_AND_ADD;

    @Option(
            names = {"-q", "--qp"},
            paramLabel = "COUNT",
            description = "Queue pairs (default: 1).")
    private int queuePairs = 1;

    @Option(
            names = {"-b", "--bidirectional"},
            description = "Send both ways at once.")
    private boolean duplex;

    @Option(names = "--verify", description = "Check the payloads, at some cost. Both ends must be verbs4j.")
    private boolean verify;

    /** A datagram cannot be larger than {@code mtu}. */
    Workload workload(Benchmark benchmark, Mtu mtu) {
        Verb verb = benchmark.verb();
        BadUsage.unless(
                service == Service.RC || verb == Verb.SEND || (service == Service.UC && verb == Verb.WRITE),
                benchmark.command() + " cannot run on " + service + ". Use -c RC.");
        BadUsage.unless(seconds == null || !all, "-D measures one size, so it cannot go with -a.");
        BadUsage.unless(
                !verify || benchmark != Benchmark.WRITE_BW || service == Service.RC,
                "On UC nothing tells when the last write has landed, so --verify needs -c RC.");
        int count = requireNonNullElse(iterations, benchmark == Benchmark.WRITE_BW ? 5000 : 1000);
        return new Workload(
                benchmark,
                service,
                atomic,
                sizes(benchmark, service == Service.UD ? mtu.bytes() : Integer.MAX_VALUE),
                BadUsage.unlessWithin("-n", count, 5, 100_000_000),
                seconds == null ? 0 : BadUsage.unlessWithin("-D", seconds, 1, 10_000_000),
                BadUsage.unlessWithin("-q", queuePairs, 1, MOST_QUEUE_PAIRS),
                duplex,
                verify);
    }

    private List<Integer> sizes(Benchmark benchmark, int most) {
        if (benchmark.verb() == Verb.ATOMIC) {
            BadUsage.unless(size == null || size == Long.BYTES, "An atomic has 8 bytes, so -s can only be 8.");
            return List.of(Long.BYTES);
        }
        if (all) {
            return IntStream.rangeClosed(1, LARGEST_POWER)
                    .mapToObj(power -> 1 << power)
                    .filter(bytes -> bytes <= most)
                    .toList();
        }
        if (size == null) {
            return List.of(Math.min(most, benchmark.isLatency() ? 2 : 1 << 16));
        }
        return List.of(Math.min(size, most));
    }

    void noteCut(Workload agreed, Consumer<String> warn) {
        if (size != null && size > agreed.largest()) {
            warn.accept("A datagram holds one MTU, so -s is lowered to " + agreed.largest() + ".");
        }
    }
}
