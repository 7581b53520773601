package io.github.verbs4j.tool.rss;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.Destination;
import io.github.verbs4j.GidEntry;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.Port;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.tool.cli.Failure;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Sends the packets of many flows in turn: datagrams from a queue pair for each, or frames from a UDP port for each.
 */
final class Flows {
    static final int MIN_SIZE = 64;
    static final int MAX_SIZE = 1024;
    static final int MAX_FLOWS = 16_384;

    /** Frames go between addresses that are set aside for benchmarks, so a group takes nothing of the host's. */
    static final InetAddress DESTINATION = InetAddress.ofLiteral("198.19.0.1");

    private static final InetAddress SOURCE = InetAddress.ofLiteral("198.18.0.1");
    private static final MacAddress NO_ADDRESS = MacAddress.parse("02:00:00:00:00:01");
    private static final int IN_FLIGHT = 64;
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    /** Lets a sender wait for its receiver. */
    interface Pace {
        void after(long sent) throws InterruptedException;
    }

    private final int count;
    private final CompletionQueue completions;
    private final IntConsumer post;

    Flows(ProtectionDomain domain, Port port, Target target, int count, int size) {
        this.count = count;
        MemoryRegion packets = domain.allocate(target instanceof Target.Frames ? (long) count * size : size);
        switch (target) {
            case Target.Datagrams(QueuePairAddress address) -> {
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
            case Target.Frames(MacAddress address) -> {
                RawPacketQueuePair pair = domain.rawPacketQueuePair()
                        .port(port.number())
                        .sendDepth(IN_FLIGHT)
                        .receiveDepth(1)
                        .create();
                completions = pair.sendCompletions();
                MacAddress own = macOf(port);
                IntStream.range(0, count)
                        .forEach(flow -> writeFrame(packets.buffer((long) flow * size, size), own, address, flow));
                post = flow -> pair.send(flow, packets, (long) flow * size, size);
            }
        }
    }

    static MacAddress macOf(Port port) {
        try {
            NetworkInterface link = NetworkInterface.getByName(
                    port.defaultGid().flatMap(GidEntry::networkInterface).orElse(""));
            byte[] address = link == null ? null : link.getHardwareAddress();
            return address == null
                    ? NO_ADDRESS
                    : MacAddress.parse(HexFormat.of().formatHex(address));
        } catch (SocketException e) {
            throw new Failure("Cannot read the MAC address of " + port + ": " + e.getMessage(), e);
        }
    }

    /** Ethernet, IPv4 with a time to live of 1, and UDP to the discard port. */
    private static void writeFrame(ByteBuffer frame, MacAddress from, MacAddress to, int flow) {
        int ip = frame.put(to.toBytes())
                .put(from.toBytes())
                .putShort((short) 0x0800)
                .position();
        frame.putShort((short) 0x4500)
                .putShort((short) (frame.capacity() - ip))
                .putInt(0)
                .putInt(0x01110000)
                .put(SOURCE.getAddress())
                .put(DESTINATION.getAddress());
        int udp = frame.position();
        frame.putShort((short) (1024 + flow)).putShort((short) 9).putShort((short) (frame.capacity() - udp));
        frame.putShort(ip + 10, (short) ~(IntStream.range(0, 10)
                        .map(word -> frame.getChar(ip + 2 * word))
                        .sum()
                % 0xffff));
    }

    /** Sends in bursts, each finished before the next, and returns how many packets there were. */
    long send(Duration time, Pace pace) throws InterruptedException {
        long sent = 0;
        for (long end = System.nanoTime() + time.toNanos(); end - System.nanoTime() > 0; pace.after(sent)) {
            for (int i = 0; i < IN_FLIGHT; i++) {
                post.accept((int) (sent++ % count));
            }
            for (int left = IN_FLIGHT; left > 0; ) {
                int ended = completions.await(Completion::requireSuccess, left, PATIENCE);
                if (ended == 0) {
                    throw new Failure("The device has stopped sending. Check the link with 'verbs4j doctor'.");
                }
                left -= ended;
            }
        }
        return sent;
    }
}
