package io.github.verbs4j;

import io.github.verbs4j.error.QueueFullException;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.Lifetime;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Something that takes receives: a queue pair, a work queue or a shared receive queue.
 *
 * <p>A request's id is any number, and comes back in its {@link Completion}. Bounds, domain and access are checked
 * before posting, and a post that does not fit throws {@link QueueFullException}. Every receive and every signalled
 * request ends exactly once, as done, failed or flushed, even if its queue is reset or closed first.
 */
public abstract class RequestQueue extends DomainResource {
    private volatile @Nullable Object attachment;

    RequestQueue(ProtectionDomain domain, long handle) {
        super(domain, handle, Lifetime.Rank.ORDINARY);
    }

    abstract NativeQueue receives();

    /** The receive queue, and the send queue if there is one. */
    List<NativeQueue> queues() {
        return List.of(receives());
    }

    /**
     * Posts a buffer for one incoming message: {@code ibv_post_recv}, {@code ibv_post_wq_recv} or
     * {@code ibv_post_srq_recv}.
     */
    public final void receive(long id, MemoryRegion buffer, long offset, int length) {
        NativeQueue queue = receives();
        RequestList request = queue.claim();
        try {
            request.addReceive(id, buffer, offset, length);
            queue.submit(request);
        } finally {
            queue.exit();
        }
    }

    /** Makes a reusable batch of up to {@code capacity} receives, which is at most the queue's depth. */
    public final ReceiveBatch newReceiveBatch(int capacity) {
        return new ReceiveBatch(receives(), domain, capacity);
    }

    /** How many more receives fit now. Polling makes room. */
    public final int receiveSpace() {
        return receives().space();
    }

    /** A snapshot of the receive queue. */
    public final QueueCounters receiveCounters() {
        return receives().counters();
    }

    /** Where receives complete. */
    public final CompletionQueue receiveCompletions() {
        return receives().completions;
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
    void prepareToPost(NativeQueue queue) {}

    /** Takes the new queue to the state that callers get it in. */
    void afterCreation() {}

    /** Makes the new queue known, while its parents are still pinned. */
    final void join() {
        for (NativeQueue queue : queues()) {
            queue.join();
        }
        context().events.register(this);
    }

    /**
     * Ends every outstanding request around {@code discard}, a verb after which the device has forgotten them. Posts
     * must be refused already.
     *
     * <p>libmlx5 purges a queue's completions as it is reset or destroyed, so first {@code stop} halts the device and
     * what it has finished is collected. rxe leaves them, so {@link NativeQueue#flush} collects again.
     */
    final void discardRequests(Runnable stop, Runnable discard) {
        if (hasOutstandingRequests()) {
            stop.run();
            for (NativeQueue queue : queues()) {
                queue.completions.poller.collect();
            }
        }
        discard.run();
        for (NativeQueue queue : queues()) {
            queue.flush();
        }
    }

    boolean hasOutstandingRequests() {
        for (NativeQueue queue : queues()) {
            if (queue.ledger.outstanding() > 0) {
                return true;
            }
        }
        return false;
    }

    /**
     * Halts the device's work on the queue, as far as it can be. A failure does not matter, since the queue is to go.
     */
    abstract void stop();

    abstract void destroyNative();

    @Override
    final void destroy() {
        for (NativeQueue queue : queues()) {
            queue.refuseForGood(() -> new ResourceClosedException(this));
        }
        try {
            discardRequests(this::stop, () -> {
                context().events.unregister(this);
                destroyNative();
            });
        } finally {
            for (NativeQueue queue : queues()) {
                queue.leave();
            }
        }
    }
}
