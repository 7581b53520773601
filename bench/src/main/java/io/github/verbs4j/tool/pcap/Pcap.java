package io.github.verbs4j.tool.pcap;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The format that tcpdump writes, in either byte order, with times in microseconds or nanoseconds. */
final class Pcap implements Format {
    private static final int MICROSECONDS = 0xa1b2c3d4;
    private static final int NANOSECONDS = 0xa1b23c4d;
    private static final int FILE_HEADER = 24;
    private static final int PACKET_HEADER = 16;

    /** In the field of the link type: its top four bits give the length of the check sequence, in 16-bit words. */
    private static final int HAS_CHECK_SEQUENCE = 1 << 26;

    private final Input input;
    private final int linkType;
    private final int checkSequence;

    Pcap(Input input) throws IOException {
        this.input = input;
        input.setOrder(isMagic(input.peek()) ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
        int link = input.fields(FILE_HEADER).getInt(20);
        linkType = (char) link;
        checkSequence = (link & HAS_CHECK_SEQUENCE) == 0 ? 0 : (link >>> 28) * Short.BYTES;
    }

    static boolean startsWith(int word) {
        return isMagic(word) || isMagic(Integer.reverseBytes(word));
    }

    private static boolean isMagic(int word) {
        return word == MICROSECONDS || word == NANOSECONDS;
    }

    @Override
    public boolean next(CapturedFrame frame) throws IOException {
        if (input.isAtEnd()) {
            return false;
        }
        ByteBuffer header = input.fields(PACKET_HEADER);
        frame.read(input, linkType, header.getInt(8), header.getInt(12));
        frame.dropCheckSequence(checkSequence);
        return true;
    }
}
