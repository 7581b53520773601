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
        SendList list = new SendList(pair.domain, pair.sends.limits, pair.sends.admitBatch(capacity), false);
        super(pair.sends, list);
        sends = list;
    }

    final SendList sends() {
        requireOwner();
        return sends;
    }
}
