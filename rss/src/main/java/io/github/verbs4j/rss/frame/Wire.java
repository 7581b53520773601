package io.github.verbs4j.rss.frame;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/** The numbers, byte order and checksum that Ethernet, IP, TCP and UDP have on the wire. */
final class Wire {
    static final ValueLayout.OfChar CHAR = ValueLayout.JAVA_CHAR_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    static final ValueLayout.OfInt INT = ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    static final ValueLayout.OfLong LONG = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);

    static final int ETHERNET_HEADER = 14;
    static final int VLAN_TAG = 4;
    static final int IPV4_HEADER = 20;
    static final int IPV6_HEADER = 40;
    static final int TCP_HEADER = 20;
    static final int UDP_HEADER = 8;

    static final int CUSTOMER_VLAN = 0x8100;
    static final int SERVICE_VLAN = 0x88a8;
    static final int IPV4 = 0x0800;
    static final int IPV6 = 0x86dd;

    static final int TCP = 6;
    static final int UDP = 17;

    private Wire() {}

    /** Adds a range's 16-bit words. Wider words fold to the same checksum (RFC 1071), so it takes two at a time. */
    static long sum(MemorySegment memory, long offset, int length) {
        long sum = 0;
        int done = 0;
        for (; done <= length - Integer.BYTES; done += Integer.BYTES) {
            sum += Integer.toUnsignedLong(memory.get(INT, offset + done));
        }
        for (; done < length; done++) {
            sum += Byte.toUnsignedInt(memory.get(ValueLayout.JAVA_BYTE, offset + done)) << (done % 2 == 0 ? 8 : 0);
        }
        return sum;
    }

    /** The checksum for a sum. It is 0 if the sum included a checksum that is right. */
    static char checksum(long sum) {
        long folded = sum;
        while (folded >>> Character.SIZE != 0) {
            folded = (char) folded + (folded >>> Character.SIZE);
        }
        return (char) ~folded;
    }
}
