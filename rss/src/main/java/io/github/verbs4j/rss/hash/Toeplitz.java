package io.github.verbs4j.rss.hash;

import io.github.verbs4j.rss.frame.FrameView;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * The hash of RSS. Each set bit of the input adds, by exclusive or, the 32 bits of the key that start at its position.
 * So the share of each byte can be looked up in a table. Immutable.
 */
public final class Toeplitz {
    /** The most bytes that a key of 40 can hash: two IPv6 addresses and two ports. */
    public static final int MAX_INPUT = 36;

    private static final int BYTE_VALUES = 256;
    private static final int IPV4_ADDRESSES = 12;
    private static final ValueLayout.OfInt INT = ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    private static final ValueLayout.OfLong LONG = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);

    private final int[] shares = new int[MAX_INPUT * BYTE_VALUES];

    /** Builds the table for a key. */
    public Toeplitz(RssKey key) {
        ByteBuffer bytes = ByteBuffer.wrap(Arrays.copyOf(key.toBytes(), MAX_INPUT + Long.BYTES));
        for (int position = 0; position < MAX_INPUT; position++) {
            long window = bytes.getLong(position);
            int row = position * BYTE_VALUES;
            for (int value = 1; value < BYTE_VALUES; value++) {
                int lowestBit = Integer.numberOfTrailingZeros(value);
                shares[row + value] = shares[row + (value & (value - 1))]
                        ^ (int) (window >>> (Integer.SIZE - (Byte.SIZE - 1) + lowestBit));
            }
        }
    }

    /** The hash of a flow. */
    public int hash(FlowKey flow) {
        ByteBuffer input = ByteBuffer.wrap(flow.input());
        int hash = 0;
        while (input.hasRemaining()) {
            hash ^= share(input.position(), input.getInt());
        }
        return hash;
    }

    /** The hash of a frame: of its IP addresses and ports, or 0 if it is not IP. Allocates nothing. */
    public int hash(FrameView frame) {
        int hash = hashAddresses(frame);
        if (!hashesPortsOf(frame)) {
            return hash;
        }
        return hash ^ share(frame.isIpv4() ? 8 : 32, frame.memory().get(INT, frame.transportOffset()));
    }

    /** Whether a frame has ports that count. Those behind IPv6 extension headers do not. */
    public static boolean hashesPortsOf(FrameView frame) {
        return frame.hasPorts() && !(frame.isIpv6() && frame.hasOptions());
    }

    /** As {@link #hash(FrameView)}, for an adapter that hashes no ports. */
    public int hashAddresses(FrameView frame) {
        if (frame.isIpv4()) {
            return shareOfLong(0, frame.memory().get(LONG, frame.ipOffset() + IPV4_ADDRESSES));
        }
        return shareOfLong(0, frame.sourceHigh())
                ^ shareOfLong(8, frame.sourceLow())
                ^ shareOfLong(16, frame.destinationHigh())
                ^ shareOfLong(24, frame.destinationLow());
    }

    private int shareOfLong(int position, long bytes) {
        return share(position, (int) (bytes >>> Integer.SIZE)) ^ share(position + Integer.BYTES, (int) bytes);
    }

    /** What four big-endian bytes at {@code position} of the input add to the hash. Allocates nothing. */
    public int share(int position, int word) {
        int row = position * BYTE_VALUES;
        return shares[row + (word >>> 24)]
                ^ shares[row + BYTE_VALUES + ((word >>> 16) & 0xff)]
                ^ shares[row + 2 * BYTE_VALUES + ((word >>> 8) & 0xff)]
                ^ shares[row + 3 * BYTE_VALUES + (word & 0xff)];
    }
}
