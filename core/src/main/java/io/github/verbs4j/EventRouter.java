package io.github.verbs4j;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_async_event;
import io.github.verbs4j.bindings.generated.ibv_context;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.flight.FlightEvents;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.LongMap;
import io.github.verbs4j.internal.waiting.NativeChannel;
import io.github.verbs4j.internal.waiting.Watch;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads a context's asynchronous and completion events on the watcher thread, acknowledges each at once, and passes it
 * to its resource. Destroying a queue blocks until its events are acknowledged, so no caller's code is in between.
 */
final class EventRouter {
    private static final Duration REMOVAL_TIMEOUT = Duration.ofSeconds(1);

    private final Context context;
    private final Watch asyncEvents;

    /** The queues by the addresses of their C objects. It is its own lock. */
    private final LongMap<Resource> queues = new LongMap<>();

    /** The {@code ibv_async_event} that was last read. */
    private final long raw;

    // How far that event has got, so that reading can go on after an Error.
    private boolean unacknowledged;
    private @Nullable AsyncEvent undelivered;

    private volatile boolean deviceFatal;
    private @Nullable NativeChannel defaultChannel;

    /** The context is being created. */
    EventRouter(Context context) {
        this.context = context;
        int descriptor = Memory.getInt(context.handle + ibv_context.async_fd$offset());
        Errors.check(Libc.setNonBlocking(descriptor), "fcntl", context);
        raw = context.lifetime.own(() -> Libc.allocate(ibv_async_event.sizeof()), "free", Libc::free);
        asyncEvents = new Watch(descriptor, this::readAsyncEvents);
        context.lifetime.onClose(asyncEvents::close);
    }

    void start() {
        asyncEvents.start();
    }

    /** Sends the events of a queue that is being created to it, until just before its C object is destroyed. */
    void register(Resource queue) {
        queue.lifetime.onClose(() -> {
            synchronized (queues) {
                queues.remove(queue.handle);
            }
        });
        synchronized (queues) {
            queues.put(queue.handle, queue);
        }
    }

    /** Delivers what the kernel has reported so far. */
    void catchUp() {
        asyncEvents.catchUp();
    }

    boolean hasDeviceFailed() {
        return deviceFatal;
    }

    /** Returns whether the event has come, which on a removal the kernel sends once it has destroyed all the queues. */
    boolean awaitDeviceFatal() {
        Deadline deadline = Deadline.after(REMOVAL_TIMEOUT);
        for (catchUp(); !deviceFatal && deadline.remainingNanos() > 0; catchUp()) {
            Background.pause();
        }
        return deviceFatal;
    }

    /** The channel of every completion queue that was given none, so that such a queue costs no descriptor. */
    synchronized NativeChannel defaultChannel() {
        if (defaultChannel == null) {
            defaultChannel = Lifetime.create(Lifetime.Rank.DEFERRED, List.of(context.lifetime), lifetime -> {
                NativeChannel channel = new NativeChannel(lifetime, context.handle, context);
                channel.leaveToWatcher();
                return channel;
            });
        }
        return defaultChannel;
    }

    private void readAsyncEvents() {
        while (true) {
            if (unacknowledged) {
                undelivered = decode();
                Ibv.ackAsyncEvent(raw);
                unacknowledged = false;
            }
            if (undelivered != null) {
                route(undelivered);
                undelivered = null;
            }
            if (Ibv.getAsyncEvent(context.handle, raw) != 0) {
                return;
            }
            unacknowledged = true;
        }
    }

    private @Nullable AsyncEvent decode() {
        AsyncEvent.Kind kind = AsyncEvent.Kind.ofCode(Memory.getInt(raw + ibv_async_event.event_type$offset()));
        long element = raw + ibv_async_event.element$offset();
        return switch (kind.subject()) {
            case DEVICE -> new AsyncEvent(kind, context, 0);
            case PORT -> new AsyncEvent(kind, context, Memory.getInt(element));
            case QUEUE -> {
                Resource queue = queueAt(Memory.getLong(element));
                yield queue == null ? null : new AsyncEvent(kind, queue, 0);
            }
        };
    }

    private @Nullable Resource queueAt(long handle) {
        synchronized (queues) {
            return queues.get(handle);
        }
    }

    private List<Resource> allQueues() {
        synchronized (queues) {
            return queues.values();
        }
    }

    private void route(AsyncEvent event) {
        FlightEvents.asyncEvent(
                event.kind(), context, event.resource(), event.port().orElse(0));
        event.port().ifPresent(context::forgetPort);
        if (event.kind() == AsyncEvent.Kind.DEVICE_FATAL) {
            deviceFatal = true;
            allQueues().forEach(queue -> queue.deliver(event));
        } else if (!context.equals(event.resource())) {
            event.resource().deliver(event);
        }
        context.deliver(event);
    }
}
