package io.github.verbs4j;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.CompletionSource;
import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.queue.CompletionBuffer;
import io.github.verbs4j.internal.queue.Poller;
import io.github.verbs4j.internal.queue.Recycler;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Signal;
import io.github.verbs4j.internal.support.Spin;
import io.github.verbs4j.internal.waiting.EventSource;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One thread's event loop on a device: a completion queue, the descriptor for its events, and the queues that complete
 * there. Get it from {@link Context#createWorker}, and give it to their builders.
 *
 * <p>A poll gives each completion to its queue's {@linkplain RequestQueue#onCompletion handler}, or to that of its
 * {@linkplain RequestQueue#receiveInto buffers}. Its completion queue grows as queues join. Closing it closes them.
 *
 * <p>Any thread may use it and its queues, or close them. But it is made for one: a thread that keeps using them soon
 * needs no atomic instruction to poll or to {@linkplain PreparedRequests add a request}, and another that then cuts in
 * pays a system call.
 *
 * <p>There are three ways to sleep. {@link #await} and {@link #awaitUntil} wait for this worker. A
 * {@link WorkerSelector} waits for many. And a loop of your own can {@link #arm} it, and watch its {@link #descriptor}.
 */
public final class Worker extends Resource {
    final EventSource events;

    private final CompletionQueue queue;
    private final Poller poller;
    private final Completion view;
    private final Spin spin = new Spin();

    /** Buffers that handlers have finished with, and that an Error has kept from the device. */
    private @Nullable Recycler unrecycled;

    /** Whether {@link #signal} or {@link #wake} has been called since the last {@link #arm}. */
    private volatile boolean signalled;

    Worker(Lifetime lifetime, EventSource events, CompletionQueue queue) {
        super(lifetime, 0);
        this.events = events;
        this.queue = queue;
        poller = queue.poller;
        view = queue.completion;
    }

    @Override
    public Context context() {
        return queue.context();
    }

    /** Its completion queue, to ask for the data path or to moderate events. Only the worker can poll it. */
    public CompletionQueue completionQueue() {
        return queue;
    }

    /** {@linkplain #poll(int) Polls} for up to 64 completions. */
    public int poll() {
        return poll(CompletionSource.MAX_POLL);
    }

    /**
     * Gives their handlers the completions that are there, up to {@code limit} and at most 64. It neither sleeps nor
     * allocates. If a handler throws, the completions after that one wait for the next poll.
     *
     * @return how many it gave; 0 also if another poll of this worker is in progress
     * @throws ResourceClosedException if the worker is closed, and has no completion left
     * @throws VerbsException if it or its device has failed, and it has no completion left
     */
    public int poll(int limit) {
        return queue.handled(tryPoll(CompletionQueue.checkLimit(limit)));
    }

    /** Returns how many completions it gave, or what the poller said in place of any. */
    int tryPoll(int limit) {
        int result = poller.begin(limit, false);
        if (result == Poller.BUSY) {
            return result;
        }
        try {
            if (unrecycled != null) {
                recycleAgain(unrecycled);
            }
            if (result == Poller.READY) {
                result = handOut(limit);
            }
            poller.finish();
        } catch (Throwable thrown) {
            // Plain stores, which cannot overflow the stack.
            view.current = Completion.OUTSIDE;
            poller.handling = false;
            throw thrown;
        }
        return result;
    }

    private int handOut(int limit) {
        CompletionBuffer buffer = poller.buffer;
        int handled = 0;
        do {
            int at = buffer.next;
            long id = buffer.words[at + Completions.ID];
            RequestQueue owner = (RequestQueue) poller.table.usualOwnerOf(id);
            RequestQueue addressee = RequestId.opcode(id) == Opcode.RECEIVE ? owner.receiver() : owner;
            PreparedReceives buffers = RequestId.opcode(id) == Opcode.RECEIVE ? addressee.preparedReceives : null;
            if (buffers == null) {
                view.current = at;
                buffer.next = at + buffer.stride;
                addressee.handler.onCompletion(view);
                handled++;
            } else {
                handled += handOut(buffers, limit - handled);
            }
        } while (handled != limit && buffer.next != buffer.end);
        view.current = Completion.OUTSIDE;
        return handled;
    }

    private int handOut(PreparedReceives buffers, int most) {
        try {
            try {
                return buffers.handOut(poller.buffer, view, most);
            } finally {
                buffers.recycler.recycle();
            }
        } catch (Error cutShort) {
            unrecycled = buffers.recycler;
            throw cutShort;
        }
    }

    /** If the provider refuses them, they stay in the recycler, which tries again with the next ones. */
    private void recycleAgain(Recycler buffers) {
        unrecycled = null;
        try {
            buffers.recycle();
        } catch (Error cutShort) {
            unrecycled = buffers;
            throw cutShort;
        }
    }

    /**
     * Takes the completions that are there from the device, and leaves them for the next polls. That brings its queues'
     * {@linkplain QueueCounters counters} up to date, even while a handler is holding up a poll.
     */
    public void collect() {
        poller.collect();
    }

    /**
     * As {@link #poll()}, but waits for a completion. It waits as {@link #awaitUntil} does.
     *
     * @return how many it gave; 0 after the timeout, after a {@link #wake}, or when unsignalled requests have made room
     *     in their queue
     */
    public int await(Duration timeout) throws InterruptedException {
        return queue.handled(waitFor(null, Deadline.ofWait(timeout)));
    }

    /**
     * Waits until {@code condition} holds. The condition must {@linkplain #poll poll} this worker, under any lock of
     * yours that the handlers need. It is tested again after each event and each {@link #signal}. Any number of threads
     * can wait at once, and none misses a completion that another has handled.
     *
     * <p>It first polls for 20 µs, as long as that has lately spared it sleeps. A platform thread then sleeps on the
     * worker's descriptor, for a time that is rounded up to a millisecond, and a virtual thread frees its carrier.
     *
     * @return false after the timeout or a {@link #wake}
     * @throws ResourceClosedException if the worker is closed, has no completion left, and the condition does not hold
     * @throws VerbsException likewise, if it or its device has failed
     */
    public boolean awaitUntil(BooleanSupplier condition, Duration timeout) throws InterruptedException {
        return awaitUntil(condition, TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
    }

    /** The same, for a caller that works out each timeout and must make no garbage. */
    public boolean awaitUntil(BooleanSupplier condition, long timeout, TimeUnit unit) throws InterruptedException {
        requireNonNull(condition, "condition");
        return queue.handled(waitFor(condition, Deadline.ofWait(unit.toNanos(timeout)))) > 0;
    }

    /** With no condition it polls. Returns as {@link #tryPoll} does. */
    private int waitFor(@Nullable BooleanSupplier condition, long deadline) throws InterruptedException {
        int result = test(condition);
        if (isNothing(result)) {
            result = spin(condition, deadline);
        }
        for (long retry = Signal.NO_RETRY; isNothing(result); ) {
            long ticket = events.waiters.ticket();
            int found = armAndPeek();
            result = test(condition);
            if (!isNothing(result)) {
                break;
            }
            if (found == Poller.ENDED || (found == Poller.ONLY_ROOM && condition == null)) {
                return found;
            }
            // Another thread's poll may leave completions behind, and gives no signal as it ends.
            retry = found == Poller.BUSY ? Signal.retryAfter(retry) : Signal.NO_RETRY;
            boolean goesOn = found == Poller.EMPTY
                    ? events.waiters.await(ticket, deadline)
                    : events.waiters.pause(ticket, deadline, found == Poller.BUSY ? retry : 0);
            if (!goesOn) {
                return Poller.EMPTY;
            }
            result = test(condition);
        }
        return result;
    }

    private int spin(@Nullable BooleanSupplier condition, long deadline) {
        long start = System.nanoTime();
        long nanos = deadline - start > 0 ? Math.min(spin.nextNanos(), deadline - start) : 0;
        int result = Poller.EMPTY;
        if (nanos > 0) {
            while (isNothing(result) && System.nanoTime() - start < nanos) {
                Thread.onSpinWait();
                result = test(condition);
            }
            spin.ended(!isNothing(result));
        }
        return result;
    }

    private int test(@Nullable BooleanSupplier condition) {
        if (condition == null) {
            return tryPoll(CompletionSource.MAX_POLL);
        }
        return condition.getAsBoolean() ? 1 : Poller.EMPTY;
    }

    private static boolean isNothing(int result) {
        return result == Poller.EMPTY || result == Poller.BUSY;
    }

    /** Asks for an event, and tells what a poll would find, as {@link Poller#peek} does. */
    int armAndPeek() {
        events.channel.recover();
        int found = poller.peek();
        return found == Poller.EMPTY && unrecycled != null ? Poller.READY : found;
    }

    /**
     * For a loop of your own: call it before each sleep on the {@link #descriptor}. It takes the events that have come,
     * and asks for the next. It runs no handler.
     *
     * @return whether the loop may sleep. If not, poll first: there are completions, there has been a {@link #signal},
     *     or the worker has ended.
     */
    public boolean arm() {
        events.loop.rearm();
        if (signalled) {
            signalled = false;
            return false;
        }
        return armAndPeek() == Poller.EMPTY;
    }

    /**
     * A descriptor that becomes readable when there is work, after {@link #arm} has returned true. Watch it,
     * level-triggered, but do not read or close it. It closes with the worker.
     */
    public int descriptor() {
        return lifetime.call(events.loop::descriptor);
    }

    /**
     * Tells whoever sleeps on this worker that something has changed which no completion will show. Each
     * {@link #awaitUntil} tests its condition again, each selector gives it a turn, and its descriptor becomes
     * readable.
     */
    public void signal() {
        signalled = true;
        events.announce();
    }

    /** Makes one {@link #await} or {@link #awaitUntil} return: one that is waiting, or else the next that would. */
    public void wake() {
        signalled = true;
        events.waiters.wake();
        events.loop.raise();
    }

    @Override
    public String toString() {
        return "a worker on " + context();
    }
}
