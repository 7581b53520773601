package io.github.verbs4j;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.internal.Lifetime;
import io.github.verbs4j.internal.Mailbox;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * Something made from a {@link Context}, or the context itself.
 *
 * <p>Closing a resource first closes everything that depends on it, in the order that verbs demands, so it is enough to
 * close the context. One that is dropped unclosed stays valid until then. Every method may be called from any thread.
 */
public abstract class Resource implements AutoCloseable {
    private static final int EVENT_BACKLOG = 4096;

    final Lifetime lifetime;
    final long handle;

    Resource(long handle, Lifetime.Rank rank) {
        this.handle = handle;
        lifetime = new Lifetime(this, rank, this::destroy);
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
     * subscription has every event. It keeps up to 4096 that have not been taken, and drops later ones.
     */
    public final EventQueue<AsyncEvent> subscribe() {
        try (Lifetime.Pin _ = lifetime.pin()) {
            Mailbox<AsyncEvent> events = new Mailbox<>("the subscription to " + this, EVENT_BACKLOG);
            events.lifetime().dependOn(lifetime);
            return events;
        }
    }

    /**
     * Closes what depends on this, wakes its waiters, and destroys it. Waits for native calls in progress, never for
     * handlers. Closing again does nothing, and any other use throws {@link ResourceClosedException}.
     */
    @Override
    public final void close() {
        lifetime.close();
    }

    /** Runs once, when nothing depends on this or has it pinned. */
    abstract void destroy();

    /** Takes an event, on the watcher thread. */
    @SuppressWarnings("unchecked")
    void deliver(AsyncEvent event) {
        for (Mailbox<AsyncEvent> subscription : lifetime.dependants(Mailbox.class)) {
            subscription.offer(event);
        }
    }

    /** Makes the resource with {@code parents} pinned, and then makes it depend on them. */
    static <R extends Resource> R create(List<? extends Resource> parents, Supplier<R> factory) {
        List<Lifetime.Pin> pins = new ArrayList<>(parents.size());
        try {
            Context context = parents.getFirst().context();
            for (Resource parent : parents) {
                if (!context.equals(parent.context())) {
                    throw new IllegalArgumentException(
                            parent + " belongs to another context than " + parents.getFirst());
                }
                pins.add(parent.lifetime.pin());
            }
            R resource = factory.get();
            for (Resource parent : parents) {
                resource.lifetime.dependOn(parent.lifetime);
            }
            return resource;
        } finally {
            for (Lifetime.Pin pin : pins) {
                pin.close();
            }
        }
    }
}
