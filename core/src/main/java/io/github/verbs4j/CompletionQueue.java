package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WR_FLUSH_ERR;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.flight.FlightEvents;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.CompletionSource;
import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.queue.CompletionBuffer;
import io.github.verbs4j.internal.queue.Poller;
import io.github.verbs4j.internal.queue.PollerOwner;
import io.github.verbs4j.internal.structs.Moderation;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Signal;
import io.github.verbs4j.internal.waiting.EventSource;
import io.github.verbs4j.internal.waiting.NativeChannel;
import io.github.verbs4j.internal.waiting.ReadyList;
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
    /** What the poller sees of this queue. */
    private final class Waiters implements PollerOwner {
        @Override
        public void wakeWaiters(boolean byEvent) {
            if (workersEvents != null) {
                workersEvents.announce();
            } else if (channel == null) {
                signal.raise();
            } else {
                channel.markReady(turn, byEvent);
            }
        }

        @Override
        public void requestFailed(Object queue, long callersId, int opcode, int status, int vendorError) {
            if (status != IBV_WC_WR_FLUSH_ERR() && FlightEvents.isStarted()) {
                FlightEvents.requestFailed(
                        queue, callersId, Operation.ofOpcode(opcode), CompletionStatus.ofCode(status), vendorError);
            }
        }

        @Override
        public void keyInvalidated(Object queue, int key) {
            if (queue instanceof RcQueuePair pair) {
                pair.windows.invalidatedByPeer(key);
            }
        }

        @Override
        public String toString() {
            return CompletionQueue.this.toString();
        }
    }

    final Poller poller;
    final Completion completion;

    /** Whether its completions are stamped by the device's real-time clock. */
    final boolean realTime;

    private final Context context;
    private final DataPath path;
    private final Set<CompletionField> fields;
    private final @Nullable CompletionChannel channel;
    private final @Nullable EventSource workersEvents;
    private final ReadyList.Entry<CompletionQueue> turn = new ReadyList.Entry<>(this);
    private final Signal signal = new Signal();

    /** Whether an event has failed it. Events are delivered one at a time. */
    private boolean failed;

    CompletionQueue(Lifetime lifetime, long handle, CompletionQueueBuilder.Setup setup, CompletionSource source) {
        super(lifetime, handle);
        context = setup.context();
        path = setup.path();
        realTime = setup.realTime();
        fields = setup.fields();
        channel = setup.channel();
        workersEvents = setup.workersEvents();
        int stride = fields.isEmpty() ? Completions.PLAIN_WORDS : Completions.EXTENDED_WORDS;
        int growsTo = isWorkers() ? context.attributes().maxCompletionQueueCapacity() : 0;
        poller = new Poller(new Waiters(), source, setup.capacity(), stride, setup.solicitedOnly(), growsTo);
        source.onEvent(poller.member::notified);
        completion = new Completion(poller, fields, context.provider, realTime);
    }

    /** While it is being created: makes it hear of its events. */
    void join(NativeChannel events) {
        lifetime.onClose(this::leaveChannelIfSpent);
        lifetime.onClose(() -> events.remove(handle));
        lifetime.onClose(poller::end);
        events.add(handle, poller.member);
        context.events.register(this, lifetime, handle);
        if (channel != null) {
            poller.arm();
        }
    }

    boolean isWorkers() {
        return workersEvents != null;
    }

    private void leaveChannelIfSpent() {
        if (channel != null && poller.isSpent()) {
            channel.forget(turn);
        }
    }

    @Override
    public Context context() {
        return context;
    }

    /** How many completions it has room for. */
    public int capacity() {
        return poller.capacity();
    }

    /** How its queues post, and how it polls. */
    public DataPath dataPath() {
        return path;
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
        return handled(tryPoll(requireNonNull(handler, "handler"), checkLimit(limit), false));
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
        long deadline = Deadline.ofWait(timeout);
        int result = tryPoll(requireNonNull(handler, "handler"), checkLimit(limit), false);
        long retry = Signal.NO_RETRY;
        while (result == Poller.EMPTY || result == Poller.BUSY) {
            long ticket = signal.ticket();
            result = tryPoll(handler, limit, true);
            // Another thread's poll may leave completions behind, and gives no signal as it ends.
            retry = result == Poller.BUSY ? Signal.retryAfter(retry) : Signal.NO_RETRY;
            if ((result == Poller.EMPTY || result == Poller.BUSY) && !signal.await(ticket, deadline, retry)) {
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

    /** Returns how many completions it gave, or what {@link Poller#begin} said in place of any. */
    int tryPoll(CompletionHandler handler, int limit, boolean arm) {
        if (isWorkers()) {
            throw new IllegalStateException(this + " is a worker's. Poll the worker.");
        }
        int result = poller.begin(limit, arm);
        if (result == Poller.BUSY) {
            return result;
        }
        try {
            if (result == Poller.READY) {
                result = handOut(handler, limit);
            }
            poller.finish();
        } catch (Throwable thrown) {
            // Plain stores, which cannot overflow the stack.
            completion.current = Completion.OUTSIDE;
            poller.handling = false;
            throw thrown;
        }
        return result;
    }

    private int handOut(CompletionHandler handler, int limit) {
        CompletionBuffer buffer = poller.buffer;
        Completion view = completion;
        int end = buffer.end;
        int at = buffer.next;
        int handled = 0;
        do {
            view.current = at;
            at += buffer.stride;
            buffer.next = at;
            handler.onCompletion(view);
        } while (++handled != limit && at != end);
        view.current = Completion.OUTSIDE;
        return handled;
    }

    /** A request is reported as flushed only once the device can no longer touch its memory. */
    private void endAfterFailure() {
        for (RequestQueue user : lifetime.dependants(Lifetime.Rank.ORDINARY, RequestQueue.class)) {
            try {
                user.halt();
            } catch (RuntimeException failure) {
                Background.report("Closing " + user, failure);
            }
        }
        poller.end();
    }

    /** What a poll returns or throws, given what {@link #tryPoll} did. */
    int handled(int result) {
        if (result == Poller.ENDED) {
            leaveChannelIfSpent();
            throw ending();
        }
        return Math.max(0, result);
    }

    /** Why the poller has ended. */
    RuntimeException ending() {
        Supplier<RuntimeException> failure = poller.failure();
        return failure != null && isOpen() ? failure.get() : new ResourceClosedException(this);
    }

    /** Makes one {@link #await} return: one that is waiting, or else the next that would. */
    public void wake() {
        signal.wake();
    }

    /** Changes the capacity, to no less than its queues have reserved: {@code ibv_resize_cq}. */
    public void resize(int newCapacity) {
        CompletionQueueBuilder.checkCapacity(context, newCapacity);
        lifetime.run(() -> poller.resize(newCapacity, context));
    }

    /**
     * Has the device hold back the event that wakes a waiter until {@code count} completions have come, or the first
     * has waited for {@code period}: {@code ibv_modify_cq}. That trades latency for fewer interrupts; {@link #poll}
     * sees each completion at once, as before. A count of 1 with a period of zero turns it off.
     *
     * @param period rounded up to microseconds, and at most {@link DeviceAttributes#maxModerationPeriod}
     */
    public void moderate(int count, Duration period) {
        DeviceAttributes device = context.attributes();
        lifetime.run(
                () -> Moderation.of(count, period, device.maxModerationCount(), device.maxModerationPeriod(), context)
                        .applyTo(context.handle, handle, this));
    }

    static int checkLimit(int limit) {
        return limit > 0 ? limit : Ranges.check("A limit", limit, 1, Integer.MAX_VALUE);
    }

    @Override
    void deliver(AsyncEvent event) {
        Supplier<RuntimeException> reason = () -> new VerbsException(
                "ibv_poll_cq",
                Errno.EIO.value(),
                event.kind() == AsyncEvent.Kind.DEVICE_FATAL
                        ? context + " has failed or been removed. Close its context and open it again."
                        : this + " has failed, and its queues with it. Close it.");
        // rxe sends an event for each completion that it loses.
        if (!failed || event.kind() == AsyncEvent.Kind.DEVICE_FATAL) {
            poller.fail(reason);
            // Stopping its queues takes slow commands, which neither this thread nor a poll may wait for.
            Background.submit(Background.commands(), this::endAfterFailure);
            failed = true;
        }
        super.deliver(event);
    }

    @Override
    public String toString() {
        return "a completion queue of " + capacity() + " on " + context;
    }
}
