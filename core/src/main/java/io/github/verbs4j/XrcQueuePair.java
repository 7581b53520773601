package io.github.verbs4j;

import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Ranges;
import java.util.concurrent.ThreadLocalRandom;

/**
 * One end of an extended reliable connection, which carries requests one way: from an {@link XrcSendQueuePair}, through
 * an {@link XrcReceiveQueuePair}, to any shared receive queue of the latter's {@link XrcDomain}. So one connection to a
 * host reaches all its processes. Neither end has a receive queue, and the methods for one throw.
 */
public abstract class XrcQueuePair extends QueuePair {
    private final int sequenceNumber = ThreadLocalRandom.current().nextInt() & Ranges.MAX_24_BITS;

    XrcQueuePair(Lifetime lifetime, QueuePairBuilder.Setup setup) {
        super(lifetime, setup);
    }

    /** What the other end needs to connect to this one. */
    public final QueuePairAddress localAddress() {
        return address(sequenceNumber);
    }

    /** Connects with the {@linkplain ConnectOptions#defaults default options}. */
    public final void connect(QueuePairAddress peer) {
        connect(peer, ConnectOptions.defaults());
    }

    /** As {@link ConnectedQueuePair#connect(QueuePairAddress, ConnectOptions)}, to an end of the other kind. */
    public final void connect(QueuePairAddress peer, ConnectOptions options) {
        options.connect(this, localAddress(), peer);
    }
}
