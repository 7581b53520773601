package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.path.CompletionSource;
import io.github.verbs4j.internal.support.Errno;

/**
 * How many completions a completion queue has room for, and how many of those its queues have reserved. Unsignalled
 * requests complete too when they are flushed, so each queue needs its whole depth. It changes under the poller's
 * guard.
 */
final class Capacity {
    volatile int size;
    int reserved;

    private final CompletionSource source;
    private final Object owner;
    private final int growsTo;

    /** With a {@code growsTo} of 0 it changes only when it is told to. */
    Capacity(CompletionSource source, Object owner, int size, int growsTo) {
        this.source = source;
        this.owner = owner;
        this.size = size;
        this.growsTo = growsTo;
    }

    /** Makes sure that {@code depth} more can be reserved. */
    void makeRoom(int depth) {
        long needed = (long) reserved + depth;
        if (needed <= size) {
            return;
        }
        // Devices round one more than the capacity up to a power of two.
        int grown = (int) Math.min(2 * Long.highestOneBit(needed) - 1, growsTo);
        int result = needed <= grown ? source.resize(grown) : -Errno.EOPNOTSUPP.value();
        if (Errors.isUnsupported(result)) {
            throw new IllegalArgumentException("A queue of depth " + depth + " could overrun " + owner + ", which has "
                    + reserved + " reserved already. "
                    + (growsTo == 0 ? "Resize it to " : "It cannot grow so far. Use a second worker, or make one of ")
                    + "at least " + needed + ".");
        }
        Errors.check(result, "ibv_resize_cq", owner);
        size = grown;
    }

    void resize(int newSize, Object device) {
        if (newSize < reserved) {
            throw new IllegalArgumentException(
                    "The queues of " + owner + " need room for " + reserved + " completions, not " + newSize);
        }
        Errors.check(source.resize(newSize), "ibv_resize_cq", device);
        size = newSize;
    }
}
