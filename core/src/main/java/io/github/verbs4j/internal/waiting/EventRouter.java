package io.github.verbs4j.internal.waiting;

import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_DEVICE_FATAL;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_async_event;
import io.github.verbs4j.bindings.generated.ibv_context;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.LongMap;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads a context's asynchronous events on the watcher thread, acknowledges each at once, and passes it on. Destroying
 * a queue blocks until its events are acknowledged, so no caller's code runs between reading and acknowledging.
 *
 * @param <Q> a queue, which events can be about
 * @param <E> an event, as it is passed on
 */
public final class EventRouter<Q, E> {
    /** Where the events go. Both methods run one event at a time, and are called again after an {@link Error}. */
    public interface Receiver<Q, E> {
        /**
         * Makes the event to deliver, or returns null to drop it.
         *
         * @param type an {@code enum ibv_event_type}, which says whether {@code port} or {@code queue} has a meaning
         * @param queue null if no open queue has the address that the event names
         */
        @Nullable
        E decode(int type, int port, @Nullable Q queue);

        void deliver(E event);
    }

    private static final Duration REMOVAL_TIMEOUT = Duration.ofSeconds(1);

    private final Lifetime lifetime;
    private final long context;
    private final Object subject;
    private final Receiver<Q, E> receiver;
    private final Watch asyncEvents;

    /** The queues by the addresses of their C objects. It is its own lock. */
    private final LongMap<Q> queues = new LongMap<>();

    /** The {@code ibv_async_event} that was last read. */
    private final long raw;

    // What is still to be done with that event, so that reading can go on after an Error.
    private boolean unacknowledged;
    private @Nullable E undelivered;

    private volatile boolean deviceFatal;
    private @Nullable NativeChannel defaultChannel;

    /** It stops when {@code lifetime} closes. That is the context's, and is being created. */
    public EventRouter(Lifetime lifetime, long context, Object subject, Receiver<Q, E> receiver) {
        this.lifetime = lifetime;
        this.context = context;
        this.subject = subject;
        this.receiver = receiver;
        int descriptor = Memory.getInt(context + ibv_context.async_fd$offset());
        Errors.check(Libc.setNonBlocking(descriptor), "fcntl", subject);
        raw = lifetime.own(() -> Libc.allocate(ibv_async_event.sizeof()), "free", Libc::free);
        asyncEvents = new Watch(descriptor, this::readAsyncEvents);
        lifetime.onClose(asyncEvents::close);
    }

    public void start() {
        asyncEvents.start();
    }

    /** Makes a queue that is being created known by its address, until just before its C object is destroyed. */
    public void register(Q queue, Lifetime queueLifetime, long handle) {
        queueLifetime.onClose(() -> {
            synchronized (queues) {
                queues.remove(handle);
            }
        });
        synchronized (queues) {
            queues.put(handle, queue);
        }
    }

    public List<Q> queues() {
        synchronized (queues) {
            return queues.values();
        }
    }

    /** Delivers what the kernel has reported so far. */
    public void catchUp() {
        asyncEvents.catchUp();
    }

    public boolean hasDeviceFailed() {
        return deviceFatal;
    }

    /**
     * Waits briefly for {@code IBV_EVENT_DEVICE_FATAL}, and returns whether it came. When a device is removed, the
     * kernel sends it after destroying all the queues.
     */
    public boolean awaitDeviceFatal() {
        Deadline deadline = Deadline.after(REMOVAL_TIMEOUT);
        for (catchUp(); !deviceFatal && deadline.remainingNanos() > 0; catchUp()) {
            Background.pause();
        }
        return deviceFatal;
    }

    /** The channel of every completion queue that was given none, so that such a queue costs no descriptor. */
    public synchronized NativeChannel defaultChannel() {
        if (defaultChannel == null) {
            defaultChannel = Lifetime.create(Lifetime.Rank.DEFERRED, List.of(lifetime), created -> {
                NativeChannel channel = new NativeChannel(created, context, subject);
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
                receiver.deliver(undelivered);
                undelivered = null;
            }
            if (Ibv.getAsyncEvent(context, raw) != 0) {
                return;
            }
            unacknowledged = true;
        }
    }

    private @Nullable E decode() {
        int type = Memory.getInt(raw + ibv_async_event.event_type$offset());
        if (type == IBV_EVENT_DEVICE_FATAL()) {
            deviceFatal = true;
        }
        // The element is a union of a port's number and a queue's address.
        long element = raw + ibv_async_event.element$offset();
        Q queue;
        synchronized (queues) {
            queue = queues.get(Memory.getLong(element));
        }
        return receiver.decode(type, Memory.getInt(element), queue);
    }
}
