package io.github.verbs4j;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.bindings.FastPath;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.generated.ibv_context_ops;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.Lifetime;
import io.github.verbs4j.internal.Signal;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Ranges;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where requests end: {@code struct ibv_cq}, plain or extended.
 *
 * <p>It cannot overrun: each queue that uses it reserves its whole depth, and one that does not fit is refused. Closing
 * it closes those queues. It then still hands out the completions that it holds, theirs included, and throws only after
 * the last.
 */
public final class CompletionQueue extends Resource {
    /** How soon a waiter looks again after meeting another poll, which may leave completions behind. */
    private static final long RETRY_NANOS = 200_000;

    final Poller poller;

    private final Context context;
    private final @Nullable CompletionChannel channel;
    private final boolean solicitedOnly;
    private final Set<CompletionField> fields;
    private final MemorySegment notifyFunction;
    private final Signal signal = new Signal();
    private final Object reservations = new Object();
    private volatile int capacity;
    private int reserved;
    private volatile @Nullable Supplier<RuntimeException> failure;

    CompletionQueue(
            Context context,
            long handle,
            int capacity,
            Set<CompletionField> fields,
            @Nullable CompletionChannel channel,
            boolean solicitedOnly) {
        super(handle, Lifetime.Rank.ORDINARY);
        this.context = context;
        this.capacity = capacity;
        this.fields = fields;
        this.channel = channel;
        this.solicitedOnly = solicitedOnly;
        notifyFunction = InlineVerbs.operation(context.handle, ibv_context_ops.req_notify_cq$offset());
        poller = new Poller(this, context, capacity, fields);
    }

    @Override
    public Context context() {
        return context;
    }

    /** How many completions it has room for. */
    public int capacity() {
        return capacity;
    }

    /** The optional fields that its completions have. */
    public Set<CompletionField> fields() {
        return fields;
    }

    /**
     * Gives {@code handler} the completions that are there, up to {@code limit} and at most 64: {@code ibv_poll_cq}. It
     * never blocks or allocates. If the handler throws, the completions after that one wait for the next poll.
     *
     * @return how many it gave; 0 also if another poll of this queue is in progress
     */
    public int poll(CompletionHandler handler, int limit) {
        return handled(poller.poll(requireNonNull(handler, "handler"), checkLimit(limit), false));
    }

    /**
     * As {@link #poll}, but waits for a completion, using no CPU: {@code ibv_req_notify_cq}. On a virtual thread it
     * frees the carrier.
     *
     * @return how many it gave; 0 after the timeout, after a {@link #wake}, or when unsignalled requests have made room
     *     in their queue
     * @throws ResourceClosedException if the queue is or becomes closed, and has no completion left
     */
    public int await(CompletionHandler handler, int limit, Duration timeout) throws InterruptedException {
        if (channel != null) {
            throw new IllegalStateException("The events of " + this + " go to its CompletionChannel. Wait on that.");
        }
        Deadline deadline = new Deadline(Deadline.ofWait(timeout));
        int result = poller.poll(requireNonNull(handler, "handler"), checkLimit(limit), false);
        while (result == 0 || result == Poller.BUSY) {
            long ticket = signal.ticket();
            result = poller.poll(handler, limit, true);
            boolean empty = result == 0 || result == Poller.BUSY;
            if (empty && !signal.await(ticket, deadline, result == 0 ? Long.MAX_VALUE : RETRY_NANOS)) {
                return 0;
            }
        }
        return handled(result);
    }

    /**
     * Waits for exactly one completion, and gives it to {@code handler}. Unlike {@link #await}, it never returns
     * without one, so {@link #wake} does not end it.
     *
     * @throws TimeoutException if none came in time. The requests are still outstanding.
     */
    public void awaitOne(CompletionHandler handler, Duration timeout) throws InterruptedException, TimeoutException {
        Deadline deadline = Deadline.after(timeout);
        while (await(handler, 1, deadline.remaining()) == 0) {
            if (deadline.remainingNanos() <= 0) {
                throw new TimeoutException("No completion came to " + this + " within " + timeout);
            }
        }
    }

