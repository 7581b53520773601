package io.github.verbs4j.rss.frame;

import static io.github.verbs4j.rss.frame.Wire.CHAR;
import static io.github.verbs4j.rss.frame.Wire.IPV4_HEADER;
import static io.github.verbs4j.rss.frame.Wire.IPV6_HEADER;
import static io.github.verbs4j.rss.frame.Wire.UDP;
import static io.github.verbs4j.rss.frame.Wire.UDP_HEADER;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.github.verbs4j.flow.IpVersion;
import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.internal.support.Ranges;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;

/**
 * The Ethernet, IP and UDP headers of one flow. Put a payload {@link #length} bytes into a buffer, and {@link #write}
 * makes a frame of it. Immutable; each {@code with} gives a copy.
 */
public final class UdpHeaders {
    private static final int UNICAST_HOPS = 64;
    private static final int MULTICAST_HOPS = 1;
    private static final int MAX_IP_LENGTH = 0xffff;
    private static final int DO_NOT_FRAGMENT = 0x4000;

    private record End(MacAddress mac, InetSocketAddress socket) {
        End {
            Objects.requireNonNull(mac, "mac");
            if (socket.isUnresolved()) {
                throw new IllegalArgumentException("A header needs an address, not the name " + socket.getHostString());
            }
        }
    }

    private final End source;
    private final End destination;
    private final int vlan;
    private final int hopLimit;
    private final boolean ipv4;

    /** The headers with 0 for each length and checksum. */
    private final byte[] template;

    // What the fixed fields add to each checksum.
    private final long ipSum;
    private final long udpSum;

    private UdpHeaders(End source, End destination, int vlan, int hopLimit) {
        IpVersion version = IpVersion.of(source.socket().getAddress());
        if (version != IpVersion.of(destination.socket().getAddress())) {
            throw new IllegalArgumentException(
                    source.socket() + " and " + destination.socket() + " are of different IP versions");
        }
        this.source = source;
        this.destination = destination;
        this.vlan = vlan;
        this.hopLimit = hopLimit;
        ipv4 = version == IpVersion.V4;
        template = layOut();
        MemorySegment bytes = MemorySegment.ofArray(template);
        int udp = template.length - UDP_HEADER;
        int addresses = ipv4 ? 8 : 32;
        ipSum = Wire.sum(bytes, udp - IPV4_HEADER, IPV4_HEADER);
        udpSum = UDP + Wire.sum(bytes, udp - addresses, addresses + UDP_HEADER);
    }

    /**
     * For datagrams to one host, with a hop limit of 64. {@code nextHop} is that host's address or its router's, as
     * {@code ip neighbour} shows it.
     */
    public static UdpHeaders unicast(
            MacAddress sourceMac, InetSocketAddress source, MacAddress nextHop, InetSocketAddress destination) {
        return new UdpHeaders(
                new End(sourceMac, source), new End(nextHop, destination), FrameView.ABSENT, UNICAST_HOPS);
    }

    /** For datagrams to a multicast group, with a hop limit of 1, as a socket has it. */
    public static UdpHeaders multicast(MacAddress sourceMac, InetSocketAddress source, InetSocketAddress group) {
        MacAddress mac = group.isUnresolved() ? sourceMac : multicastMac(group.getAddress());
        return new UdpHeaders(new End(sourceMac, source), new End(mac, group), FrameView.ABSENT, MULTICAST_HOPS);
    }

    /** For answers to a datagram that was sent to this host alone, on its first VLAN if it has one. */
    public static UdpHeaders replyTo(FrameView request) {
        if (!request.isUdp() || request.destination().getAddress().isMulticastAddress()) {
            throw new IllegalArgumentException("Only unicast UDP can be answered, unlike " + request);
        }
        return new UdpHeaders(
                new End(new MacAddress(request.destinationMac()), request.destination()),
                new End(new MacAddress(request.sourceMac()), request.source()),
                request.vlanId(),
                UNICAST_HOPS);
    }

