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

    private record Link(int type, int snapLength) {}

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
                links.add(new Link(fields.getChar(0), fields.getInt(4)));
                yield false;
            }
            case ENHANCED_PACKET, OBSOLETE_PACKET -> {
                ByteBuffer fields = input.fields(within(20));
                Link link = link(type == ENHANCED_PACKET ? fields.getInt(0) : fields.getChar(0));
                frame.read(input, link.type(), within(fields.getInt(12)), fields.getInt(16));
                yield true;
            }
            case SIMPLE_PACKET -> {
                int length = input.fields(within(Integer.BYTES)).getInt(0);
                Link link = link(0);
                int kept = link.snapLength() > 0 ? Math.min(length, link.snapLength()) : length;
                frame.read(input, link.type(), within(kept), length);
                yield true;
            }
            default -> false;
        };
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
