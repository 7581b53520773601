package io.github.verbs4j;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.error.QueueFullException;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.queue.Poller;
import io.github.verbs4j.internal.queue.ReceiveQueue;
import io.github.verbs4j.internal.queue.SendQueue;
import io.github.verbs4j.internal.queue.SrdSendQueue;
import io.github.verbs4j.internal.queue.SubmissionQueue;
import io.github.verbs4j.internal.support.Ranges;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Something that takes receives: a queue pair, a work queue or a shared receive queue.
 *
 * <p>A request's id is any number, and comes back in its {@link Completion}. Bounds, domain and access are checked
 * before posting, and a post that does not fit throws {@link QueueFullException}. Every receive and every signalled
 * request ends exactly once, as done, failed or flushed, even if its queue is reset or closed first.
 */
public abstract class RequestQueue extends DomainResource {
    /** A send or a receive queue of the provider, and where it completes. */
    record Side(NativeQueue target, CompletionQueue completions) {}

    // Either side may be absent, as a work queue's sending side is.
    private final @Nullable Side sending;
    private final @Nullable Side receiving;
    private final @Nullable SubmissionQueue sends;
    private final @Nullable ReceiveQueue receives;

    /** The sending side again, unless it is SRD's. It spares each post a cast. */
    private final @Nullable SendQueue orderedSends;

    /** The queues of the sides that it has. */
    private final SubmissionQueue[] queues;

    /** For a worker: what takes its completions, other than those of the {@link #preparedReceives}. */
    volatile CompletionHandler handler = this::throwIfFailed;

    volatile @Nullable PreparedReceives preparedReceives;

    private volatile @Nullable Object attachment;

    /** A reset that an {@link Error} has cut short. Under the lock for changes of state. */
    private @Nullable Runnable unfinishedReset;

    RequestQueue(
            Lifetime lifetime, ProtectionDomain domain, long handle, @Nullable Side sending, @Nullable Side receiving) {
        super(lifetime, domain, handle);
        this.sending = sending;
        this.receiving = receiving;
        sends = sending == null ? null : newSendSide(sending);
        orderedSends = sends instanceof SendQueue ordered ? ordered : null;
        receives = receiving == null
                ? null
                : new ReceiveQueue(
                        this, domain, receiving.target(), receiving.completions().poller, this::prepareToPost);
        queues = Stream.of(sends, receives).filter(Objects::nonNull).toArray(SubmissionQueue[]::new);
    }

    private SubmissionQueue newSendSide(Side side) {
        Poller poller = side.completions().poller;
        return side.target().kind() == NativeQueue.Kind.SRD_SENDS
                ? new SrdSendQueue(
                        this,
                        domain,
                        side.target(),
                        poller,
                        this::prepareToPost,
                        context().provider.srd())
                : new SendQueue(this, domain, side.target(), poller, this::prepareToPost);
    }

    final SubmissionQueue sendSide() {
        return present(sends, "send");
    }

    final SendQueue sends() {
        return present(orderedSends, "send");
    }

    final ReceiveQueue receives() {
        return present(receives, "receive");
    }

    /** Sets why receives are refused, or with null lets them through. It does nothing if there is no such side. */
    final void refuseReceives(@Nullable Supplier<RuntimeException> reason) {
        if (receives != null) {
            receives.refuse(reason);
        }
    }

    /** The same for sends. */
    final void refuseSends(@Nullable Supplier<RuntimeException> reason) {
        if (sends != null) {
            sends.refuse(reason);
        }
    }

    /** Its queue pair has just reached RTR or RTS. */
    final void readyToReceive() {
        if (receives != null) {
            receives.readyToReceive();
        }
    }

    final long failures() {
        return (sends == null ? 0 : sends.failures()) + (receives == null ? 0 : receives.failures());
    }

    final Stream<ContextSnapshot.Queue> snapshots() {
        return Stream.of(queues)
                .filter(queue -> queue.limits.depth() > 0)
                .map(queue -> new ContextSnapshot.Queue(this, queue.equals(sends), new QueueCounters(queue)));
    }

    final CompletionQueue completionsOfSends() {
        return present(sending, "send").completions();
    }

    private <T> T present(@Nullable T side, String kind) {
        if (side == null) {
            throw new IllegalStateException(this + " has no " + kind + " queue");
        }
        return side;
    }

    /**
     * Posts a buffer for one incoming message: {@code ibv_post_recv}, {@code ibv_post_wq_recv} or
     * {@code ibv_post_srq_recv}.
     */
    public final void receive(long id, MemoryRegion buffer, long offset, int length) {
        receives().postReceive(id, buffer.registration, offset, length);
    }

    /** Makes a reusable batch of up to {@code capacity} receives, which is at most the queue's depth. */
    public final ReceiveBatch newReceiveBatch(int capacity) {
        return new ReceiveBatch(receives(), capacity);
    }

    /**
     * On a {@link Worker}: cuts a region into buffers of {@code size} bytes, as many as it has room for up to the
     * queue's depth, and keeps the queue supplied with them. That takes the place of all other receives.
     *
     * @param handler takes each of their completions
     * @throws IllegalStateException if its receives complete on no worker, or some have been posted already
     */
    public final PreparedReceives receiveInto(MemoryRegion region, int size, CompletionHandler handler) {
        Ranges.check("The size of a buffer in " + region, size, 1, (int) Math.min(region.size(), Integer.MAX_VALUE));
        int count = Math.clamp(
                region.size() / size, 0, Math.max(1, receives().limits.depth()));
        return receiveInto(region, count, List.of(new PreparedReceives.Piece(0, size, size)), handler);
    }

