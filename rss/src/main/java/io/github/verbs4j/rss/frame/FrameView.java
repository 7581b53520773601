package io.github.verbs4j.rss.frame;

import static io.github.verbs4j.rss.frame.Wire.CHAR;
import static io.github.verbs4j.rss.frame.Wire.ETHERNET_HEADER;
import static io.github.verbs4j.rss.frame.Wire.INT;
import static io.github.verbs4j.rss.frame.Wire.IPV4_HEADER;
import static io.github.verbs4j.rss.frame.Wire.IPV6_HEADER;
import static io.github.verbs4j.rss.frame.Wire.LONG;
import static io.github.verbs4j.rss.frame.Wire.TCP;
import static io.github.verbs4j.rss.frame.Wire.TCP_HEADER;
import static io.github.verbs4j.rss.frame.Wire.UDP;
import static io.github.verbs4j.rss.frame.Wire.UDP_HEADER;
import static io.github.verbs4j.rss.frame.Wire.VLAN_TAG;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.github.verbs4j.internal.support.Ranges;
import java.lang.foreign.MemorySegment;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;

/**
 * The headers of an Ethernet frame, read in place: up to two VLAN tags, IPv4 or IPv6, and TCP or UDP. It reads nothing
 * outside the frame, whatever the headers claim, and allocates only where a method says so. One view serves frame after
 * frame, for one thread at a time.
 */
public final class FrameView {
    /** Stands for a number that the frame does not have. */
    public static final int ABSENT = -1;

    private static final int MAX_TAGS = 2;
    private static final int VLAN_ID = 0x0fff;
    private static final int FRAGMENT_BITS = 0x3fff;
    private static final long IPV4_MAPPED = 0xffffL << Integer.SIZE;

    // IPv6 extension headers.
    private static final int HOP_BY_HOP = 0;
    private static final int ROUTING = 43;
    private static final int FRAGMENT = 44;
    private static final int AUTHENTICATION = 51;
    private static final int DESTINATION_OPTIONS = 60;
    private static final int MIN_EXTENSION = 8;

    // What was found. The low byte is the IP protocol.
    private static final int PROTOCOL = 0xff;
    private static final int IS_IPV4 = 1 << 8;
    private static final int IS_IPV6 = 1 << 9;
    private static final int HAS_PORTS = 1 << 10;
    private static final int HAS_OPTIONS = 1 << 11;
    private static final int IS_FRAGMENT = 1 << 12;
    private static final int IS_TRUNCATED = 1 << 13;
    private static final int IS_MALFORMED = 1 << 14;

    private static final int PLAIN_UDP_HEADERS = ETHERNET_HEADER + IPV4_HEADER + UDP_HEADER;

    private MemorySegment memory = MemorySegment.NULL;
    private long offset;
    private int length;
    private int found = IS_TRUNCATED;

    // Where each part starts, from the start of the frame.
    private int network;
    private int transport;
    private int payload;

    private int payloadLength;

    /** A view of an empty frame, to {@link #wrap} others with. */
    public FrameView() {}

    /**
     * Views the frame of {@code size} bytes at {@code start}, which has no checksum at its end.
     *
     * @return this view
     */
    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"})
    public FrameView wrap(MemorySegment frames, long start, int size) {
        if (Ranges.isOutside(start, size, frames.byteSize())) {
            throw outside(frames, start, size);
        }
        // A store of a reference costs a barrier of the collector.
        if (memory != frames) {
            memory = frames;
        }
        offset = start;
        length = size;
        if (size < PLAIN_UDP_HEADERS || !parsePlainUdp(frames, start, size)) {
            parse();
        }
        return this;
    }

    private static IndexOutOfBoundsException outside(MemorySegment frames, long start, int size) {
        return new IndexOutOfBoundsException(
                "A frame of " + size + " bytes at " + start + " is outside " + frames.byteSize() + " bytes of memory");
    }

