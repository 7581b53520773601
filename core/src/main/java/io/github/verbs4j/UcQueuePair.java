package io.github.verbs4j;

/** An unreliable connection: messages arrive in order or not at all, and the sender is not told which. */
public final class UcQueuePair extends ConnectedQueuePair {
    UcQueuePair(QueuePairSetup setup, long handle) {
        super(setup, handle);
    }

    /** Makes a reusable batch of up to {@code capacity} requests, which is at most the send depth. */
    public UcBatch newBatch(int capacity) {
        return new UcBatch(this, capacity);
    }
}
