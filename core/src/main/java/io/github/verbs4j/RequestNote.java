package io.github.verbs4j;

/**
 * What is remembered of a request beside its caller's id, in one word: the serial of its first region (the low 32
 * bits), its kind as in a {@link RequestId}, and how many further serials it has.
 */
final class RequestNote {
    static final long ONE_FURTHER = 1L << 40;

    private RequestNote() {}

    static long of(long kind, int serial) {
        return kind | Integer.toUnsignedLong(serial);
    }

    static int serial(long note) {
        return (int) note;
    }

    static int furtherCount(long note) {
        return (int) (note / ONE_FURTHER);
    }
}