    /** Recognises in three reads what most frames are: whole UDP in IPv4, with no tag and no options. */
    private boolean parsePlainUdp(MemorySegment frames, long start, int size) {
        long typeToId = frames.get(LONG, start + ETHERNET_HEADER - 2);
        int fragmentToProtocol = frames.get(INT, start + ETHERNET_HEADER + 6);
        int udpLength = frames.get(CHAR, start + ETHERNET_HEADER + IPV4_HEADER + 4);
        int ipLength = (char) (typeToId >>> 16);
        if (typeToId >>> 40 != (Wire.IPV4 << 8 | 0x45)
                || (fragmentToProtocol & (FRAGMENT_BITS << 16 | PROTOCOL)) != UDP
                || udpLength != ipLength - IPV4_HEADER
                || udpLength < UDP_HEADER
                || ipLength > size - ETHERNET_HEADER) {
            return false;
        }
        found = IS_IPV4 | HAS_PORTS | UDP;
        network = ETHERNET_HEADER;
        transport = ETHERNET_HEADER + IPV4_HEADER;
        payload = PLAIN_UDP_HEADERS;
        payloadLength = udpLength - UDP_HEADER;
        return true;
    }

    private void parse() {
        found = 0;
        network = 0;
        setPayload(length, length);
        int header = ETHERNET_HEADER;
        for (int tags = 0; tags < MAX_TAGS && header <= length && isTag(charAt(header - 2)); tags++) {
            header += VLAN_TAG;
        }
        if (header > length) {
            found = IS_TRUNCATED;
            return;
        }
        network = header;
        switch (charAt(header - 2)) {
            case Wire.IPV4 -> parseIpv4();
            case Wire.IPV6 -> parseIpv6();
            default -> setPayload(header, length);
        }
    }

    private static boolean isTag(int type) {
        return type == Wire.CUSTOMER_VLAN || type == Wire.SERVICE_VLAN;
    }

    private void parseIpv4() {
        if (length - network < IPV4_HEADER) {
            found = IS_TRUNCATED;
            return;
        }
        int size = (byteAt(network) & 0xf) * Integer.BYTES;
        if (byteAt(network) >>> 4 != 4 || size < IPV4_HEADER) {
            found = IS_MALFORMED;
            return;
        }
        if (size > length - network) {
            found = IS_TRUNCATED;
            return;
        }
        found = IS_IPV4
                | byteAt(network + 9)
                | (size > IPV4_HEADER ? HAS_OPTIONS : 0)
                | ((charAt(network + 6) & FRAGMENT_BITS) != 0 ? IS_FRAGMENT : 0);
        parseTransport(network + size, network + charAt(network + 2));
    }

    private void parseIpv6() {
        if (length - network < IPV6_HEADER) {
            found = IS_TRUNCATED;
            return;
        }
        if (byteAt(network) >>> 4 != 6) {
            found = IS_MALFORMED;
            return;
        }
        found = IS_IPV6;
        int header = network + IPV6_HEADER;
        int end = header + charAt(network + 4);
        int next = byteAt(network + 6);
        while (isExtension(next) && !isFragment()) {
            found |= HAS_OPTIONS;
            int size = header > length - MIN_EXTENSION ? MIN_EXTENSION : extensionSize(next, header);
            if (header > length - size) {
                found |= next | (header > end - size ? IS_MALFORMED : 0) | (end > length ? IS_TRUNCATED : 0);
                return;
            }
            // An offset of 0 with no more to come is a whole packet (RFC 6946).
            found |= next == FRAGMENT && (charAt(header + 2) & 0xfff9) != 0 ? IS_FRAGMENT : 0;
            next = byteAt(header);
            header += size;
        }
        found |= next;
        parseTransport(header, end);
    }

    private static boolean isExtension(int type) {
        return type == HOP_BY_HOP
                || type == ROUTING
                || type == FRAGMENT
                || type == AUTHENTICATION
                || type == DESTINATION_OPTIONS;
    }

    private int extensionSize(int type, int header) {
        return switch (type) {
            case FRAGMENT -> MIN_EXTENSION;
            case AUTHENTICATION -> (byteAt(header + 1) + 2) * Integer.BYTES;
            default -> (byteAt(header + 1) + 1) * Long.BYTES;
        };
    }

