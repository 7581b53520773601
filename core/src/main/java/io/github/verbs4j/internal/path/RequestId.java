package io.github.verbs4j.internal.path;

/**
 * The native {@code wr_id}, which is the library's own. From the top: the request's ticket in its ledger (32 bits), the
 * tag of that ledger (26), its {@link Opcode} (5), and whether it is unsignalled (1). So a completion tells all of them
 * even when it failed, and C does not.
 */
public final class RequestId {
    public static final int MAX_LEDGERS = 1 << 18;

    /** Adding this gives the next ticket. */
    public static final long NEXT_TICKET = 1L << Integer.SIZE;

    /** The bits of the opcode and of {@link #UNSIGNALLED}. */
    public static final int KIND = 0x3f;

    /** The caller hears of the request only if it fails. */
    public static final int UNSIGNALLED = 1;

    private static final int TAG_SHIFT = 6;

    private RequestId() {}

    /** A tag is a place in a completion queue's table and a generation, which tells successive holders of it apart. */
    public static int tag(int index, int generation) {
        return (generation * MAX_LEDGERS + index) << TAG_SHIFT;
    }

    public static int kind(int opcode) {
        return opcode << 1;
    }

    public static long of(int ticket, int tagAndKind) {
        return ((long) ticket << Integer.SIZE) | Integer.toUnsignedLong(tagAndKind);
    }

    public static int ticket(long id) {
        return (int) (id >>> Integer.SIZE);
    }

    public static int tag(long id) {
        return (int) id & ~KIND;
    }

    /** The place in the table of the ledger that a tag or an id names. */
    public static int index(long id) {
        return ((int) id >>> TAG_SHIFT) & (MAX_LEDGERS - 1);
    }

    public static int opcode(long id) {
        return ((int) id & KIND) >>> 1;
    }

    public static boolean isSignalled(long id) {
        return (id & UNSIGNALLED) == 0;
    }

    /** Whether it is a signalled request of the ledger with this tag. */
    public static boolean isSignalled(long id, int tag) {
        return ((int) id & (~KIND | UNSIGNALLED)) == tag;
    }
}
