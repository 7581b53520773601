package io.github.verbs4j;

import io.github.verbs4j.internal.ownership.Lifetime;

/** An unreliable connection: messages arrive in order or not at all, and the sender is not told which. */
public final class UcQueuePair extends ConnectedQueuePair {
    UcQueuePair(Lifetime lifetime, QueuePairBuilder.Setup setup) {
        super(lifetime, setup);
    }

    /** Makes a reusable batch of up to {@code capacity} requests, which is at most the send depth. */
    public UcBatch newBatch(int capacity) {
        return new UcBatch(this, capacity);
    }
}
