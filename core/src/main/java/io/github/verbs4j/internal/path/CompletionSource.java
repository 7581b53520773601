package io.github.verbs4j.internal.path;

import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.support.Errno;

/**
 * The polling half of a data path: takes completions from one completion queue of the device. The path belongs to the
 * completion queue, so it also makes the writers of the queues that complete there. One thread at a time calls it.
 */
public abstract class CompletionSource {
    /** The most completions in one poll. */
    public static final int MAX_POLL = 64;

    /**
     * Appends up to {@code limit} completions, which may be 0, and for which there is room. If an {@link Error} cuts it
     * short, the next call loses none and repeats none.
     *
     * @return 0, or what the provider failed with
     */
    public abstract int poll(Completions into, int limit);

    /** The exception for what {@link #poll} has failed with. */
    public final RuntimeException failure(int result, Object queue) {
        return Errors.failure(
                -Errno.EIO.value(), "ibv_poll_cq", queue, "the provider returned " + result + ". Close the queue.");
    }

    /**
     * Asks for an event at the next completion, as {@code ibv_req_notify_cq} does.
     *
     * @param events how many events the queue has had
     * @return 0 or an errno
     */
    public abstract int arm(boolean solicitedOnly, int events);

    /** Tells it how to wake the waiters, in case the device raises no event when it is armed. */
    public void onEvent(Runnable wakeWaiters) {}

    /** As {@code ibv_resize_cq}. Returns 0 or a negated errno. */
    public abstract int resize(int capacity);

    /** Whether it may hold completions of a destroyed queue that it would take for those of this new one. */
    public boolean hasStaleEntriesFor(NativeQueue queue) {
        return false;
    }

    /** A writer for a queue that completes here. It holds nothing until {@link RequestWriter#admit} is called. */
    public abstract RequestWriter writerFor(NativeQueue queue);
}
