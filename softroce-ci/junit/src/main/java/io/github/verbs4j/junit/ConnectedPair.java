package io.github.verbs4j.junit;

import io.github.verbs4j.ConnectOptions;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import java.time.Duration;

/**
 * Two RC queue pairs of one domain that are connected to each other, each with completion queues of its own. A test
 * that is marked {@link WithRdma} gets one for each parameter of this type, and need not close them.
 *
 * <p>They are connected by address, which iWARP cannot do.
 */
public final class ConnectedPair {
    /** Under emulation or a debugger, a peer can be silent for longer than the default allows. */
    private static final ConnectOptions PATIENT = ConnectOptions.defaults().withAckTimeout(Duration.ofMillis(500));

    private final RcQueuePair near;
    private final RcQueuePair far;

    ConnectedPair(ProtectionDomain domain) {
        near = domain.rcQueuePair().create();
        far = domain.rcQueuePair().create();
        near.connect(far.localAddress(), PATIENT);
        far.connect(near.localAddress(), PATIENT);
    }

    /** One end. */
    public RcQueuePair near() {
        return near;
    }

    /** The other end. */
    public RcQueuePair far() {
        return far;
    }

    /** The domain of both ends, in which to allocate their memory. */
    public ProtectionDomain domain() {
        return near.domain();
    }

    @Override
    public String toString() {
        return near + " connected to " + far;
    }
}
