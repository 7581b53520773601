package io.github.verbs4j.tool.perftest;

import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.ByteSize;
import io.github.verbs4j.tool.measure.Atomic;
import io.github.verbs4j.tool.measure.Benchmark;
import io.github.verbs4j.tool.measure.Direction;
import io.github.verbs4j.tool.measure.Extent;
import io.github.verbs4j.tool.measure.Frames;
import io.github.verbs4j.tool.measure.MessageKind;
import io.github.verbs4j.tool.measure.Service;
import io.github.verbs4j.tool.measure.Verb;
import io.github.verbs4j.tool.measure.Workload;
import java.net.InetAddress;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The flags that say what to measure, with perftest's defaults and rules. */
final class WorkloadOptions {
    private static final int LARGEST_POWER = 23;
    private static final int MOST_QUEUE_PAIRS = 16_384;
    private static final int ENDLESS_INTERVAL = 5;

    /** perftest's group for the server, and the next for the client. */
    private static final List<String> DEFAULT_GROUPS = List.of("ff01:0:2:c985::", "ff01:0:2:c985::1");

    @Option(
            names = {"-s", "--size"},
            paramLabel = "BYTES",
            converter = ByteSize.class,
            description = "The message size, such as 64K (default: 2 for latency, 64K for bandwidth, 8 for atomics).")
    private @Nullable Integer size;

    @Option(
            names = {"-a", "--all"},
            description = "Every power of two from 2 to 8M, or for datagrams to the MTU.")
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
            names = {"-f", "--margin"},
            paramLabel = "SECONDS",
            description = "The time at each end of -D that does not count (default: a quarter).")
    private @Nullable Integer margin;

    @Option(names = "--run_infinitely", description = "Run until stopped, with a result every -D seconds (default: 5).")
    private boolean endless;

    @Option(
            names = {"-c", "--connection"},
            paramLabel = "RC|UC|UD|XRC|SRD",
            converter = Connection.class,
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

    @Option(names = "--reversed", description = "Send from the server to the client.")
    private boolean reversed;

    @Option(names = "--write_with_imm", description = "Give each write immediate data, so that it uses a receive.")
    private boolean immediate;

    @Option(
            names = {"-g", "--mcg"},
            description = "Send datagrams to a multicast group.")
    private boolean multicast;

    @Option(
            names = {"-M", "--MGID"},
            paramLabel = "GROUP",
            converter = GroupAddress.class,
            description = "The group, such as 239.1.1.1 (default: an IPv6 one).")
    private @Nullable InetAddress group;

    @Option(names = "--verify", description = "Check the payloads, at some cost. Both ends must be verbs4j.")
    private boolean verify;

    /** Reads a service by perftest's name for it. */
    static final class Connection implements ITypeConverter<Service> {
        @Override
        public Service convert(String text) {
            String name = text.toUpperCase(Locale.ROOT);
            return switch (name) {
                case "RC", "UC", "UD", "XRC", "SRD" -> Service.valueOf(name);
                case "DC" ->
                    throw new TypeConversionException(name + " is one vendor's transport, which verbs4j does not bind");
                default -> throw new TypeConversionException("a service is RC, UC, UD, XRC or SRD, not '" + text + "'");
            };
        }
    }

    boolean isSrd() {
        return service == Service.SRD && !multicast;
    }

    /** A datagram or a frame cannot be larger than {@code mtu} bytes. */
    Workload workload(Benchmark benchmark, int mtu) {
        Verb verb = benchmark.verb();
        Service used = benchmark.isRaw() ? Service.RAW_PACKET : multicast ? Service.UD : service;
        BadUsage.unless(
                used.isReliable() || verb == Verb.SEND || (used == Service.UC && verb == Verb.WRITE),
                benchmark.command() + " cannot run on " + used + ". Use -c RC.");
        BadUsage.unless(used != Service.SRD || verb != Verb.ATOMIC, "SRD has no atomics.");
        BadUsage.unless(
                !verify || used != Service.SRD || verb == Verb.SEND,
                "On SRD reads and writes overtake each other, so --verify needs a test of sends.");
        BadUsage.unless(
                !verify || benchmark != Benchmark.WRITE_BW || used.isReliable(),
                "On UC nothing tells when the last write has landed, so --verify needs -c RC.");
        BadUsage.unless(
                !multicast || (queuePairs == 1 && !duplex),
                "-g sends one way on one queue pair, so leave out -q and -b.");
        BadUsage.unless(
                !endless || !duplex || (verb != Verb.SEND && !immediate),
                "With --run_infinitely, messages that need receives go one way. Leave out -b.");
        boolean isOnePacket = used == Service.UD || benchmark.isRaw() || (used == Service.SRD && verb == Verb.SEND);
        return new Workload(
                benchmark,
                used,
                atomic,
                multicast ? MessageKind.MULTICAST : immediate ? MessageKind.IMMEDIATE : MessageKind.PLAIN,
                sizes(benchmark, isOnePacket ? mtu : Integer.MAX_VALUE),
                extent(benchmark),
                BadUsage.unlessWithin("-q", queuePairs, 1, MOST_QUEUE_PAIRS),
                duplex ? Direction.BOTH : reversed ? Direction.REVERSED : Direction.FORWARD,
                verify);
    }

    private Extent extent(Benchmark benchmark) {
        BadUsage.unless(seconds == null || !all, "-D measures one size, so it cannot go with -a.");
        BadUsage.unless(
                !endless || !(all || verify),
                "-a and --verify need a run that ends, so they cannot go with --run_infinitely.");
        int count = requireNonNullElse(iterations, benchmark == Benchmark.WRITE_BW ? 5000 : 1000);
        BadUsage.unlessWithin("-n", count, 5, 100_000_000);
        if (seconds == null && !endless) {
            return Extent.of(count);
        }
        int time = BadUsage.unlessWithin("-D", requireNonNullElse(seconds, ENDLESS_INTERVAL), 1, 10_000_000);
        int idle = endless
                ? 0
                : BadUsage.unlessWithin("With this -D, -f", requireNonNullElse(margin, time / 4), 0, (time - 1) / 2);
        return new Extent(count, time, idle, endless);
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
        int asked = requireNonNullElse(size, benchmark.isLatency() ? 2 : 1 << 16);
        return List.of(Math.clamp(asked, benchmark.isRaw() ? Frames.SHORTEST : 1, most));
    }

    /** The group that an end joins if it receives. */
    Optional<InetAddress> group(boolean client) {
        InetAddress chosen = requireNonNullElse(group, InetAddress.ofLiteral(DEFAULT_GROUPS.get(client ? 1 : 0)));
        return Optional.of(chosen).filter(_ -> multicast);
    }

    void noteCut(Workload agreed, Consumer<String> warn) {
        if (size != null && size > agreed.largest()) {
            String what = agreed.benchmark().isRaw() ? "A frame" : "A datagram";
            warn.accept(what + " holds one MTU, so -s is lowered to " + agreed.largest() + ".");
        } else if (size != null && size < agreed.largest()) {
            warn.accept("No frame is that short, so -s is raised to " + agreed.largest() + ".");
        }
    }
}
