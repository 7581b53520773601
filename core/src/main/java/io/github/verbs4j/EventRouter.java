package io.github.verbs4j;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_async_event;
import io.github.verbs4j.bindings.generated.ibv_context;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.Watch;
import io.github.verbs4j.internal.support.Undo;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Reads a context's asynchronous and completion events on the watcher thread, acknowledges each at once, and passes it
 * to its resource. Destroying a queue blocks until its events are acknowledged, so no caller's code is in between.
 */
final class EventRouter {
    private final Context context;
    private final Map<Long, Resource> resources = new ConcurrentHashMap<>();
    private final Watch asyncEvents;
    private @Nullable NativeChannel channel;
    private @Nullable Watch completionEvents;

    EventRouter(Context context, Device device) {
        this.context = context;
        int descriptor = Memory.getInt(context.handle + ibv_context.async_fd$offset());
        Errors.check(Libc.setNonBlocking(descriptor), "fcntl", device);
        asyncEvents = Watch.start(descriptor, this::readAsyncEvents);
    }

    void register(Resource resource) {
        resources.put(resource.handle, resource);
    }

    /** Call it before destroying, after which the address may be another resource's. */
    void unregister(Resource resource) {
        resources.remove(resource.handle);
    }

    /** The completion queue at an address, unless it is closing. */
    @Nullable
    CompletionQueue completionQueue(long handle) {
        return resources.get(handle) instanceof CompletionQueue queue ? queue : null;
    }

    /** Delivers what the kernel has reported so far. */
    void catchUp() {
        asyncEvents.fire();
    }

    /** The channel of every completion queue that was given none, so that such a queue costs no descriptor. */
    synchronized NativeChannel defaultChannel() {
        if (channel == null) {
            try (Undo undo = new Undo()) {
                NativeChannel created = new NativeChannel(context);
                undo.add(created::close);
                completionEvents =
                        Watch.start(created.descriptor(), () -> created.readEvents(CompletionQueue::notifyWaiters));
                channel = undo.keep(created);
            }
        }
        return channel;
    }

    private void readAsyncEvents() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment raw = ibv_async_event.allocate(arena);
            while (Ibv.getAsyncEvent(context.handle, raw) == 0) {
                AsyncEvent event = decode(raw);
                Ibv.ackAsyncEvent(raw);
                if (event != null) {
                    route(event);
                }
            }
        }
    }

    private @Nullable AsyncEvent decode(MemorySegment raw) {
        AsyncEvent.Kind kind = Codes.eventKind(ibv_async_event.event_type(raw));
        MemorySegment element = ibv_async_event.element(raw);
        return switch (kind.subject()) {
            case DEVICE -> new AsyncEvent(kind, context, 0);
            case PORT -> new AsyncEvent(kind, context, ibv_async_event.element.port_num(element));
            case QUEUE -> {
                Resource queue =
                        resources.get(ibv_async_event.element.qp(element).address());
                yield queue == null ? null : new AsyncEvent(kind, queue, 0);
            }
        };
    }

    private void route(AsyncEvent event) {
        event.port().ifPresent(context::forgetPort);
        if (event.kind() == AsyncEvent.Kind.DEVICE_FATAL) {
            resources.values().forEach(resource -> resource.deliver(event));
        } else if (!context.equals(event.resource())) {
            event.resource().deliver(event);
        }
        context.deliver(event);
    }

    synchronized void close() {
        asyncEvents.close();
        if (completionEvents != null && channel != null) {
            completionEvents.close();
            channel.close();
        }
    }
}
