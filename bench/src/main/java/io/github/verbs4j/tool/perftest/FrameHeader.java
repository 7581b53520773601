package io.github.verbs4j.tool.perftest;

import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.flow.Subnet;
import io.github.verbs4j.tool.cli.BadUsage;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The headers of a raw Ethernet test's frames, and the rules that take in the peer's. Flow {@code n} has both ports
 * {@code n} higher. As in perftest, UDP and TCP have no checksum.
 *
 * @param priority that of the tag for VLAN 1, or one of the two constants
 */
record FrameHeader(
        End own,
        End peer,
        Protocol protocol,
        @Nullable Integer etherType,
        int priority,
        int typeOfService,
        int hopLimit,
        int flowLabel) {
    static final int UNTAGGED = -1;
    static final int EACH_PRIORITY = 8;

    private static final int LONGEST = 78;
    private static final int IPV4_BYTES = 20;
    private static final int IPV6_BYTES = 40;

    record End(
            MacAddress mac,
            @Nullable InetAddress ip,
            @Nullable Integer port) {}

    FrameHeader {
        BadUsage.unless((own.ip == null) == (peer.ip == null), "Give both ends' IP addresses, or neither.");
        BadUsage.unless((own.port == null) == (peer.port == null), "Give both ends' ports, or neither.");
        BadUsage.unless(own.port == null || own.ip != null, "Ports need IP addresses. Give -J and -j.");
        BadUsage.unless(
                (own.ip instanceof Inet4Address) == (peer.ip instanceof Inet4Address),
                "One IP address is IPv4 and the other is not.");
    }

    boolean hasPorts() {
        return own.port != null;
    }

    int highestPort() {
        return Math.max(requireNonNullElse(own.port, 0), requireNonNullElse(peer.port, 0));
    }

    /** The start of a frame that has {@code length} bytes in all. */
    byte[] bytes(int flow, int length) {
        ByteBuffer frame = ByteBuffer.allocate(LONGEST).put(peer.mac.toBytes()).put(own.mac.toBytes());
        if (priority != UNTAGGED) {
            frame.putChar((char) 0x8100)
                    .putChar((char) (((priority == EACH_PRIORITY ? flow % 8 : priority) << 13) | 1));
        }
        int rest = length - frame.position() - Character.BYTES;
        if (own.ip == null || peer.ip == null) {
            frame.putChar((char) (int) requireNonNullElse(etherType, rest));
        } else {
            rest = putIp(frame, own.ip, peer.ip, rest);
        }
        if (own.port != null && peer.port != null) {
            frame.putChar((char) (own.port + flow)).putChar((char) (peer.port + flow));
            if (protocol == Protocol.TCP) {
                // No sequence numbers, a header of five words, and a window of 8192.
                frame.putLong(0).putInt((5 << 28) | 8192).putInt(0);
            } else {
                frame.putInt(rest << Character.SIZE);
            }
        }
        BadUsage.unless(frame.position() <= length, "These headers need -s of " + (frame.position() + 4) + " or more.");
        return Arrays.copyOf(frame.array(), frame.position());
    }

    /** Returns how many of the {@code rest} of the frame's bytes follow the IP header. */
    private int putIp(ByteBuffer frame, InetAddress from, InetAddress to, int rest) {
        int next = !hasPorts() ? 0 : protocol == Protocol.TCP ? 6 : 17;
        if (from instanceof Inet6Address) {
            frame.putChar((char) (int) requireNonNullElse(etherType, 0x86dd))
                    .putInt((6 << 28) | (typeOfService << 20) | flowLabel)
                    .putInt(((rest - IPV6_BYTES) << 16) | (next << 8) | hopLimit)
                    .put(from.getAddress())
                    .put(to.getAddress());
            return rest - IPV6_BYTES;
        }
        int start = frame.putChar((char) (int) requireNonNullElse(etherType, 0x0800))
                .position();
        frame.putInt((0x45 << 24) | (typeOfService << 16) | rest)
                .putInt(0)
                .putInt((hopLimit << 24) | (next << 16))
                .put(from.getAddress())
                .put(to.getAddress());
        int sum = IntStream.range(0, IPV4_BYTES / 2)
                .map(word -> frame.getChar(start + 2 * word))
                .sum();
        // The ones' complement sum is the sum modulo 2^16 - 1, but for being 2^16 - 1 where that is 0.
        frame.putChar(start + 10, (char) ~((sum - 1) % 0xffff + 1));
        return rest - IPV4_BYTES;
    }

    /** What the peer's frames of one flow match. */
    FlowRule rule(int flow) {
        FlowRule rule = FlowRule.all().withDestinationMac(own.mac);
        rule = etherType == null ? rule : rule.withEtherType(etherType);
        if (own.ip != null && peer.ip != null) {
            rule = rule.withDestination(Subnet.of(own.ip)).withSource(Subnet.of(peer.ip));
        }
        if (own.port != null && peer.port != null) {
            rule = rule.withDestinationPort(protocol, own.port + flow).withSourcePort(protocol, peer.port + flow);
        }
        return rule;
    }
}
