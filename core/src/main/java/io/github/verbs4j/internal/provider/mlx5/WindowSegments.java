package io.github.verbs4j.internal.provider.mlx5;

import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_REMOTE_ATOMIC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_REMOTE_READ;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_REMOTE_WRITE;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.internal.path.Requests;

/**
 * The segments of a UMR request, which binds or invalidates a type 2 window by rewriting its key: a
 * {@code mlx5_wqe_umr_ctrl_seg} that says which fields change, a {@code mlx5_wqe_mkey_context_seg} with their values,
 * and for a bind a {@code mlx5_wqe_umr_klm_seg} with the range. The device ignores the other fields.
 */
final class WindowSegments {
    static final int CONTROL_SIZE = 48;

    /** What one range can cover. */
    static final long MAX_LENGTH = 1L << 31;

    // The control segment's flags.
    private static final int RANGE_FOLLOWS = 0x90;
    private static final int MUST_BE_FREE = 0x20;
    private static final int MUST_BE_THIS_PAIRS = 0x08;

    // Its mask of fields: whether the key is free, its tag and its queue pair; and its start, length and four rights.
    private static final long IDENTITY = (1L << 29) | (1L << 13) | (1L << 14);
    private static final long EXTENT = (1L << 6) | 1L | (0xfL << 18);

    /** The size of the range's block, in units of 16 bytes. */
    private static final int RANGE_UNITS = Wqe.BLOCK / Wqe.SEGMENT;

    // The key's fields.
    private static final long FREE = 0;
    private static final long RIGHTS = 2;
    private static final long QUEUE_PAIR_AND_TAG = 4;
    private static final long START = 16;
    private static final long LENGTH = 24;

    private static final byte IS_FREE = 0x40;
    private static final int NO_QUEUE_PAIR = 0xffffff00;

    private WindowSegments() {}

    /** {@code at} is where the request starts among {@code words}. */
    static void writeBind(long control, long key, long range, long[] words, int at, int queuePairNumber) {
        long address = words[at + Requests.ADDRESS];
        long length = words[at + Requests.OPERAND];
        int tag = Requests.upper(words[at + Requests.REMOTE_KEY]) & 0xff;
        writeControl(control, RANGE_FOLLOWS | MUST_BE_FREE, RANGE_UNITS, IDENTITY | EXTENT);
        Memory.putByte(key + FREE, (byte) 0);
        Memory.putByte(key + RIGHTS, rights((int) words[at + Requests.REMOTE_KEY]));
        Memory.putInt(key, QUEUE_PAIR_AND_TAG, Integer.reverseBytes((queuePairNumber << 8) | tag));
        Memory.putLong(key, START, Long.reverseBytes(address));
        Memory.putLong(key, LENGTH, Long.reverseBytes(length));
        clear(range, Wqe.BLOCK);
        Wqe.setData(range, 0, address, Requests.pair((int) length, (int) words[at + Requests.RANGE]));
    }

    static void writeInvalidate(long control, long key) {
        writeControl(control, RANGE_FOLLOWS | MUST_BE_THIS_PAIRS, 0, IDENTITY);
        Memory.putByte(key + FREE, IS_FREE);
        Memory.putInt(key, QUEUE_PAIR_AND_TAG, Integer.reverseBytes(NO_QUEUE_PAIR));
    }

    private static void writeControl(long segment, int flags, int rangeUnits, long mask) {
        clear(segment, CONTROL_SIZE);
        Memory.putLong(segment, 0, Long.reverseBytes(Requests.pair(flags << 24, rangeUnits << Short.SIZE)));
        Memory.putLong(segment, Long.BYTES, Long.reverseBytes(mask));
    }

    private static byte rights(int access) {
        return (byte) (((access & IBV_ACCESS_REMOTE_READ()) != 0 ? 0x10 : 0)
                | ((access & IBV_ACCESS_REMOTE_WRITE()) != 0 ? 0x20 : 0)
                | ((access & IBV_ACCESS_REMOTE_ATOMIC()) != 0 ? 0x40 : 0));
    }

    private static void clear(long segment, int size) {
        for (int offset = 0; offset < size; offset += Long.BYTES) {
            Memory.putLong(segment, offset, 0);
        }
    }
}
