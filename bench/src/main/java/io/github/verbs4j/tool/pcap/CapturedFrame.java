package io.github.verbs4j.tool.pcap;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A packet of a file, as an Ethernet frame. One from another kind of link gets an Ethernet header, with zeros for its
 * addresses. It has no frame check sequence. A reader uses one object for all its packets.
 */
public final class CapturedFrame {
    /** The most that tcpdump and Wireshark keep of a packet. */
    static final int MAX_LENGTH = 262_144;

    static final int ETHERNET = 1;

    // Other link types, as tcpdump.org numbers them.
    private static final int BSD_LOOPBACK = 0;
    private static final int OLD_RAW_IP = 12;
    private static final int RAW_IP = 101;
    private static final int OPENBSD_LOOPBACK = 108;
    private static final int LINUX_ANY = 113;
    private static final int RAW_IPV4 = 228;
    private static final int RAW_IPV6 = 229;
    private static final int IP_OVER_INFINIBAND = 242;
    private static final int LINUX_ANY_2 = 276;

    /** In place of the length of a header: the link type is none of those. */
    private static final int UNKNOWN = -1;

    private static final int ETHERNET_HEADER = 14;
    private static final int TYPE = 12;

    /** Packets are read this far in, which leaves room for a header before them. */
    private static final int START = ETHERNET_HEADER;

    private final byte[] bytes = new byte[START + MAX_LENGTH];
    private final MemorySegment memory = MemorySegment.ofArray(bytes);
    private final ByteBuffer numbers = ByteBuffer.wrap(bytes);
    private int linkType;
    private int offset;
    private int length;
    private long missing;

    /** Takes a packet's bytes. Those of an unknown link type are skipped, and leave the frame empty. */
    void read(Input input, int type, int kept, int original) throws IOException {
        linkType = type;
        offset = START;
        length = 0;
        missing = 0;
        int header = headerOf(type);
        if (header == UNKNOWN) {
            input.skipTo(input.position() + Integer.toUnsignedLong(kept));
            return;
        }
        if (kept < 0 || kept > MAX_LENGTH) {
            throw input.damaged("a packet claims " + Integer.toUnsignedString(kept) + " bytes");
        }
        long whole = Math.max(kept, Integer.toUnsignedLong(original));
        if (whole < header) {
            throw input.damaged("a packet of " + whole + " bytes is shorter than its link's header");
        }
        input.read(bytes, START, kept);
        if (type == ETHERNET) {
            length = kept;
            missing = whole - kept;
        } else {
            if (kept >= header) {
                replaceHeader(header, kept);
            }
            missing = whole - header + ETHERNET_HEADER - length;
        }
    }

    private void replaceHeader(int header, int kept) {
        char etherType = switch (linkType) {
            case LINUX_ANY -> numbers.getChar(START + 14);
            case LINUX_ANY_2 -> numbers.getChar(START);
            case IP_OVER_INFINIBAND -> numbers.getChar(START + 40);
            default -> kept == header ? 0 : typeOfIp(bytes[START + header]);
        };
        offset = START + header - ETHERNET_HEADER;
        length = START + kept - offset;
        Arrays.fill(bytes, offset, offset + TYPE, (byte) 0);
        numbers.putChar(offset + TYPE, etherType);
    }

    /** How many bytes an Ethernet header takes the place of. */
    private static int headerOf(int linkType) {
        return switch (linkType) {
            case ETHERNET, OLD_RAW_IP, RAW_IP, RAW_IPV4, RAW_IPV6 -> 0;
            case BSD_LOOPBACK, OPENBSD_LOOPBACK -> 4;
            case LINUX_ANY -> 16;
            case LINUX_ANY_2 -> 20;
            // The room of a global route header, and then the four bytes of RFC 4391.
            case IP_OVER_INFINIBAND -> 44;
            default -> UNKNOWN;
        };
    }

    /** Takes off the frame check sequence. A capture that cut the packet short has only some of it, or none. */
    void dropCheckSequence(int size) {
        int notCaptured = (int) Math.min(size, missing);
        missing -= notCaptured;
        length = Math.max(0, length - (size - notCaptured));
    }

    boolean hasKnownLink() {
        return headerOf(linkType) != UNKNOWN;
    }

    int linkType() {
        return linkType;
    }

    private static char typeOfIp(byte first) {
        return switch (first >> 4) {
            case 4 -> 0x0800;
            case 6 -> 0x86dd;
            default -> 0;
        };
    }

    public MemorySegment memory() {
        return memory;
    }

    public long offset() {
        return offset;
    }

    /** How many of its bytes the file has. */
    public int length() {
        return length;
    }

    /** How many more it had on the wire. */
    public long missing() {
        return missing;
    }
}