    /**
     * The same, for {@code count} buffers, up to 2^22, that are each made of these pieces of the region. Those beyond
     * the queue's depth are spares, which are posted in place of any that are {@linkplain PreparedReceives#keep kept}.
     */
    public final PreparedReceives receiveInto(
            MemoryRegion region, int count, List<PreparedReceives.Piece> pieces, CompletionHandler handler) {
        if (!equals(receiver())) {
            throw new IllegalStateException("Receives for " + this + " are posted to its SharedReceiveQueue");
        }
        requireWorker(receiveCompletions().isWorkers(), "receiveInto");
        PreparedReceives buffers =
                new PreparedReceives(receives(), receiveCompletions().completion, region, count, pieces, handler);
        receives().handTo(buffers.recycler, () -> preparedReceives = buffers);
        return buffers;
    }

    /**
     * On a {@link Worker}: sets what takes its completions, other than those of {@link #receiveInto}. Those of a shared
     * receive go to the shared queue's handler. Until one is set, a failure is thrown from the worker's poll, as a
     * {@link RequestFailedException}, and a success is passed over.
     *
     * @throws IllegalStateException if it completes on no worker
     */
    public final void onCompletion(CompletionHandler completionHandler) {
        requireWorker(
                Stream.of(sending, receiving)
                        .anyMatch(side -> side != null && side.completions().isWorkers()),
                "onCompletion");
        handler = requireNonNull(completionHandler, "handler");
    }

    private void requireWorker(boolean present, String method) {
        if (!present) {
            throw new IllegalStateException(method + " needs a worker, and " + this + " was built with none");
        }
    }

    /** What closing has flushed is no news to the one who closed it. */
    private void throwIfFailed(Completion completion) {
        if (isOpen() || completion.status() != CompletionStatus.FLUSHED) {
            Completion _ = completion.requireSuccess();
        }
    }

    /** The queue that its receives are posted to. */
    RequestQueue receiver() {
        return this;
    }

    /** How many more receives fit now. Polling makes room. */
    public final int receiveSpace() {
        return receives().space();
    }

    /** A snapshot of the receive queue. */
    public final QueueCounters receiveCounters() {
        return new QueueCounters(receives());
    }

    /** Where receives complete. */
    public final CompletionQueue receiveCompletions() {
        return present(receiving, "receive").completions();
    }

    /** Keeps an object of the caller's with the queue, for {@link Completion#attachment}. */
    public final void attach(@Nullable Object value) {
        attachment = value;
    }

    /** What {@link #attach} was last given. */
    public final @Nullable Object attachment() {
        return attachment;
    }

    /** Gives a queue that refuses posts the chance to get ready for them. No guard is held. */
    void prepareToPost(SubmissionQueue queue) {}

    /** Takes the new queue to the state that callers get it in. */
    void afterCreation() {}

    /**
     * While it is being created: joins its completion queues. From here on, closing refuses posts, collects what the
     * device has finished, destroys the C object, and ends the other requests as flushed.
     */
    final void join() {
        for (SubmissionQueue queue : queues) {
            lifetime.onCloseLast(queue::leave);
        }
        context().events.register(this, lifetime, handle);
        lifetime.onClose(this::beforeDestroying);
        lifetime.onClose(() -> {
            for (SubmissionQueue queue : queues) {
                queue.close();
            }
            stopAndCollect();
        });
        for (SubmissionQueue queue : queues) {
            queue.attach();
        }
        afterCreation();
    }

    /** Releases what would make the device refuse to destroy it. */
    void beforeDestroying() {}

    /**
     * Refuses posts, and ends every outstanding request around {@code reset}, a verb after which the device has
     * forgotten them.
     */
    final void discardRequests(Supplier<RuntimeException> refusal, Runnable reset) {
        unfinishedReset = () -> {
            for (SubmissionQueue queue : queues) {
                queue.refuse(refusal);
            }
            stopAndCollect();
            reset.run();
            for (SubmissionQueue queue : queues) {
                queue.flush();
            }
        };
        finishReset();
    }

    /** Before any change of state: the device must not start again while the ledgers still hold its former requests. */
    final void finishReset() {
        try {
            if (unfinishedReset != null) {
                unfinishedReset.run();
            }
        } catch (RuntimeException refused) {
            unfinishedReset = null;
            throw refused;
        }
        unfinishedReset = null;
    }

    /**
     * libmlx5 purges a queue's completions as it is reset or destroyed, so what the device has finished is collected
     * first. rxe leaves them, so flushing collects again.
     */
    private void stopAndCollect() {
        boolean outstanding = hasOutstandingRequests();
        if (outstanding) {
            stop();
        }
        for (SubmissionQueue queue : queues) {
            queue.collect(outstanding);
        }
    }

    boolean hasOutstandingRequests() {
        for (SubmissionQueue queue : queues) {
            if (queue.outstanding() > 0) {
                return true;
            }
        }
        return false;
    }

    /** Returns once the device has stopped working on the queue, which may be closing. */
    final void halt() {
        try {
            lifetime.run(this::stop);
        } catch (ResourceClosedException closing) {
            close();
        }
    }

    /**
     * Stops the device's work on the queue, as far as it can be. A failure is not reported: it means that the device
     * has gone, or had stopped already.
     */
    abstract void stop();
}
