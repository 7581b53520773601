package io.github.verbs4j.tool.pcap;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A packet of a file, as an Ethernet frame. One from another kind of link gets an Ethernet header, with zeros for its
 * addresses. A reader uses one object for all its packets.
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
    private static final int LINUX_ANY_2 = 276;

    private static final int ETHERNET_HEADER = 14;
    private static final int TYPE = 12;

    /** Packets are read this far in, which leaves room for a header before them. */
    private static final int START = ETHERNET_HEADER;

    private final byte[] bytes = new byte[START + MAX_LENGTH];
    private final MemorySegment memory = MemorySegment.ofArray(bytes);
    private final ByteBuffer numbers = ByteBuffer.wrap(bytes);
    private int offset;
    private int length;
    private long missing;

    void read(Input input, int linkType, int kept, int original) throws IOException {
        if (kept < 0 || kept > MAX_LENGTH) {
            throw input.damaged("a packet claims " + Integer.toUnsignedString(kept) + " bytes");
        }
        int header = headerOf(linkType, input);
        if (kept < header) {
            throw input.damaged("a packet of " + kept + " bytes is shorter than its link's header");
        }
        input.read(bytes, START, kept);
        missing = Math.max(0, Integer.toUnsignedLong(original) - kept);
        offset = linkType == ETHERNET ? START : START + header - ETHERNET_HEADER;
        length = START + kept - offset;
        if (linkType != ETHERNET) {
            char type = switch (linkType) {
                case LINUX_ANY -> numbers.getChar(START + 14);
                case LINUX_ANY_2 -> numbers.getChar(START);
                default -> kept == header ? 0 : typeOfIp(bytes[START + header]);
            };
            Arrays.fill(bytes, offset, offset + TYPE, (byte) 0);
            numbers.putChar(offset + TYPE, type);
        }
    }

    /** How many bytes an Ethernet header takes the place of. */
    private static int headerOf(int linkType, Input input) {
        return switch (linkType) {
            case ETHERNET, OLD_RAW_IP, RAW_IP, RAW_IPV4, RAW_IPV6 -> 0;
            case BSD_LOOPBACK, OPENBSD_LOOPBACK -> 4;
            case LINUX_ANY -> 16;
            case LINUX_ANY_2 -> 20;
            default ->
                throw input.refused("has packets of link type " + linkType
                        + ". It must be Ethernet, raw IP, loopback, or what 'tcpdump -i any' writes.");
        };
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
