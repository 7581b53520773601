package io.github.verbs4j.stream.internal;

import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Pages;
import io.github.verbs4j.internal.support.Sizes;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Shares the locked-memory limit among the streams of a process. A busy stream's buffers grow only into what is left
 * after the first {@value #ASSURED_STREAMS} streams, open or yet to come, have their smallest size.
 */
final class LockedMemory {
    private static final int ASSURED_STREAMS = 100;
    // What mlx5 pins for a stream's queue pair and for its completion queue, at the depths that Wire gives them.
    private static final int QUEUE_PAIR_BYTES = 20 << 10;
    private static final int COMPLETION_QUEUE_BYTES = 16 << 10;

    /** Guards the fields below, and the accounts. */
    private static final Object LOCK = new Object();

    private static int streams;
    private static long registered;

    /** Whether the process can pin more than its limit, as one with {@code CAP_IPC_LOCK} can; null until tried. */
    private static @Nullable Boolean isExempt;

    /** What one stream has registered. */
    static final class Account {
        private boolean isOpen;
        private long bytes;

        void open(long firstBytes) {
            synchronized (LOCK) {
                isOpen = true;
                streams++;
                add(firstBytes);
            }
        }

        /** {@code more} is the size of a new region, or negated that of a closed one. */
        void add(long more) {
            synchronized (LOCK) {
                long pinned = Long.signum(more) * Pages.roundUp(Math.abs(more));
                bytes += pinned;
                registered += pinned;
            }
        }

        /** It bears being repeated. */
        void close() {
            synchronized (LOCK) {
                add(-bytes);
                streams -= isOpen ? 1 : 0;
                isOpen = false;
            }
        }
    }

    private LockedMemory() {}

    static long smallestStream() {
        return queueBytes() + Pages.roundUp(Buffers.FIRST_REGION);
    }

    private static long queueBytes() {
        return Pages.roundUp(QUEUE_PAIR_BYTES) + Pages.roundUp(COMPLETION_QUEUE_BYTES);
    }

    /** The streams' buffers, and their queues as large as mlx5 makes them. */
    static long pinned() {
        synchronized (LOCK) {
            return streams == 0 ? 0 : registered + streams * queueBytes();
        }
    }

    /** Whether a stream may register a further buffer of this size. */
    static boolean canSpare(int size, ProtectionDomain domain) {
        OptionalLong limit = Verbs.lockedMemoryLimit();
        synchronized (LOCK) {
            long assured = Math.max(0L, ASSURED_STREAMS - streams) * smallestStream();
            if (limit.isEmpty() || pinned() + assured + Pages.roundUp(size) <= limit.getAsLong()) {
                return true;
            }
            if (isExempt == null) {
                isExempt = canPin(Math.max(0, limit.getAsLong() - registered) + 1, domain);
            }
            return isExempt;
        }
    }

    /** Only trying tells: in a container, a process may have the capability and still be held to the limit. */
    private static boolean canPin(long size, ProtectionDomain domain) {
        try {
            domain.allocate(size).close();
            return true;
        } catch (VerbsException limited) {
            return false;
        }
    }

    static void forgetExemption() {
        synchronized (LOCK) {
            isExempt = null;
        }
    }

    /** Such as " of 8 MiB". */
    static String describeLimit() {
        OptionalLong limit = Verbs.lockedMemoryLimit();
        return limit.isEmpty() ? "" : " of " + Sizes.format(limit.getAsLong());
    }
}
