package io.github.verbs4j;

import io.github.verbs4j.internal.queue.SendList;
import io.github.verbs4j.internal.queue.SendQueue;

/**
 * Requests for a send queue that are posted together. Each kind of queue pair has a batch with the requests that it
 * takes.
 *
 * @param <B> the kind of batch, for chaining
 */
public abstract class SendBatch<B extends SendBatch<B>> extends Batch<B> {
    private final SendList sends;

    SendBatch(QueuePair pair, int capacity) {
        this(pair.sends(), new SendList(pair.sends(), pair.sends().admitBatch(capacity)));
    }

    /** {@code sharedQueue} is where the requests go on XRC, and means nothing elsewhere. */
    SendBatch(QueuePair pair, int capacity, int sharedQueue) {
        this(pair, capacity);
        sends.sharedQueue = sharedQueue;
    }

    private SendBatch(SendQueue queue, SendList sends) {
        super(queue, sends);
        this.sends = sends;
    }

    final SendList sends() {
        requireOwner();
        return sends;
    }
}
