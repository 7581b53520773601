package io.github.verbs4j.internal.ownership;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.support.Failures;
import io.github.verbs4j.internal.support.Undo;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.LongToIntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Ownership: what a resource holds, what depends on it, and so in which order things close.
 *
 * <p>A lifetime joins its parents before it acquires anything, and notes how to release each thing before acquiring it.
 * So whatever an {@link Error} interrupts, creating or closing, the rest is released by the next close of this lifetime
 * or of a parent.
 *
 * <p>Its monitor is held while it is created and while it closes, so a closer waits for both, and the JVM lets go
 * whatever is thrown. A native call off the fast path is a short-lived dependant: see {@link #call}. A closer waits
 * only for what depends on the thing that it closes, and that forms no cycle, so closers cannot deadlock.
 */
public final class Lifetime {
    /** Among the dependants of one parent, earlier ranks close first, and within a rank the newest does. */
    public enum Rank {
        /** A subscription to events, whose waiters need not wait for a slow call. */
        SUBSCRIPTION,
        /** A call in progress. */
        CALL,
        /** Holds other dependants of the same parent, and closes them in its own order. */
        GROUP,
        ORDINARY,
        /** Something that requests name. It closes after the queues, so that no request delays freeing it. */
        LENT,
        /** What must outlive its resource until the last request that names it has ended. */
        DEFERRED
    }

    /** One dependency: an element of its parent's list for a rank, and of its dependant's list of parents. */
    private static final class Edge {
        final Lifetime parent;
        final Lifetime dependant;
        boolean linked;

        @Nullable
        Edge newer;

        @Nullable
        Edge older;

        @Nullable
        Edge nextParent;

        Edge(Lifetime parent, Lifetime dependant) {
            this.parent = parent;
            this.dependant = dependant;
        }
    }

    private static final int RANKS = Rank.values().length;

    /** Guards every edge. No other lock is taken under it. */
    private static final Object EDGES = new Object();

    /** The parent of each root while it is created. If that fails and closing is cut short, this remembers it. */
    private static final Lifetime UNFINISHED = new Lifetime(Rank.ORDINARY);

    private final int rank;
    private final Undo steps = new Undo();
    private volatile @Nullable Object owner;
    private volatile boolean open = true;
    private volatile @Nullable Edge parents;
    private @Nullable Edge @Nullable [] newestByRank;
    private boolean closesWhenUnused;

    /** Where to leave C objects that a removed device will not destroy. It is inherited from the context. */
    private @Nullable StrandedObjects stranded;

    @SuppressWarnings("EnumOrdinal")
    private Lifetime(Rank rank) {
        this.rank = rank.ordinal();
    }

    /**
     * Makes a resource, whole or not at all. Its parents cannot finish closing meanwhile, so {@code factory} may use
     * their C objects. It must not close them, or wait for a thread that does.
     *
     * @throws ResourceClosedException if a parent is closed
     */
    public static <T> T create(Rank rank, List<Lifetime> parents, Function<Lifetime, T> factory) {
        Lifetime lifetime = new Lifetime(rank);
        try {
            synchronized (lifetime) {
                for (Lifetime parent : parents) {
                    lifetime.dependOn(parent);
                }
                T owner = factory.apply(lifetime);
                lifetime.owner = owner;
                return owner;
            }
        } catch (Throwable failure) {
            lifetime.open = false;
            try {
                lifetime.close();
            } catch (RuntimeException second) {
                failure.addSuppressed(second);
            }
            throw failure;
        }
    }

    /** As {@link #create}, for a resource with no parent. First finishes closing any earlier one that failed. */
    public static <T> T createRoot(Function<Lifetime, T> factory) {
        for (Lifetime failed = UNFINISHED.firstClosedDependant();
                failed != null;
                failed = UNFINISHED.firstClosedDependant()) {
            failed.close();
        }
        return create(Rank.ORDINARY, List.of(UNFINISHED), lifetime -> {
            T owner = factory.apply(lifetime);
            lifetime.leaveParents();
            return owner;
        });
    }

    public boolean isOpen() {
        return open;
    }

    public void requireOpen() {
        if (!open) {
            throw new ResourceClosedException(this);
        }
    }

    /**
     * Runs {@code action} while this cannot be destroyed. The action must not close anything that this depends on, or
     * wait for a thread that does.
     *
     * @throws ResourceClosedException if closing has begun
     */
    public <T extends @Nullable Object> T call(Supplier<T> action) {
        Lifetime call = new Lifetime(Rank.CALL);
        try {
            synchronized (call) {
                call.dependOn(this);
                return action.get();
            }
        } finally {
            call.close();
        }
    }

    /** As {@link #call}, with no result. */
    public void run(Runnable action) {
        Object _ = call(() -> {
            action.run();
            return this;
        });
    }

    /**
     * Adds a step of closing, while creating or in a {@link #call} by the only thread that has this. Steps run newest
     * first, as in an {@link Undo}, after the dependants.
     */
    public void onClose(Runnable step) {
        steps.add(step);
    }

    /** As {@link #onClose}, for a step that must follow all those that have been added. */
    public void onCloseLast(Runnable step) {
        steps.addLast(step);
    }

    /** While creating: see {@link Undo#acquire}. */
    public <T> T acquire(Supplier<T> source, Consumer<? super T> release) {
        return steps.acquire(source, release);
    }

    /**
     * While creating: makes a C object that closing destroys with {@code verb}.
     *
     * @return what {@code constructor} did: the object's address or descriptor, or a negated errno
     */
    public long own(LongSupplier constructor, String verb, LongToIntFunction destructor) {
        return own(steps, constructor, new NativeObject(verb, destructor, this, stranded));
    }

    /** As {@link #own(LongSupplier, String, LongToIntFunction)}, for what is released apart from any lifetime. */
    public static long own(
            Undo steps, LongSupplier constructor, String verb, LongToIntFunction destructor, Object subject) {
        return own(steps, constructor, new NativeObject(verb, destructor, subject, null));
    }

    private static long own(Undo steps, LongSupplier constructor, NativeObject object) {
        steps.add(object);
        object.handle = constructor.getAsLong();
        return object.handle;
    }

    /** While a context is being created: returns where its dependants leave what a removed device will not destroy. */
    public StrandedObjects collectStranded() {
        stranded = new StrandedObjects();
        return stranded;
    }

    /**
     * Makes this close before {@code parent}, and whenever that does.
     *
     * @throws ResourceClosedException if the parent is closed
     */
    public void dependOn(Lifetime parent) {
        Edge edge = new Edge(parent, this);
        synchronized (EDGES) {
            if (parent.open) {
                if (open) {
                    link(edge);
                }
                return;
            }
        }
        throw new ResourceClosedException(parent);
    }

    private void link(Edge edge) {
        @Nullable Edge[] newest = edge.parent.newestByRank;
        if (newest == null) {
            newest = new Edge[RANKS];
            edge.parent.newestByRank = newest;
        }
        Edge older = newest[rank];
        if (older != null) {
            older.newer = edge;
        }
        edge.older = older;
        newest[rank] = edge;
        edge.nextParent = parents;
        edge.linked = true;
        stranded = stranded == null ? edge.parent.stranded : stranded;
        parents = edge;
    }

    private static void unlink(Edge edge) {
        synchronized (EDGES) {
            @Nullable Edge[] newest = edge.parent.newestByRank;
            if (!edge.linked || newest == null) {
                return;
            }
            if (edge.older != null) {
                edge.older.newer = edge.newer;
            }
            if (edge.newer != null) {
                edge.newer.older = edge.older;
            } else {
                newest[edge.dependant.rank] = edge.older;
            }
            edge.older = null;
            edge.newer = null;
            edge.linked = false;
        }
    }

    /**
     * While creating: makes a lifetime that closes after this one and after any other dependant that it gains, and at
     * the latest with {@code parent}. What it owns can outlive this resource.
     */
    public Lifetime deferred(Lifetime parent) {
        return create(Rank.DEFERRED, List.of(parent), deferred -> {
            deferred.closeWhenUnused();
            dependOn(deferred);
            return deferred;
        });
    }

    /** Makes this close by itself when the last of its dependants has. */
    public void closeWhenUnused() {
        synchronized (EDGES) {
            closesWhenUnused = true;
        }
    }

    /** The finished resources of one rank and type that depend on this, oldest first. */
    @SuppressWarnings("EnumOrdinal")
    public <T> List<T> dependants(Rank rank, Class<T> type) {
        List<T> found = new ArrayList<>();
        synchronized (EDGES) {
            for (Edge edge = newest(rank.ordinal()); edge != null; edge = edge.older) {
                Object candidate = edge.dependant.owner;
                if (type.isInstance(candidate)) {
                    found.add(type.cast(candidate));
                }
            }
        }
        return found.reversed();
    }

    /**
     * Returns once everything is released, by whichever thread. It goes on after an exception, and throws all of them
     * at the end. After an {@link Error}, calling it again goes on from where it was.
     */
    public void close() {
        if (Thread.holdsLock(this)) {
            return;
        }
        RuntimeException failure;
        synchronized (this) {
            synchronized (EDGES) {
                open = false;
            }
            failure = closeDependants();
            try {
                steps.close();
            } catch (RuntimeException thrown) {
                failure = Failures.join(failure, thrown);
            }
            leaveParents();
        }
        for (Edge edge = parents; edge != null; edge = edge.nextParent) {
            try {
                edge.parent.closeIfUnused();
            } catch (RuntimeException thrown) {
                failure = Failures.join(failure, thrown);
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    private @Nullable RuntimeException closeDependants() {
        RuntimeException failure = null;
        for (Edge edge = nextToClose(); edge != null; edge = nextToClose()) {
            try {
                edge.dependant.close();
            } catch (RuntimeException thrown) {
                failure = Failures.join(failure, thrown);
            }
            unlink(edge);
        }
        return failure;
    }

    private void leaveParents() {
        for (Edge edge = parents; edge != null; edge = edge.nextParent) {
            unlink(edge);
        }
    }

    private void closeIfUnused() {
        synchronized (EDGES) {
            if (!closesWhenUnused || nextToClose() != null) {
                return;
            }
            open = false;
        }
        close();
    }

    private @Nullable Edge nextToClose() {
        synchronized (EDGES) {
            Edge edge = null;
            for (int next = 0; edge == null && next < RANKS; next++) {
                edge = newest(next);
            }
            return edge;
        }
    }

    private @Nullable Lifetime firstClosedDependant() {
        synchronized (EDGES) {
            Edge edge = nextToClose();
            while (edge != null && edge.dependant.open) {
                edge = edge.older;
            }
            return edge == null ? null : edge.dependant;
        }
    }

    private @Nullable Edge newest(int ofRank) {
        return newestByRank == null ? null : newestByRank[ofRank];
    }

    @Override
    public String toString() {
        Object named = owner;
        return named == null || named instanceof Lifetime ? "an unfinished resource" : named.toString();
    }
}
