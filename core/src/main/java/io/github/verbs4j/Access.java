package io.github.verbs4j;

import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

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
    RELAXED_ORDERING,
    /**
     * Its pages are not pinned: the device fetches each when it needs it, and the locked-memory limit does not apply. A
     * device that {@linkplain DeviceAttributes#supportsOnDemandPaging cannot do that} pins them all the same, and the
     * region's {@link MemoryRegion#access} then lacks this.
     */
    ON_DEMAND,
    /**
     * Peers may {@link RcQueuePair#flush} it. If the device cannot do that, {@link MemoryRegion#access} lacks this, and
     * a peer's flush fails. It cannot be added later.
     */
    REMOTE_FLUSH,
    /** Peers may {@link RcQueuePair#persist} it. As for {@link #REMOTE_FLUSH}, and it needs persistent memory. */
    REMOTE_PERSIST;

    boolean writes() {
        return this == LOCAL_WRITE || this == REMOTE_WRITE || this == REMOTE_ATOMIC;
    }

    boolean flushes() {
        return this == REMOTE_FLUSH || this == REMOTE_PERSIST;
    }

    /** The same rights without the strongest right to flush, or nothing if they have none. */
    static Optional<Access[]> withLessFlushing(Access[] rights) {
        return Stream.of(rights)
                .filter(Access::flushes)
                .max(Comparator.naturalOrder())
                .map(strongest ->
                        Stream.of(rights).filter(right -> right != strongest).toArray(Access[]::new));
    }

    /** The rights of a region: those given and what they imply, with {@link #ON_DEMAND} only if it is paged. */
    static Set<Access> implied(Access[] rights, boolean paged) {
        Set<Access> access = EnumSet.noneOf(Access.class);
        for (Access right : rights) {
            access.add(right);
            if (right.writes()) {
                access.add(LOCAL_WRITE);
            }
        }
        if (paged) {
            access.add(ON_DEMAND);
        } else {
            access.remove(ON_DEMAND);
        }
        return Collections.unmodifiableSet(access);
    }

    /** The kernel counts the binding of windows as writing. */
    static boolean needsWritablePages(Set<Access> access) {
        return access.contains(LOCAL_WRITE) || access.contains(WINDOW_BIND);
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
