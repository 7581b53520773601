package io.github.verbs4j.tool.pcap;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** The format that Wireshark writes: sections of blocks, each with its length at both ends. */
final class Pcapng implements Format {
    static final int SECTION = 0x0a0d0d0a;
    static final int INTERFACE = 1;
    static final int STATISTICS = 5;
    static final int ENHANCED_PACKET = 6;
    static final int BYTE_ORDER_MARK = 0x1a2b3c4d;

    private static final int OBSOLETE_PACKET = 2;
    private static final int SIMPLE_PACKET = 3;
    private static final int MAX_INTERFACES = 1 << 16;

    // Options. Their numbers depend on the kind of block.
    private static final int END_OF_OPTIONS = 0;
    private static final int PACKET_FLAGS = 2;
    private static final int CHECK_SEQUENCE_LENGTH = 13;

    private record Link(int type, int snapLength, int checkSequence) {}

    private final Input input;
    private final List<Link> links = new ArrayList<>();

    /** Where the contents of the current block end. */
    private long end;

    Pcapng(Input input) {
        this.input = input;
    }

    @Override
    public boolean next(CapturedFrame frame) throws IOException {
        while (!input.isAtEnd()) {
            long start = input.position();
            ByteBuffer header = input.fields(2 * Integer.BYTES);
            int type = header.getInt(0);
            if (type == SECTION) {
                beginSection();
            }
            int length = header.getInt(Integer.BYTES);
            if (length < 3 * Integer.BYTES || length % Integer.BYTES != 0) {
                throw input.damaged("a block claims " + Integer.toUnsignedString(length) + " bytes");
            }
            end = start + length - Integer.BYTES;
            boolean isPacket = readContents(type, frame);
            input.skipTo(end);
            if (input.fields(Integer.BYTES).getInt(0) != length) {
                throw input.damaged("a block's two lengths differ");
            }
            if (isPacket) {
                return true;
            }
        }
        return false;
    }

    private void beginSection() throws IOException {
        int mark = input.peek();
        if (mark != BYTE_ORDER_MARK && mark != Integer.reverseBytes(BYTE_ORDER_MARK)) {
            throw input.damaged("a section has no byte order mark");
        }
        input.setOrder(mark == BYTE_ORDER_MARK ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
        links.clear();
    }

    /** Returns whether the block is a packet. */
    private boolean readContents(int type, CapturedFrame frame) throws IOException {
        return switch (type) {
            case INTERFACE -> {
                ByteBuffer fields = input.fields(within(8));
                if (links.size() == MAX_INTERFACES) {
                    throw input.damaged("a section has over " + MAX_INTERFACES + " interfaces");
                }
                links.add(new Link(fields.getChar(0), fields.getInt(4), checkSequenceOfInterface()));
                yield false;
            }
            case ENHANCED_PACKET, OBSOLETE_PACKET -> {
                ByteBuffer fields = input.fields(within(20));
                Link link = link(type == ENHANCED_PACKET ? fields.getInt(0) : fields.getChar(0));
                frame.read(input, link.type(), within(fields.getInt(12)), fields.getInt(16));
                frame.dropCheckSequence(checkSequenceOfPacket(link));
                yield true;
            }
            case SIMPLE_PACKET -> {
                int length = input.fields(within(Integer.BYTES)).getInt(0);
                Link link = link(0);
                int kept = link.snapLength() > 0 ? Math.min(length, link.snapLength()) : length;
                frame.read(input, link.type(), within(kept), length);
                frame.dropCheckSequence(link.checkSequence());
                yield true;
            }
            default -> false;
        };
    }

    /** In bytes. The specification counts bits but has 4 as its example, so files have either. */
    private int checkSequenceOfInterface() throws IOException {
        int length = findOption(CHECK_SEQUENCE_LENGTH, 1)
                ? Byte.toUnsignedInt(input.fields(1).get(0))
                : 0;
        return length < Byte.SIZE ? length : length / Byte.SIZE;
    }

    /** Bits 5 to 8 of a packet's flags have it in bytes, or 0 to leave it to the interface. */
    private int checkSequenceOfPacket(Link link) throws IOException {
        int flags = findOption(PACKET_FLAGS, Integer.BYTES)
                ? input.fields(Integer.BYTES).getInt(0)
                : 0;
        int length = (flags >>> 5) & 0xf;
        return length == 0 ? link.checkSequence() : length;
    }

    /** Goes to the value of the block's option with this code and size. Returns false if it has none. */
    private boolean findOption(int code, int size) throws IOException {
        // Blocks and options start at multiples of four bytes.
        for (long next = padded(input.position()); next < end; ) {
            input.skipTo(next);
            ByteBuffer header = input.fields(Integer.BYTES);
            int found = header.getChar(0);
            if (found == END_OF_OPTIONS) {
                break;
            }
            int length = within(header.getChar(2));
            if (found == code && length == size) {
                return true;
            }
            next = padded(input.position() + length);
        }
        return false;
    }

    private static long padded(long position) {
        return Math.ceilDiv(position, Integer.BYTES) * Integer.BYTES;
    }

    private int within(int count) {
        if (Integer.toUnsignedLong(count) > end - input.position()) {
            throw input.damaged("a block is too short for its contents");
        }
        return count;
    }

    private Link link(int index) {
        if (index < 0 || index >= links.size()) {
            throw input.damaged("a packet is from interface " + index + ", which has not been described");
        }
        return links.get(index);
    }
}