    /** {@code end} is where the IP header says that the packet ends. What follows that is padding. */
    private void parseTransport(int header, int end) {
        int protocol = isFragment() ? ABSENT : found & PROTOCOL;
        int least = protocol == TCP ? TCP_HEADER : protocol == UDP ? UDP_HEADER : 0;
        int start = header + least;
        int last = end;
        transport = header;
        if (least > 0 && start <= length) {
            found |= HAS_PORTS;
            if (protocol == TCP) {
                start = header + (byteAt(header + 12) >>> 4) * Integer.BYTES;
            } else {
                last = header + charAt(header + 4);
            }
        }
        found |= end > length ? IS_TRUNCATED : 0;
        if (start < header + least || start > last || last > end) {
            found |= IS_MALFORMED;
        } else {
            setPayload(start, last);
        }
    }

    private void setPayload(int start, int end) {
        payload = Math.min(start, length);
        payloadLength = Math.min(end, length) - payload;
    }

    private int byteAt(int position) {
        return Byte.toUnsignedInt(memory.get(JAVA_BYTE, offset + position));
    }

    private int charAt(int position) {
        return memory.get(CHAR, offset + position);
    }

    private boolean has(int flag) {
        return (found & flag) != 0;
    }

    /** The memory that the frame is in. */
    public MemorySegment memory() {
        return memory;
    }

    /** Where the frame starts in {@link #memory}. */
    public long offset() {
        return offset;
    }

    /** The frame's size. */
    public int length() {
        return length;
    }

    /** Whether it ends before its headers say that it does. */
    public boolean isTruncated() {
        return has(IS_TRUNCATED);
    }

    /** Whether its headers contradict themselves or each other. Its payload is then empty. */
    public boolean isMalformed() {
        return has(IS_MALFORMED);
    }

    /** Whether it is a part of an IP packet. A fragment, even the first, has no ports, and is not reassembled. */
    public boolean isFragment() {
        return has(IS_FRAGMENT);
    }

    /** Whether it has IPv4 options or IPv6 extension headers. They are passed over. */
    public boolean hasOptions() {
        return has(HAS_OPTIONS);
    }

    /** Whether it holds a whole UDP datagram: no fragment, and neither truncated nor malformed. */
    public boolean isUdp() {
        return isWhole(UDP);
    }

    /** Whether it holds a whole TCP segment. */
    public boolean isTcp() {
        return isWhole(TCP);
    }

    private boolean isWhole(int protocol) {
        return (found & (PROTOCOL | HAS_PORTS | IS_TRUNCATED | IS_MALFORMED)) == (HAS_PORTS | protocol);
    }

    /** The {@linkplain io.github.verbs4j.flow.MacAddress#bits bits} of its destination address, or {@link #ABSENT}. */
    public long destinationMac() {
        return length < ETHERNET_HEADER ? ABSENT : memory.get(LONG, offset) >>> 16;
    }

    /** The bits of its source address, or {@link #ABSENT}. */
    public long sourceMac() {
        return length < ETHERNET_HEADER ? ABSENT : memory.get(LONG, offset + 6) >>> 16;
    }

    /** The id in its first VLAN tag, or {@link #ABSENT}. A tag that the adapter took out is not in the frame. */
    public int vlanId() {
        return network > ETHERNET_HEADER ? charAt(ETHERNET_HEADER) & VLAN_ID : ABSENT;
    }

    /** The id in its second VLAN tag, or {@link #ABSENT}. */
    public int innerVlanId() {
        return network > ETHERNET_HEADER + VLAN_TAG ? charAt(ETHERNET_HEADER + VLAN_TAG) & VLAN_ID : ABSENT;
    }

    /** Its type, after those tags, or {@link #ABSENT}. */
    public int etherType() {
        return network == 0 ? ABSENT : charAt(network - 2);
    }

    /** Whether it has a whole IPv4 header. */
    public boolean isIpv4() {
        return has(IS_IPV4);
    }

    /** Whether it has a whole IPv6 header. */
    public boolean isIpv6() {
        return has(IS_IPV6);
    }

    /** The number of its IP protocol, after any extension headers, such as 17 for UDP; or {@link #ABSENT}. */
    public int protocol() {
        return has(IS_IPV4 | IS_IPV6) ? found & PROTOCOL : ABSENT;
    }

    /** The first 64 bits of its source address. An IPv4 address counts as {@code ::ffff:a.b.c.d}, and none as 0. */
    public long sourceHigh() {
        return isIpv6() ? memory.get(LONG, offset + network + 8) : 0;
    }

