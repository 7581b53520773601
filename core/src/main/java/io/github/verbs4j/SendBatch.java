package io.github.verbs4j;

/**
 * Requests for a send queue that are posted together. Each kind of queue pair has a batch with the requests that it
 * takes.
 *
 * @param <B> the kind of batch, for chaining
 */
public abstract class SendBatch<B extends SendBatch<B>> extends Batch<B> {
    private final SendList sends;

    SendBatch(QueuePair pair, int capacity) {
        this(pair.sends, new SendList(pair.domain, pair.sends.limits, pair.sends.admitBatch(capacity), false));
    }

    private SendBatch(NativeQueue queue, SendList sends) {
        super(queue, sends);
        this.sends = sends;
    }

    final SendList sends() {
        requireOwner();
        return sends;
    }
}
