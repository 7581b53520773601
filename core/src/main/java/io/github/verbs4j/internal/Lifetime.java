package io.github.verbs4j.internal;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.support.Failures;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Ownership: what depends on what, and so in which order things close.
 *
 * <p>A native call off the fast path {@linkplain #pin pins} what it uses. Closing refuses new pins, waits for those
 * held, closes the dependants, and only then destroys. A closer waits only for things that depend on what it closes,
 * and those form no cycle, so closers cannot deadlock.
 */
public final class Lifetime {
    /** Among the dependants of one parent, earlier ranks close first, and within a rank the newest does. */
    public enum Rank {
        /** Holds other dependants of the same parent, and closes them in its own order. */
        GROUP,
        ORDINARY,
        /** Named by requests, so it is freed soonest if the queues have gone first. */
        LENT
    }

    /** Keeps a resource from being destroyed. */
    public interface Pin extends AutoCloseable {
        @Override
        void close();
    }

    private final Object owner;
    private final Rank rank;
    private final Runnable destroy;
    private final Set<Lifetime> parents = new LinkedHashSet<>(2);
    private final Set<Lifetime> dependants = new LinkedHashSet<>(2);
    private final Pin unpin = this::unpin;

    private int pins;
    private boolean closesWhenUnused;
    private @Nullable Thread closer;
    private volatile boolean open = true;
    private boolean destroyed;

    /** Errors name {@code owner}. {@code destroy} runs once, with no pin held and no dependant left. */
    public Lifetime(Object owner, Rank rank, Runnable destroy) {
        this.owner = owner;
        this.rank = rank;
        this.destroy = destroy;
    }

    public boolean isOpen() {
        return open;
    }

    public void requireOpen() {
        if (!open) {
            throw new ResourceClosedException(owner);
        }
    }

    /** The holder must not close anything, or wait for a closer, until it lets go. */
    public synchronized Pin pin() {
        requireOpen();
        pins++;
        return unpin;
    }

    private synchronized void unpin() {
        if (--pins == 0 && !open) {
            notifyAll();
        }
    }

    /**
     * Makes this close before {@code parent}. Call it with the parent pinned since before the native object was
     * created, and as the last step of construction: from here on another thread may close this.
     */
    public void dependOn(Lifetime parent) {
        synchronized (this) {
            if (destroyed) {
                return;
            }
            parents.add(parent);
            parent.addDependant(this);
        }
    }

    private synchronized void addDependant(Lifetime dependant) {
        dependants.add(dependant);
    }

    /** Makes this close by itself once nothing depends on it, which may be now. */
    public void closeWhenUnused() {
        synchronized (this) {
            closesWhenUnused = true;
        }
        closeIfUnused();
    }

    /** The owners of the present dependants that are of one type. */
    public synchronized <T> List<T> dependants(Class<T> type) {
        List<T> found = new ArrayList<>();
        for (Lifetime dependant : dependants) {
            if (type.isInstance(dependant.owner)) {
                found.add(type.cast(dependant.owner));
            }
        }
        return found;
    }

    /**
     * Returns once this is destroyed, by whichever thread. Goes on after a failure, and throws all of them at the end.
     */
    public void close() {
        synchronized (this) {
            if (!open) {
                if (!Thread.currentThread().equals(closer)) {
                    waitUntil(true);
                }
                return;
            }
            beginClosing();
        }
        finishClosing();
    }

    private void closeIfUnused() {
        synchronized (this) {
            if (!open || !closesWhenUnused || !dependants.isEmpty()) {
                return;
            }
            beginClosing();
        }
        finishClosing();
    }

    private void beginClosing() {
        open = false;
        closer = Thread.currentThread();
        waitUntil(false);
    }

    private void finishClosing() {
        Failures failures = new Failures();
        List<Lifetime> formerParents;
        try {
            for (Lifetime dependant : dependantsInClosingOrder()) {
                failures.run(dependant::close);
            }
            failures.run(destroy);
        } finally {
            formerParents = leaveParents();
        }
        for (Lifetime parent : formerParents) {
            failures.run(parent::closeIfUnused);
        }
        failures.throwIfAny();
    }

    private synchronized List<Lifetime> dependantsInClosingOrder() {
        List<Lifetime> newestFirst = new ArrayList<>(dependants).reversed();
        List<Lifetime> ordered = new ArrayList<>(newestFirst.size());
        for (Rank next : Rank.values()) {
            for (Lifetime dependant : newestFirst) {
                if (dependant.rank == next) {
                    ordered.add(dependant);
                }
            }
        }
        return ordered;
    }

    /** Monitors are only ever nested this way round: a dependant's, then its parent's. */
    private synchronized List<Lifetime> leaveParents() {
        List<Lifetime> former = List.copyOf(parents);
        for (Lifetime parent : former) {
            parent.removeDependant(this);
        }
        parents.clear();
        destroyed = true;
        closer = null;
        notifyAll();
        return former;
    }

    private synchronized void removeDependant(Lifetime dependant) {
        dependants.remove(dependant);
    }

    /** Waits for the pins to go, or for destruction. An interrupt must not leave a resource half closed. */
    private void waitUntil(boolean destruction) {
        boolean interrupted = false;
        while (destruction ? !destroyed : pins > 0) {
            try {
                wait();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