    /** The last 64 bits of its source address. Cast to {@code int}, they are an IPv4 address. */
    public long sourceLow() {
        return low(12, 16);
    }

    /** As {@link #sourceHigh}, of its destination. */
    public long destinationHigh() {
        return isIpv6() ? memory.get(LONG, offset + network + 24) : 0;
    }

    /** As {@link #sourceLow}, of its destination. */
    public long destinationLow() {
        return low(16, 32);
    }

    private long low(int inIpv4, int inIpv6) {
        if (isIpv4()) {
            return IPV4_MAPPED | Integer.toUnsignedLong(memory.get(INT, offset + network + inIpv4));
        }
        return isIpv6() ? memory.get(LONG, offset + network + inIpv6) : 0;
    }

    /** Whether it has a TCP or UDP header, even if what follows is truncated or malformed. */
    public boolean hasPorts() {
        return has(HAS_PORTS);
    }

    /** Its TCP or UDP source port, or {@link #ABSENT}. */
    public int sourcePort() {
        return hasPorts() ? charAt(transport) : ABSENT;
    }

    /** Its TCP or UDP destination port, or {@link #ABSENT}. */
    public int destinationPort() {
        return hasPorts() ? charAt(transport + 2) : ABSENT;
    }

    /**
     * Its source address, with port 0 if it has none. This allocates.
     *
     * @throws IllegalStateException if it has no IP header
     */
    public InetSocketAddress source() {
        return socketAddress(isIpv4() ? 12 : 8, sourcePort());
    }

    /** As {@link #source}, of its destination. */
    public InetSocketAddress destination() {
        return socketAddress(isIpv4() ? 16 : 24, destinationPort());
    }

    private InetSocketAddress socketAddress(int position, int port) {
        if (!has(IS_IPV4 | IS_IPV6)) {
            throw new IllegalStateException("The frame has no IP header. Ask isIpv4() and isIpv6() first.");
        }
        byte[] bytes =
                memory.asSlice(offset + network + position, isIpv4() ? 4 : 16).toArray(JAVA_BYTE);
        try {
            return new InetSocketAddress(
                    isIpv4() ? InetAddress.getByAddress(bytes) : Inet6Address.getByAddress(null, bytes, -1),
                    Math.max(port, 0));
        } catch (UnknownHostException wrongLength) {
            throw new AssertionError(wrongLength);
        }
    }

    /** Where its IP header starts in {@link #memory}, for the fields that have no method here; or {@link #ABSENT}. */
    public long ipOffset() {
        return has(IS_IPV4 | IS_IPV6) ? offset + network : ABSENT;
    }

    /** Where its TCP or UDP header starts in {@link #memory}; or {@link #ABSENT}. */
    public long transportOffset() {
        return hasPorts() ? offset + transport : ABSENT;
    }

    /** Where in {@link #memory} the bytes start that follow the last of its headers that this class knows. */
    public long payloadOffset() {
        return offset + payload;
    }

    /** How many of those the frame holds, without Ethernet's padding. */
    public int payloadLength() {
        return payloadLength;
    }

    /** The payload, in place. The slice is an object that the JIT may not remove. */
    public MemorySegment payload() {
        return memory.asSlice(payloadOffset(), payloadLength);
    }

    /**
     * Works out whether it is whole TCP or UDP with right checksums, which reads all of it. UDP in IPv4 may leave its
     * checksum out. The destination in an IPv6 routing header is not taken into account.
     */
    public boolean verifyChecksums() {
        if (!(isUdp() || isTcp())
                || (isIpv4() && Wire.checksum(Wire.sum(memory, offset + network, transport - network)) != 0)) {
            return false;
        }
        if (isUdp() && charAt(transport + 6) == 0) {
            return isIpv4();
        }
        int size = payload + payloadLength - transport;
        long addresses =
                isIpv4() ? Wire.sum(memory, offset + network + 12, 8) : Wire.sum(memory, offset + network + 8, 32);
        return Wire.checksum(addresses + protocol() + size + Wire.sum(memory, offset + transport, size)) == 0;
    }

    @Override
    public String toString() {
        return (isMalformed() ? "a malformed" : isTruncated() ? "a truncated" : "a") + " frame of " + length + " bytes"
                + (protocol() == ABSENT ? "" : " from " + source() + " to " + destination());
    }
}
