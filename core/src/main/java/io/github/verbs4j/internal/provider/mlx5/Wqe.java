package io.github.verbs4j.internal.provider.mlx5;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;

/**
 * The segments that a work queue entry (WQE) is made of, with one setter for each. A setter takes an address and an
 * offset from it, because with a constant offset the JIT drops the bounds checks of its stores.
 */
final class Wqe {
    /** A basic block, WQEBB: a send WQE takes a whole number of them. */
    static final int BLOCK = 64;

    /** The size of a control, remote address, atomic or data segment, and the unit of a WQE's size. */
    static final int SEGMENT = 16;

    /** The control flag that makes a request wait for the UMR before it. */
    static final int SMALL_FENCE = 0x20;

    /** As a little-endian word: a data segment with no bytes and the invalid key, which ends a receive's list. */
    static final long END_OF_LIST = Long.reverseBytes(0x100);

    /** The control flag that asks for a CQE. */
    private static final int CQ_UPDATE = 0x08;

    /** Where the flags are in the control segment's second word, read as little-endian. */
    private static final int FLAGS_SHIFT = 24;

    /** The control flags, a byte for each combination of FENCE, SIGNALED and SOLICITED. */
    private static final long FLAG_BYTES = 0x8a0a_8202_8808_8000L;

    private static final int FLAG_BITS = Requests.FENCE | Requests.SIGNALED | Requests.SOLICITED;

    /** The device's opcode for each {@link Opcode} up to an atomic, a byte each from the lowest. */
    private static final long OPCODE_BYTES = 0x12_1110_0b0a_0908L;

    private static final int SEND_INVALIDATE = 0x01;

    /** What binds and invalidates, by rewriting a key. */
    private static final int UMR = 0x25;

    /** The bit of a byte count that says that the data follows it. */
    private static final int INLINE_DATA = 1 << 31;

    private Wqe() {}

    /** The control flags for a request's {@link Requests#HEADER}. */
    static int flags(long header) {
        return (int) (FLAG_BYTES >>> ((Requests.flags(header) & FLAG_BITS) * Byte.SIZE)) & 0xff;
    }

    /** The first word of a control segment but for the WQE's place. {@code size} is the whole WQE's, in bytes. */
    static long controlWord(int opcode, int queuePair, int size) {
        int devicesOpcode = opcode < Opcode.INVALIDATE
                ? (int) (OPCODE_BYTES >>> (opcode * Byte.SIZE)) & 0xff
                : opcode == Opcode.SEND_INVALIDATE ? SEND_INVALIDATE : UMR;
        return Long.reverseBytes(Requests.pair(devicesOpcode, (queuePair << Byte.SIZE) | (size >>> 4)));
    }

    /**
     * A control segment's second word. That ends with the upper half of the {@link Requests#HEADER}: immediate data,
     * which is as on the wire already, or a key, which is not.
     */
    static long flagsWord(long header, int flags) {
        long ending = RequestId.opcode(header) < Opcode.INVALIDATE
                ? header & (-1L << Integer.SIZE)
                : Requests.pair(Integer.reverseBytes(Requests.upper(header)), 0);
        return ending | ((long) flags << FLAGS_SHIFT);
    }

    /**
     * A {@code struct mlx5_wqe_ctrl_seg}, whose first word is also what rings the doorbell.
     *
     * @param position the count of blocks before this WQE
     */
    static void setControl(long wqe, long controlWord, int position, long flagsWord) {
        Memory.putLong(wqe, 0, controlWord | Integer.reverseBytes((char) position << Byte.SIZE));
        Memory.putLong(wqe, Long.BYTES, flagsWord);
    }

