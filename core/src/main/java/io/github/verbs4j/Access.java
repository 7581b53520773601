package io.github.verbs4j;

import java.util.Arrays;

/** What may be done to a memory region, besides reading it locally: {@code enum ibv_access_flags}. */
public enum Access {
    /** Receives, reads and atomics may put data in it. */
    LOCAL_WRITE,
    /** Peers may write to it. Implies {@link #LOCAL_WRITE}. On an iWARP adapter, the target of a read needs it too. */
    REMOTE_WRITE,
    /** Peers may read it. */
    REMOTE_READ,
    /** Peers may use atomics on it. Implies {@link #LOCAL_WRITE}. */
    REMOTE_ATOMIC,
    /** Memory windows may be bound to it. */
    WINDOW_BIND,
    /**
     * The device may reorder its writes to it, which is faster on some hosts. Only a completion then tells that data
     * has arrived.
     */
    RELAXED_ORDERING;

    boolean writes() {
        return this == LOCAL_WRITE || this == REMOTE_WRITE || this == REMOTE_ATOMIC;
    }

    /** The flags of rights that a queue pair or a window grants to its peer. */
    static int remoteFlags(Access... rights) {
        for (Access right : rights) {
            if (right != REMOTE_WRITE && right != REMOTE_READ && right != REMOTE_ATOMIC) {
                throw new IllegalArgumentException(right + " is not a right that a peer can be given");
            }
        }
        return Codes.ofAccess(Arrays.asList(rights));
    }
}
