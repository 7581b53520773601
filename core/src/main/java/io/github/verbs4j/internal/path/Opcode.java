package io.github.verbs4j.internal.path;

/**
 * What a request does: {@code enum ibv_wr_opcode}, and a number for receives. Constants, so that the JIT folds them.
 */
public final class Opcode {
    public static final int WRITE = 0;
    public static final int WRITE_IMMEDIATE = 1;
    public static final int SEND = 2;
    public static final int SEND_IMMEDIATE = 3;
    public static final int READ = 4;
    public static final int COMPARE_AND_SWAP = 5;
    public static final int FETCH_AND_ADD = 6;
    public static final int INVALIDATE = 7;
    public static final int BIND = 8;
    public static final int SEND_INVALIDATE = 9;
    public static final int SEND_SEGMENTED = 10;
    public static final int FLUSH = 14;
    public static final int ATOMIC_WRITE = 15;
    public static final int RECEIVE = 31;

    private Opcode() {}

    /** Whether a request on a send queue brings data back into local memory. */
    public static boolean fetches(int opcode) {
        return opcode >= READ && opcode <= FETCH_AND_ADD;
    }

    public static boolean isSend(int opcode) {
        return opcode == SEND || opcode == SEND_IMMEDIATE || opcode == SEND_INVALIDATE;
    }

    /** Whether it is a write or a read. */
    public static boolean isRdma(int opcode) {
        return opcode == WRITE || opcode == WRITE_IMMEDIATE || opcode == READ;
    }

    /** Swaps immediate data to or from the wire's order. It is big-endian, so a C peer reads it with {@code ntohl}. */
    public static int immediate(int value) {
        return Integer.reverseBytes(value);
    }
}
