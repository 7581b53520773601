package io.github.verbs4j.tool.selftest;

import io.github.verbs4j.Port;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.flow.Subnet;
import io.github.verbs4j.rss.hash.FlowKey;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;

/**
 * UDP frames from a port to its own MAC address, which the adapter turns round as it does RoCE between two of its own
 * queue pairs. Their IP addresses are set aside for benchmarks, so the rule takes none of the host's traffic.
 */
record OwnFrames(MacAddress address) {
    static final int BYTES = 256;

    private static final InetAddress SOURCE = InetAddress.ofLiteral("198.18.0.2");
    private static final InetAddress DESTINATION = InetAddress.ofLiteral("198.19.0.2");
    private static final int FIRST_PORT = 1024;
    private static final int DISCARD_PORT = 9;
    private static final int IP_START = 14;
    private static final int UDP_START = 34;

    static OwnFrames of(Port port) {
        return new OwnFrames(port.macAddress()
                .orElseThrow(() -> new NotOffered("not tried, since the port's own MAC address is not known")));
    }

    static FlowKey key(int flow) {
        return FlowKey.of(
                Protocol.UDP,
                new InetSocketAddress(SOURCE, FIRST_PORT + flow),
                new InetSocketAddress(DESTINATION, DISCARD_PORT));
    }

    FlowRule rule() {
        return FlowRule.all()
                .withDestinationMac(address)
                .withDestination(Subnet.of(DESTINATION))
                .withDestinationPort(Protocol.UDP, DISCARD_PORT);
    }

    /** Ethernet, IPv4 with a time to live of 1, and UDP with no checksum. */
    void writeHeaders(ByteBuffer frame, int flow) {
        frame.put(address.toBytes()).put(address.toBytes()).putChar((char) 0x0800);
        frame.putInt((0x4500 << 16) | (BYTES - IP_START)).putInt(0).putInt(0x0111 << 16);
        frame.put(SOURCE.getAddress()).put(DESTINATION.getAddress());
        frame.putInt(((FIRST_PORT + flow) << 16) | DISCARD_PORT).putInt((BYTES - UDP_START) << 16);
        int sum = IntStream.range(0, 10)
                .map(word -> frame.getChar(IP_START + 2 * word))
                .sum();
        frame.putChar(IP_START + 10, (char) ~(sum % 0xffff));
    }
}
