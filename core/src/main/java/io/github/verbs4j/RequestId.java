package io.github.verbs4j;

/**
 * The native {@code wr_id}, which is the library's own. From the top: the tag of the request's ledger (26 bits), its
 * kind (6) and its ticket in that ledger (32). So a completion tells all of them even when it failed.
 */
final class RequestId {
    static final int MAX_LEDGERS = 1 << 18;

    private static final int KIND_SHIFT = 32;
    private static final int TAG_SHIFT = 38;
    private static final long KIND_MASK = 0x3fL << KIND_SHIFT;

    /** In a kind: the caller hears of it only if it fails. The operation is above it. */
    private static final long QUIET = 1L << KIND_SHIFT;

    private static final Operation[] OPERATIONS = Operation.values();

    private RequestId() {}

    /** A tag is a place in a completion queue's table and a generation, which tells successive holders of it apart. */
    static long tag(int index, int generation) {
        return ((long) generation * MAX_LEDGERS + index) << TAG_SHIFT;
    }

    /** {@code note} is a {@link RequestNote}, which keeps the kind in the same bits. */
    static long of(long tag, long note, int ticket) {
        return tag | (note & KIND_MASK) | Integer.toUnsignedLong(ticket);
    }

    static long tag(long id) {
        return id & (-1L << TAG_SHIFT);
    }

    static int index(long id) {
        return (int) (id >>> TAG_SHIFT) & (MAX_LEDGERS - 1);
    }

    static int ticket(long id) {
        return (int) id;
    }

    @SuppressWarnings("EnumOrdinal")
    static long kind(Operation operation) {
        return 2 * QUIET * operation.ordinal();
    }

    static long kind(long operation, SendFlags flags) {
        return operation | ((SendBits.bits(flags) & SendBits.QUIET) * (QUIET / SendBits.QUIET));
    }

    static boolean isReported(long id) {
        return (id & QUIET) == 0;
    }

    /** Whether it is a reported request of the ledger with this tag. */
    static boolean isReported(long id, long tag) {
        return (id & (tag(-1) | QUIET)) == tag;
    }

    static Operation operation(long id) {
        return OPERATIONS[(int) ((id & KIND_MASK) / (2 * QUIET))];
    }
}