    private int handled(int result) {
        if (result == Poller.ENDED) {
            throw ending();
        }
        return Math.max(0, result);
    }

    /** Why the poller has ended. */
    RuntimeException ending() {
        Supplier<RuntimeException> failed = failure;
        return failed != null && isOpen() ? failed.get() : new ResourceClosedException(this);
    }

    /** Makes one {@link #await} return: one that is waiting, or else the next that would. */
    public void wake() {
        signal.wake();
    }

    /** Changes the capacity, to no less than its queues have reserved: {@code ibv_resize_cq}. */
    public void resize(int newCapacity) {
        CompletionQueueBuilder.checkCapacity(context, newCapacity);
        try (Lifetime.Pin _ = lifetime.pin()) {
            synchronized (reservations) {
                if (newCapacity < reserved) {
                    throw new IllegalArgumentException("The queues of " + this + " need room for " + reserved
                            + " completions, not " + newCapacity);
                }
                poller.exclusively(() -> Errors.check(Ibv.resizeCq(handle, newCapacity), "ibv_resize_cq", context));
                capacity = newCapacity;
            }
        }
    }

    static int checkLimit(int limit) {
        return limit > 0 ? limit : Ranges.check("A limit", limit, 1, Integer.MAX_VALUE);
    }

    /** Unsignalled requests complete too when they are flushed, so a queue needs its whole depth. */
    void reserve(int depth) {
        if (failure != null) {
            throw ending();
        }
        synchronized (reservations) {
            if (depth > capacity - reserved) {
                throw new IllegalArgumentException(
                        "A queue of depth " + depth + " could overrun " + this + ", which has " + reserved
                                + " reserved already. Resize it to at least " + (reserved + depth) + ".");
            }
            if (poller.ledgerCount() >= RequestId.MAX_LEDGERS / 2) {
                throw new IllegalStateException(this + " serves " + RequestId.MAX_LEDGERS / 2
                        + " queues, counting closed ones that it has not been polled for");
            }
            reserved += depth;
        }
    }

    void unreserve(int depth) {
        synchronized (reservations) {
            reserved -= depth;
        }
    }

    /** The caller has the poller's leave to call the provider. */
    void requestNotification() {
        Errors.check(
                -Math.abs(FastPath.requestNotification(notifyFunction, handle, solicitedOnly)),
                "ibv_req_notify_cq",
                context);
    }

    void notifyWaiters() {
        if (channel == null) {
            signal.raise();
        } else {
            channel.markReady(this);
        }
    }

    @Override
    void deliver(AsyncEvent event) {
        Supplier<RuntimeException> reason = () -> new VerbsException(
                "ibv_poll_cq",
                Errno.EIO.value(),
                event.kind() == AsyncEvent.Kind.DEVICE_FATAL
                        ? context + " has failed or been removed. Close its context and open it again."
                        : this + " has failed, and its queues with it. Close it.");
        boolean first = failure == null;
        failure = reason;
        // rxe sends an event for each completion that it loses, and a poll that met another ending would return 0.
        if (first && isOpen()) {
            for (RequestQueue user : lifetime.dependants(RequestQueue.class)) {
                for (NativeQueue queue : user.queues()) {
                    if (equals(queue.completions)) {
                        queue.refuseForGood(user.isOpen() ? reason : () -> new ResourceClosedException(user));
                    }
                }
            }
            poller.end();
        }
        super.deliver(event);
    }

    @Override
    void destroy() {
        poller.end();
        context.events.unregister(this);
        Errors.checkDestroyed(Ibv.destroyCq(handle), "ibv_destroy_cq", context);
    }

    @Override
    public String toString() {
        return "a completion queue of " + capacity + " on " + context;
    }
}
