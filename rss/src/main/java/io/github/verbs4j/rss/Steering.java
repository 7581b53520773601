package io.github.verbs4j.rss;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.github.verbs4j.Completion;
import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.rss.hash.FlowKey;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.rss.hash.Toeplitz;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.Set;
import java.util.stream.Stream;

/** Works out a packet's queue as the adapter would. Only the dispatcher calls the methods that take packets. */
final class Steering {
    private static final ValueLayout.OfInt INT = JAVA_INT_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    private static final ValueLayout.OfLong LONG = JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    private static final int ETHERNET_HEADER = 14;
    private static final int VLAN_TAG = 4;
    private static final int MAX_TAGS = 2;
    private static final int CUSTOMER_VLAN = 0x8100;
    private static final int SERVICE_VLAN = 0x88a8;
    private static final int IPV4_HEADER = 20;
    private static final int IPV6_HEADER = 40;
    private static final int FRAGMENT_BITS = 0x3fff;
    private static final int TCP = 6;
    private static final int UDP = 17;
    private static final int TCP_HEADER = 20;
    private static final int UDP_HEADER = 8;

    static final int IPV4 = 0x0800;
    static final int IPV6 = 0x86dd;

    /** Added to a queue's index when the packet is cut short, or its headers contradict themselves. */
    static final int MALFORMED = 1 << 16;

    private record Pin(Gid group, int queue) {}

    private final Toeplitz toeplitz;
    private final RssTable table;
    private final Set<Protocol> hashedPorts;
    private final boolean hashesTcp;
    private final boolean hashesUdp;
    private volatile Pin[] pins = {};

    Steering(Plan plan) {
        toeplitz = new Toeplitz(plan.key());
        table = plan.table();
        hashedPorts = plan.hashedPorts();
        hashesTcp = hashedPorts.contains(Protocol.TCP);
        hashesUdp = hashedPorts.contains(Protocol.UDP);
    }

    synchronized void pin(Gid group, int queue) {
        pins = Stream.concat(Stream.of(pins), Stream.of(new Pin(group, queue))).toArray(Pin[]::new);
    }

    synchronized void unpin(Gid group) {
        pins = Stream.of(pins).filter(pin -> !pin.group().equals(group)).toArray(Pin[]::new);
    }

    int queueFor(FlowKey flow) {
        Gid destination = Gid.of(flow.destination());
        int hash = toeplitz.hash(flow.protocol().map(hashedPorts::contains).orElse(true) ? flow : flow.addressesOnly());
        return pinnedOr(table.queueFor(hash), destination.subnetPrefix(), destination.interfaceId());
    }

    /** Reads nothing beyond {@code length}, whatever the frame claims. */
    int queueForFrame(MemorySegment memory, long start, int length) {
        long end = start + length;
        if (length < ETHERNET_HEADER) {
            return table.queueFor(0) + MALFORMED;
        }
        long header = start + ETHERNET_HEADER;
        int type = (char) memory.get(INT, header - Integer.BYTES);
        for (int tags = 0; tags < MAX_TAGS && (type == CUSTOMER_VLAN || type == SERVICE_VLAN); tags++) {
            header += VLAN_TAG;
            if (header > end) {
                return table.queueFor(0) + MALFORMED;
            }
            type = (char) memory.get(INT, header - Integer.BYTES);
        }
        return switch (type) {
            case IPV4 -> queueForIpv4(memory, header, (int) (end - header));
            case IPV6 -> queueForIpv6(memory, header, (int) (end - header));
            default -> table.queueFor(0);
        };
    }

    private int queueForIpv4(MemorySegment memory, long header, int available) {
        int first = available < IPV4_HEADER ? 0 : memory.get(INT, header);
        int size = ((first >>> 24) & 0xf) * Integer.BYTES;
        if (first >>> 28 != 4 || size < IPV4_HEADER || size > available) {
            return table.queueFor(0) + MALFORMED;
        }
        long flagsToChecksum = memory.get(LONG, header + 4);
        boolean fragment = ((flagsToChecksum >>> 32) & FRAGMENT_BITS) != 0;
        int protocol = fragment ? 0 : (int) (flagsToChecksum >>> 16) & 0xff;
        int claimed = (char) first;
        return queueForIp(memory, header + 12, true, protocol, header + size, available - size)
                | (claimed > available || claimed < size ? MALFORMED : 0);
    }

    private int queueForIpv6(MemorySegment memory, long header, int available) {
        long first = available < IPV6_HEADER ? 0 : memory.get(LONG, header);
        if (first >>> 60 != 6) {
            return table.queueFor(0) + MALFORMED;
        }
        int payload = available - IPV6_HEADER;
        return queueForIp(memory, header + 8, false, (int) (first >>> 8) & 0xff, header + IPV6_HEADER, payload)
                | ((char) (first >>> 16) > payload ? MALFORMED : 0);
    }

    private int queueForIp(
            MemorySegment memory, long addresses, boolean ipv4, int protocol, long transport, int available) {
        boolean whole = available >= (protocol == TCP ? TCP_HEADER : protocol == UDP ? UDP_HEADER : 0);
        boolean hashed = whole && (protocol == TCP ? hashesTcp : protocol == UDP && hashesUdp);
        // A word of zeros adds nothing to the hash.
        return queueForAddresses(memory, addresses, ipv4, hashed ? memory.get(INT, transport) : 0)
                + (whole ? 0 : MALFORMED);
    }

    int queueForDatagram(MemorySegment memory, long start, Completion received) {
        if (!received.hasRouteHeader()) {
            // Within an InfiniBand subnet there is only a LID, which stands where an IPv4 source would.
            return table.queueFor(toeplitz.share(0, received.sourceLid())
                    ^ toeplitz.share(2 * Integer.BYTES, received.sourceQueuePair()));
        }
        boolean ipv4 = RouteHeader.isIpv4(memory, start);
        // Either header ends with its two addresses.
        long addresses = start + RouteHeader.BYTES - 2L * (ipv4 ? Integer.BYTES : Gid.BYTES);
        return queueForAddresses(memory, addresses, ipv4, received.sourceQueuePair());
    }

    private int queueForAddresses(MemorySegment memory, long addresses, boolean ipv4, int lastWord) {
        if (ipv4) {
            long both = memory.get(LONG, addresses);
            int hash = toeplitz.share(0, (int) (both >>> 32))
                    ^ toeplitz.share(4, (int) both)
                    ^ toeplitz.share(8, lastWord);
            return pinnedOr(table.queueFor(hash), 0, (0xffffL << 32) | Integer.toUnsignedLong((int) both));
        }
        int hash = toeplitz.share(2 * Gid.BYTES, lastWord);
        for (int position = 0; position < 2 * Gid.BYTES; position += Integer.BYTES) {
            hash ^= toeplitz.share(position, memory.get(INT, addresses + position));
        }
        return pinnedOr(
                table.queueFor(hash),
                memory.get(LONG, addresses + Gid.BYTES),
                memory.get(LONG, addresses + Gid.BYTES + Long.BYTES));
    }

    /** The destination is given as the two halves of its GID. */
    private int pinnedOr(int hashed, long prefix, long rest) {
        for (Pin pin : pins) {
            if (pin.group().interfaceId() == rest && pin.group().subnetPrefix() == prefix) {
                return pin.queue();
            }
        }
        return hashed;
    }
}
