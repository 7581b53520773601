package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_LOCAL_WRITE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_MW_BIND;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_ON_DEMAND;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_RELAXED_ORDERING;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_REMOTE_ATOMIC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_REMOTE_READ;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_REMOTE_WRITE;

import java.util.Arrays;
import java.util.Collection;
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

    // These came after the headers that the bindings are generated from.
    private static final int FLUSH_GLOBAL = 1 << 8;
    private static final int FLUSH_PERSISTENT = 1 << 9;

    /** Its bit in C. */
    int code() {
        return switch (this) {
            case LOCAL_WRITE -> IBV_ACCESS_LOCAL_WRITE();
            case REMOTE_WRITE -> IBV_ACCESS_REMOTE_WRITE();
            case REMOTE_READ -> IBV_ACCESS_REMOTE_READ();
            case REMOTE_ATOMIC -> IBV_ACCESS_REMOTE_ATOMIC();
            case WINDOW_BIND -> IBV_ACCESS_MW_BIND();
            case RELAXED_ORDERING -> IBV_ACCESS_RELAXED_ORDERING();
            case ON_DEMAND -> IBV_ACCESS_ON_DEMAND();
            case REMOTE_FLUSH -> FLUSH_GLOBAL;
            case REMOTE_PERSIST -> FLUSH_PERSISTENT;
        };
    }

    static int flags(Collection<Access> rights) {
        int flags = 0;
        for (Access right : rights) {
            flags |= right.code();
        }
        return flags;
    }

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
        return flags(Arrays.asList(rights));
    }
}
