package io.github.verbs4j.address;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/**
 * Reads the 40 bytes that start every UD receive. They hold a GRH or IPv6 header, or else 20 undefined bytes and an
 * IPv4 header. They mean something only if the completion says that it has a route header.
 */
public final class RouteHeader {
    /** The room that a UD receive needs before its payload. */
    public static final int BYTES = 40;

    private static final int IPV4_START = 20;
    private static final int NEXT_HEADER = 6;
    private static final int UDP = 17;
    private static final ValueLayout.OfInt INT = JAVA_INT_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    private static final ValueLayout.OfLong LONG = JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);

    private RouteHeader() {}

    /** Whether the header at {@code offset} is IPv4. Allocates nothing. */
    public static boolean isIpv4(MemorySegment memory, long offset) {
        if (memory.get(JAVA_BYTE, offset + IPV4_START) != 0x45) {
            return false;
        }
        if ((memory.get(JAVA_BYTE, offset) & 0xf0) != 0x60) {
            return true;
        }
        // It looks like both, since the undefined bytes may be left from an earlier datagram. The checksum decides.
        long sum = 0;
        for (int i = IPV4_START; i < BYTES; i += Integer.BYTES) {
            sum += Integer.toUnsignedLong(memory.get(INT, offset + i));
        }
        return sum % 0xffff == 0;
    }

    /** Where the source address starts, from the start of the header. The destination address follows it to the end. */
    private static int addressesOffset(boolean ipv4) {
        return BYTES - 2 * (ipv4 ? Integer.BYTES : Gid.BYTES);
    }

    /** The sender. */
    public static Gid source(MemorySegment memory, long offset) {
        return address(memory, offset, 0);
    }

    /** The local address or multicast group that the datagram was sent to. */
    public static Gid destination(MemorySegment memory, long offset) {
        return address(memory, offset, 1);
    }

    /** Whether the datagram came over UDP, which is to say by RoCE v2. */
    public static boolean isRoceV2(MemorySegment memory, long offset) {
        return isIpv4(memory, offset) || memory.get(JAVA_BYTE, offset + NEXT_HEADER) == UDP;
    }

    private static Gid address(MemorySegment memory, long offset, long index) {
        if (isIpv4(memory, offset)) {
            return Gid.ofIpv4(memory.get(INT, offset + addressesOffset(true) + index * Integer.BYTES));
        }
        long start = offset + addressesOffset(false) + index * Gid.BYTES;
        return new Gid(memory.get(LONG, start), memory.get(LONG, start + Long.BYTES));
    }
}