    /** RFC 1112 puts a group's last 23 bits in its address, and RFC 2464 the last 32. */
    private static MacAddress multicastMac(InetAddress group) {
        byte[] bytes = Ranges.checkMulticast(group).getAddress();
        long last = Integer.toUnsignedLong(ByteBuffer.wrap(bytes).getInt(bytes.length - Integer.BYTES));
        return new MacAddress(
                IpVersion.of(group) == IpVersion.V4 ? 0x01005e000000L | (last & 0x7fffff) : 0x333300000000L | last);
    }

    /** Adds a tag for this VLAN. */
    public UdpHeaders withVlan(int id) {
        return new UdpHeaders(source, destination, Ranges.check("A VLAN id", id, 0, 4095), hopLimit);
    }

    /** Sets the time to live. */
    public UdpHeaders withHopLimit(int hops) {
        return new UdpHeaders(source, destination, vlan, Ranges.check("A hop limit", hops, 1, 255));
    }

    private byte[] layOut() {
        ByteBuffer bytes = ByteBuffer.allocate(Wire.ETHERNET_HEADER + Wire.VLAN_TAG + IPV6_HEADER + UDP_HEADER)
                .put(destination.mac().toBytes())
                .put(source.mac().toBytes());
        if (vlan != FrameView.ABSENT) {
            bytes.putChar((char) Wire.CUSTOMER_VLAN).putChar((char) vlan);
        }
        if (ipv4) {
            bytes.putChar((char) Wire.IPV4)
                    .putInt(0x45 << 24)
                    .putInt(DO_NOT_FRAGMENT)
                    .putInt(hopLimit << 24 | UDP << 16);
        } else {
            bytes.putChar((char) Wire.IPV6).putInt(6 << 28).putInt(UDP << 8 | hopLimit);
        }
        bytes.put(source.socket().getAddress().getAddress())
                .put(destination.socket().getAddress().getAddress())
                .putChar((char) source.socket().getPort())
                .putChar((char) destination.socket().getPort())
                .putInt(0);
        return Arrays.copyOf(bytes.array(), bytes.position());
    }

    /** How many bytes come before the payload: from 42 to 66. */
    public int length() {
        return template.length;
    }

    /**
     * Writes the headers at {@code offset}, with the lengths and checksums for the payload that follows them already.
     * It allocates nothing. Nothing is fragmented, so the frame must fit the link.
     *
     * @return the frame's length
     */
    public int write(MemorySegment memory, long offset, int payloadLength) {
        int most = MAX_IP_LENGTH - UDP_HEADER - (ipv4 ? IPV4_HEADER : 0);
        int udpLength = UDP_HEADER + Ranges.check("The length of a UDP payload", payloadLength, 0, most);
        Objects.checkFromIndexSize(offset, (long) template.length + payloadLength, memory.byteSize());
        MemorySegment.copy(template, 0, memory, JAVA_BYTE, offset, template.length);
        long udp = offset + template.length - UDP_HEADER;
        if (ipv4) {
            memory.set(CHAR, udp - IPV4_HEADER + 2, (char) (IPV4_HEADER + udpLength));
            memory.set(CHAR, udp - IPV4_HEADER + 10, Wire.checksum(ipSum + IPV4_HEADER + udpLength));
        } else {
            memory.set(CHAR, udp - IPV6_HEADER + 4, (char) udpLength);
        }
        // The length counts twice: in the header and in the pseudo-header.
        char checksum = Wire.checksum(udpSum + 2L * udpLength + Wire.sum(memory, udp + UDP_HEADER, payloadLength));
        memory.set(CHAR, udp + 4, (char) udpLength);
        // On the wire 0 means that there is none.
        memory.set(CHAR, udp + 6, checksum == 0 ? Character.MAX_VALUE : checksum);
        return template.length + payloadLength;
    }

    @Override
    public String toString() {
        return "UDP from " + source.socket() + " to " + destination.socket() + " through " + destination.mac();
    }
}
