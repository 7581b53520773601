package io.github.verbs4j;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.waiting.Mailbox;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/**
 * Something made from a {@link Context}, or the context itself.
 *
 * <p>Closing a resource first closes everything that depends on it, in the order that verbs demands, so it is enough to
 * close the context. One that is dropped unclosed stays valid until then. Every method may be called from any thread.
 */
public abstract class Resource implements AutoCloseable {
    private static final int EVENT_BACKLOG = 4096;
    private static final AtomicLong SERIALS = new AtomicLong();

    final Lifetime lifetime;
    final long handle;

    private final long serial = SERIALS.incrementAndGet();

    Resource(Lifetime lifetime, long handle) {
        this.lifetime = lifetime;
        this.handle = handle;
    }

    /** The context that this was made from. */
    public abstract Context context();

    /** Whether closing has not yet begun. */
    public final boolean isOpen() {
        return lifetime.isOpen();
    }

    /**
     * The C object, for {@code mlx5dv} and the like; {@link MemorySegment#NULL} if there is none. The safety promise
     * does not cover what is done with it.
     */
    public final MemorySegment nativePointer() {
        lifetime.requireOpen();
        return MemorySegment.ofAddress(handle);
    }

    /**
     * Subscribes to the asynchronous events of this resource from now on: {@code ibv_get_async_event}. A context's
     * subscription has every event. It keeps up to 4096 that have not been taken. Beyond that it drops the older half,
     * and says so with {@link AsyncEvent.Kind#EVENTS_LOST}.
     */
    public final EventQueue<AsyncEvent> subscribe() {
        return Mailbox.subscribe(lifetime, EVENT_BACKLOG, new AsyncEvent(AsyncEvent.Kind.EVENTS_LOST, this, 0));
    }

    /**
     * Closes what depends on this, wakes its waiters, and destroys it. Waits for native calls in progress, never for
     * handlers. Closing again does nothing, and any other use throws {@link ResourceClosedException}. If an
     * {@link OutOfMemoryError} or a {@link StackOverflowError} cuts it short, closing this or its context again
     * finishes the work.
     */
    @Override
    public final void close() {
        lifetime.close();
    }

    /** Takes an event, on the watcher thread. After an {@link Error} it is given the same one again. */
    void deliver(AsyncEvent event) {
        Mailbox.publish(lifetime, event);
    }

    static <R extends Resource> R create(List<? extends Resource> parents, Function<Lifetime, R> factory) {
        return create(Lifetime.Rank.ORDINARY, parents, factory);
    }

    /** As {@link Lifetime#create}, from resources of one context. */
    static <R extends Resource> R create(
            Lifetime.Rank rank, List<? extends Resource> parents, Function<Lifetime, R> factory) {
        Context context = parents.getFirst().context();
        List<Lifetime> lifetimes = new ArrayList<>(parents.size());
        for (Resource parent : parents) {
            if (!context.equals(parent.context())) {
                throw new IllegalArgumentException(parent + " belongs to another context than " + parents.getFirst());
            }
            lifetimes.add(parent.lifetime);
        }
        return Lifetime.create(rank, lifetimes, factory);
    }

    /** The resources that were made directly from this one, oldest first. */
    final List<Resource> dependants() {
        List<Resource> found = new ArrayList<>();
        for (Lifetime.Rank rank : Lifetime.Rank.values()) {
            found.addAll(lifetime.dependants(rank, Resource.class));
        }
        found.sort(Comparator.comparingLong(resource -> resource.serial));
        return found;
    }
}
