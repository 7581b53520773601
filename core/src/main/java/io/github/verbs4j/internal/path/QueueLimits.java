package io.github.verbs4j.internal.path;

import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Ranges;

/**
 * What one send or receive queue takes.
 *
 * @param scatter the most scatter entries in a request
 * @param inline the most bytes that a request can carry inline
 * @param message the most bytes in a request
 * @param datagrams whether each request also names an address handle
 */
public record QueueLimits(int depth, int scatter, int inline, int message, boolean datagrams) {
    public static final int MAX_DEPTH = 1 << 20;
    public static final int MAX_SCATTER = 64;

    public static int checkDepth(String name, int depth, int deviceLimit, Object device) {
        return Ranges.check(name + " on " + device, depth, 1, Math.min(MAX_DEPTH, deviceLimit));
    }

    public static int checkScatter(int entries, int deviceLimit, Object device) {
        return Ranges.check(
                "The number of scatter entries on " + device, entries, 1, Math.min(MAX_SCATTER, deviceLimit));
    }

    public static QueueLimits ofReceives(int depth, int scatter) {
        return new QueueLimits(depth, scatter, 0, Integer.MAX_VALUE, false);
    }

    public static QueueLimits ofSends(int depth, int scatter, int inline, long message, boolean datagrams) {
        return new QueueLimits(depth, scatter, inline, (int) Math.min(message, Integer.MAX_VALUE), datagrams);
    }

    public QueueLimits withInline(int bytes) {
        return new QueueLimits(depth, scatter, bytes, message, datagrams);
    }

    /**
     * Checks the sizes that a provider wrote back as it made the queue. Some lower what was asked instead of refusing
     * it, and then check no request against what is left.
     */
    public void requireGranted(int grantedDepth, int grantedScatter, int grantedInline, String verb, Object device) {
        requireGranted(depth, grantedDepth, "requests", verb, device);
        requireGranted(depth == 0 ? 0 : scatter, grantedScatter, "scatter entries", verb, device);
        requireGranted(inline, grantedInline, "inline bytes", verb, device);
    }

    private static void requireGranted(int asked, int granted, String what, String verb, Object device) {
        if (Integer.compareUnsigned(granted, asked) < 0) {
            throw Errors.failure(
                    -Errno.EINVAL.value(),
                    verb,
                    device,
                    "the device granted only " + granted + " of the " + asked + " " + what + ". Ask for no more.");
        }
    }

    /** The most bytes that a request can carry inline, given that it is also a message. */
    public int inlineMessage() {
        return Math.min(inline, message);
    }

    /** The most regions and address handles that one request can name. Its first range may be empty. */
    public int names() {
        return scatter + (datagrams ? 2 : 1);
    }

    public void checkLength(long length, boolean inlined) {
        if (length > message || (inlined && length > inline)) {
            throw tooLong(length);
        }
    }

    public IllegalArgumentException tooLong(long length) {
        return new IllegalArgumentException(
                length > message
                        ? "A message of " + length + " bytes is over "
                                + (datagrams ? "the MTU of " : "the port's limit of ") + message
                        : length + " bytes of inline data are over this queue pair's limit of " + inline
                                + ". Raise maxInline when creating it.");
    }
}
