package io.github.verbs4j.tool.rss;

import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.Port;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.rss.frame.UdpHeaders;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.Stream;

/**
 * Sends the packets of many flows in turn: datagrams from a queue pair for each, or frames from a UDP port for each.
 */
final class Flows implements Source {
    static final int MIN_SIZE = 64;
    static final int MAX_FLOWS = 16_384;

    /** Frames go between addresses that are set aside for benchmarks, so a group takes nothing of the host's. */
    static final InetAddress DESTINATION = InetAddress.ofLiteral("198.19.0.1");

    private static final InetAddress SOURCE = InetAddress.ofLiteral("198.18.0.1");
    private static final int FIRST_PORT = 1024;
    private static final int DISCARD_PORT = 9;

    private final int count;
    private final CompletionQueue completions;
    private final IntConsumer post;

    Flows(ProtectionDomain domain, Port port, Target target, int count, int size) {
        this.count = count;
        MemoryRegion packets = domain.allocate(target instanceof Target.Frames ? (long) count * size : size);
        switch (target) {
            case Target.Datagrams(QueuePairAddress address, int _) -> {
                int depth = Math.ceilDiv(IN_FLIGHT, count);
                completions =
                        domain.context().completionQueue(count * (depth + 1)).create();
                List<UdQueuePair> pairs = Stream.generate(domain.udQueuePair()
                                .port(port.number())
                                .sendDepth(depth)
                                .receiveDepth(1)
                                .completions(completions)::create)
                        .limit(count)
                        .toList();
                Destination to = pairs.getFirst().createDestination(address);
                post = flow -> pairs.get(flow).send(flow, packets, 0, size, to);
            }
            case Target.Frames(MacAddress address, int _) -> {
                RawPacketQueuePair pair = Source.frameSender(domain, port);
                completions = pair.sendCompletions();
                MacAddress own = EthernetPort.macOf(port);
                for (int flow = 0; flow < count; flow++) {
                    UdpHeaders headers = UdpHeaders.unicast(
                                    own,
                                    new InetSocketAddress(SOURCE, FIRST_PORT + flow),
                                    address,
                                    new InetSocketAddress(DESTINATION, DISCARD_PORT))
                            .withHopLimit(1);
                    headers.write(packets.segment(), (long) flow * size, size - headers.length());
                }
                post = flow -> pair.send(flow, packets, (long) flow * size, size);
            }
        }
    }

    @Override
    public long send(Duration time, Pace pace) throws InterruptedException {
        long sent = 0;
        for (long end = System.nanoTime() + time.toNanos(); end - System.nanoTime() > 0; pace.after(sent)) {
            for (int i = 0; i < IN_FLIGHT; i++) {
                post.accept((int) (sent++ % count));
            }
            Source.awaitSends(completions, IN_FLIGHT);
        }
        return sent;
    }
}