    /**
     * The segments that follow the control segment of a send, a write or a read on a connection. The message has bytes,
     * and the WQE does not pass the ring's end.
     */
    static void setRanges(
            long wqe, boolean remote, boolean inline, long address, long range, long remoteAddress, long remoteKey) {
        if (remote) {
            setRemoteAddress(wqe, SEGMENT, remoteAddress, remoteKey);
        }
        if (inline) {
            long segment = wqe + (remote ? 2 * SEGMENT : SEGMENT);
            setInlineCount(segment, Requests.upper(range));
            Memory.copy(address, segment + Integer.BYTES, Requests.upper(range));
        } else if (remote) {
            setData(wqe, 2 * SEGMENT, address, range);
        } else {
            setData(wqe, SEGMENT, address, range);
        }
    }

    static void setSignalled(long wqe) {
        Memory.putLong(wqe, Long.BYTES, Memory.getLong(wqe, Long.BYTES) | (CQ_UPDATE << FLAGS_SHIFT));
    }

    /** The size in bytes that a control segment gives. */
    static int size(long wqe) {
        return (Integer.reverseBytes(Memory.getInt(wqe, Integer.BYTES)) & 0x3f) * SEGMENT;
    }

    /** The size of a WQE that {@link #setRanges} writes, whose data segment takes {@code payload} bytes. */
    static int sizeOf(boolean remote, int payload) {
        return (remote ? 2 * SEGMENT : SEGMENT) + payload;
    }

    static int blocks(int size) {
        return (size + BLOCK - 1) >>> Integer.numberOfTrailingZeros(BLOCK);
    }

    /** A {@code struct mlx5_wqe_raddr_seg}. */
    static void setRemoteAddress(long base, int offset, long address, long key) {
        Memory.putLong(base, offset, Long.reverseBytes(address));
        Memory.putLong(base, offset + Long.BYTES, Integer.toUnsignedLong(Integer.reverseBytes((int) key)));
    }

    /** A {@code struct mlx5_wqe_atomic_seg}. */
    static void setAtomic(long segment, int opcode, long operand, long swap) {
        if (opcode == Opcode.FETCH_AND_ADD) {
            Memory.putLong(segment, 0, Long.reverseBytes(operand));
        } else {
            Memory.putLong(segment, 0, Long.reverseBytes(swap));
            Memory.putLong(segment, Long.BYTES, Long.reverseBytes(operand));
        }
    }

    /** A {@code struct mlx5_wqe_data_seg}. {@code range} is as {@link Requests#RANGE}, and its length is not 0. */
    static void setData(long base, int offset, long address, long range) {
        Memory.putLong(base, offset, Long.reverseBytes(range));
        Memory.putLong(base, offset + Long.BYTES, Long.reverseBytes(address));
    }

    /** The byte count of a {@code struct mlx5_wqe_inl_data_seg}, which the data follows. */
    static void setInlineCount(long segment, int length) {
        Memory.putInt(segment, 0, Integer.reverseBytes(INLINE_DATA | length));
    }

    /** The size of such a segment with its data. */
    static int inlineSize(int length) {
        return (Integer.BYTES + length + SEGMENT - 1) & -SEGMENT;
    }

    /** The scatter list of a receive, which has room for {@code room} bytes of segments. */
    static void setReceiveList(long list, int room, Requests requests, int request) {
        int at = request * Requests.RECEIVE_WORDS;
        long range = requests.words[at + Requests.RANGE];
        int used = 0;
        // To the device, a length of 0 means 2 GiB.
        if (Requests.upper(range) != 0) {
            setData(list, 0, requests.words[at + Requests.ADDRESS], range);
            used = SEGMENT;
        }
        if (requests.scattered) {
            used = setFurtherData(list, used, requests, request);
        }
        if (used < room) {
            Memory.putLong(list + used, 0, END_OF_LIST);
            Memory.putLong(list + used, Long.BYTES, 0);
        }
    }

    private static int setFurtherData(long list, int start, Requests requests, int request) {
        int used = start;
        for (int extra = 0; extra < requests.extraCount(request); extra++, used += SEGMENT) {
            setData(list + used, 0, requests.extraAddress(request, extra), requests.extraRange(request, extra));
        }
        return used;
    }
}
