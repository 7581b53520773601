package io.github.verbs4j;

import io.github.verbs4j.internal.ownership.Lifetime;

/**
 * The end of an XRC connection that serves requests: {@code IBV_QPT_XRC_RECV}. It has no queues. What it delivers
 * completes on the shared receive queue that the sender named.
 */
public final class XrcReceiveQueuePair extends XrcQueuePair {
    XrcReceiveQueuePair(Lifetime lifetime, QueuePairBuilder.Setup setup) {
        super(lifetime, setup);
    }
}
