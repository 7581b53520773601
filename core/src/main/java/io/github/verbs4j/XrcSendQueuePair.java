package io.github.verbs4j;

import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Ranges;

/** The end of an XRC connection that makes requests: {@code IBV_QPT_XRC_SEND}. */
public final class XrcSendQueuePair extends XrcQueuePair {
    XrcSendQueuePair(Lifetime lifetime, QueuePairBuilder.Setup setup) {
        super(lifetime, setup);
    }

    /**
     * Makes a reusable batch of up to {@code capacity} requests, all for one shared receive queue of the peer's host.
     * Sends take that queue's receives. Writes, reads and atomics reach the regions of its protection domain.
     *
     * @param sharedQueue that queue's {@link SharedReceiveQueue#xrcNumber}
     */
    public RcBatch newBatch(int capacity, int sharedQueue) {
        Ranges.check("The number of a shared receive queue", sharedQueue, 0, Ranges.MAX_24_BITS);
        return new RcBatch(this, capacity, sharedQueue);
    }
}
