package io.github.verbs4j.overhead;

import io.github.verbs4j.rss.RssEngine;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A way to do a task in Java. One whose name starts with {@code direct-} runs on the direct data path, one of Netty or
 * the agent on the default path, and any other on the verbs path.
 *
 * <p>The workloads are lambdas because a method reference would link its class at once, which fails beside an older
 * build that lacks what the class calls.
 */
record Case(String name, Task task, Supplier<Workload> workload) {
    static final List<Case> ALL = List.of(
            new Case("write-1", Task.WRITE_1, () -> new SingleWrites(1, 1)),
            new Case("direct-write-1", Task.WRITE_1, () -> new SingleWrites(1, 1)),
            new Case("direct-worker-write-1", Task.WRITE_1, () -> new WorkerSingleWrites(1)),
            new Case("write-16", Task.WRITE_16, () -> new BatchedSends.Writes()),
            new Case("direct-write-16", Task.WRITE_16, () -> new BatchedSends.Writes()),
            new Case("worker-write-16", Task.WRITE_16, () -> new WorkerBatches.Writes()),
            new Case("direct-worker-write-16", Task.WRITE_16, () -> new WorkerBatches.Writes()),
            new Case("direct-worker-write-16-each", Task.WRITE_16, () -> new WorkerBatches.WritesAddedSingly()),
            new Case("send-16", Task.SEND_16, () -> new BatchedSends.InlineSends()),
            new Case("direct-send-16", Task.SEND_16, () -> new BatchedSends.InlineSends()),
            new Case("direct-worker-send-16", Task.SEND_16, () -> new WorkerBatches.InlineSends()),
            new Case("srd-send-16", Task.SRD_SEND_16, () -> new SrdSends(true)),
            new Case("srd-send-16-each", Task.SRD_SEND_16, () -> new SrdSends(false)),
            new Case("receive-16", Task.RECEIVE_16, () -> new Receives()),
            new Case("direct-receive-16", Task.RECEIVE_16, () -> new Receives()),
            new Case("worker-receive-16", Task.RECEIVE_16, () -> new WorkerReceives()),
            new Case("direct-worker-receive-16", Task.RECEIVE_16, () -> new WorkerReceives()),
            new Case("rss-16", Task.RSS_16, () -> new Packets(RssEngine.HARDWARE, 1)),
            new Case("direct-rss-16", Task.RSS_16, () -> new Packets(RssEngine.HARDWARE, 1)),
            new Case("software-2", Task.RSS_16, () -> new Packets(RssEngine.SOFTWARE, 2)),
            new Case("software-64", Task.RSS_16, () -> new Packets(RssEngine.SOFTWARE, 64)),
            new Case("udp-16", Task.UDP_16, () -> new UdpPayloads()),
            new Case("direct-udp-16", Task.UDP_16, () -> new UdpPayloads()),
            new Case("write-1-pairs", Task.WRITE_1_PAIRS, () -> new SingleWrites(1000, 1)),
            new Case("direct-write-1-pairs", Task.WRITE_1_PAIRS, () -> new SingleWrites(1000, 1)),
            new Case("direct-worker-write-1-pairs", Task.WRITE_1_PAIRS, () -> new WorkerSingleWrites(1000)),
            new Case("write-1-regions", Task.WRITE_1_REGIONS, () -> new SingleWrites(1, 10_000)),
            new Case("wake-1", Task.WAKE_1, () -> new Wakes()),
            new Case("stream-64", Task.STREAM_64, () -> new Streams.RoundTrips()),
            new Case("direct-stream-64", Task.STREAM_64, () -> new Streams.RoundTrips()),
            new Case("stream-64k", Task.STREAM_64K, () -> new Streams.Transfers()),
            new Case("fetch-4k", Task.FETCH_4K, () -> new Fetches(Workload.MESSAGES, 4 << 10)),
            new Case("polled-fetch-4k", Task.FETCH_4K, () -> new PolledFetches()),
            new Case("fetch-1m", Task.FETCH_1M, () -> new Fetches(16, 1 << 20)),
            new Case("netty-busy", Task.NETTY_BUSY, () -> SteppedEcho.busy(NettyTransport.RDMA)),
            new Case("netty-bulk", Task.NETTY_BULK, () -> SteppedEcho.bulk(NettyTransport.RDMA)),
            new Case("netty-paced", Task.NETTY_PACED, () -> new PacedEcho(NettyTransport.RDMA)),
            new Case("nio-busy", Task.NIO_BUSY, () -> new SelectorEcho(SelectorEcho.Mode.RDMA)),
            new Case("nio-fallback", Task.NIO_FALLBACK, () -> new SelectorEcho(SelectorEcho.Mode.FALLBACK)));

    /** The {@link Baseline}s that are written in Java. */
    static final List<Case> BASELINES = List.of(
            new Case("bare-write-1", Task.WRITE_1, () -> new BareCalls(1, false)),
            new Case("bare-write-16", Task.WRITE_16, () -> new BareCalls(Workload.BATCH, false)),
            new Case("bare-receive-16", Task.RECEIVE_16, () -> new BareCalls(Workload.BATCH, true)),
            new Case("nio-netty-busy", Task.NETTY_BUSY, () -> SteppedEcho.busy(NettyTransport.NIO)),
            new Case("nio-netty-bulk", Task.NETTY_BULK, () -> SteppedEcho.bulk(NettyTransport.NIO)),
            new Case("nio-netty-paced", Task.NETTY_PACED, () -> new PacedEcho(NettyTransport.NIO)),
            new Case("epoll-netty-busy", Task.NETTY_BUSY, () -> SteppedEcho.busy(NettyTransport.EPOLL)),
            new Case("epoll-netty-bulk", Task.NETTY_BULK, () -> SteppedEcho.bulk(NettyTransport.EPOLL)),
            new Case("epoll-netty-paced", Task.NETTY_PACED, () -> new PacedEcho(NettyTransport.EPOLL)),
            new Case("jdk-nio-busy", Task.NIO_BUSY, () -> new SelectorEcho(SelectorEcho.Mode.JDK)),
            new Case("jdk-nio-fallback", Task.NIO_FALLBACK, () -> new SelectorEcho(SelectorEcho.Mode.JDK)));

    static Case named(String name) {
        return Stream.concat(ALL.stream(), BASELINES.stream())
                .filter(known -> known.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("There is no case named '" + name + "'. There are: "
                        + ALL.stream().map(Case::name).collect(Collectors.joining(" "))));
    }

    boolean isDirect() {
        return name.startsWith("direct-");
    }

    /**
     * The JVM's option for a case that runs under the agent. Requiring RDMA keeps TCP from being timed in its place.
     */
    Optional<String> agent() {
        return switch (name) {
            case "nio-busy" -> Optional.of(Programs.agent("require"));
            case "nio-fallback" -> Optional.of(Programs.agent(""));
            default -> Optional.empty();
        };
    }

    /** Fails unless every queue of the workload is on the case's data path. */
    Workload open() {
        return task.kind == Task.Kind.SOCKETS ? workload.get() : Card.onPath(isDirect(), workload);
    }
}
