package io.github.verbs4j;

import io.github.verbs4j.internal.support.Ranges;

/**
 * What one send or receive queue takes.
 *
 * @param furtherSerials how many things one request can name besides its first region
 */
record QueueLimits(int depth, int scatter, int furtherSerials, int inline, int message, boolean datagrams) {
    static final int MAX_DEPTH = 1 << 20;
    static final int MAX_SCATTER = 64;

    static int checkDepth(String name, int depth, int deviceLimit, Context context) {
        return Ranges.check(name + " on " + context, depth, 1, Math.min(MAX_DEPTH, deviceLimit));
    }

    static int checkScatter(int entries, int deviceLimit, Context context) {
        return Ranges.check(
                "The number of scatter entries on " + context, entries, 1, Math.min(MAX_SCATTER, deviceLimit));
    }

    static QueueLimits ofReceives(int depth, int scatter) {
        return new QueueLimits(depth, scatter, scatter - 1, 0, Integer.MAX_VALUE, false);
    }

    /** A datagram also names its address handle. */
    static QueueLimits ofSends(int depth, int scatter, int inline, long message, boolean datagrams) {
        return new QueueLimits(
                depth,
                scatter,
                datagrams ? scatter : scatter - 1,
                inline,
                (int) Math.min(message, Integer.MAX_VALUE),
                datagrams);
    }

    QueueLimits withoutInline() {
        return new QueueLimits(depth, scatter, furtherSerials, 0, message, datagrams);
    }

    void checkSend(long length, boolean inlined) {
        if (length > message || (inlined && length > inline)) {
            throw tooLong(length);
        }
    }

    IllegalArgumentException tooLong(long length) {
        return new IllegalArgumentException(
                length > message
                        ? "A message of " + length + " bytes is over "
                                + (datagrams ? "the MTU of " : "the port's limit of ") + message
                        : length + " bytes of inline data are over this queue pair's limit of " + inline
                                + ". Raise maxInline when creating it.");
    }
}
