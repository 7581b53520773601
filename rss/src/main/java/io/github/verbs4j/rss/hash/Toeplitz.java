package io.github.verbs4j.rss.hash;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * The hash of RSS. Each set bit of the input adds, by exclusive or, the 32 bits of the key that start at its position.
 * So the share of each byte can be looked up in a table. Immutable.
 */
public final class Toeplitz {
    /** The most bytes that a key of 40 can hash: two IPv6 addresses and two ports. */
    public static final int MAX_INPUT = 36;

    private static final int BYTE_VALUES = 256;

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

    /** What four big-endian bytes at {@code position} of the input add to the hash. Allocates nothing. */
    public int share(int position, int word) {
        int row = position * BYTE_VALUES;
        return shares[row + (word >>> 24)]
                ^ shares[row + BYTE_VALUES + ((word >>> 16) & 0xff)]
                ^ shares[row + 2 * BYTE_VALUES + ((word >>> 8) & 0xff)]
                ^ shares[row + 3 * BYTE_VALUES + (word & 0xff)];
    }
}
