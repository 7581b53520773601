package io.github.verbs4j.junit;

import io.github.verbs4j.ConnectOptions;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.ConnectionRequest;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.cm.Route;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;

/**
 * Two RC queue pairs of one domain that are connected to each other, each with completion queues of its own. A test
 * that is marked {@link WithRdma} gets one for each parameter of this type, and need not close them.
 *
 * <p>They are connected by address, or on iWARP through the connection manager. There {@link #near} must send first,
 * and a message that finds no receive ends the connection.
 */
public final class ConnectedPair {
    /** Under emulation or a debugger, a peer can be silent for longer than the default allows. */
    private static final ConnectOptions PATIENT = ConnectOptions.defaults().withAckTimeout(Duration.ofMillis(500));

    private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(30);

    private final RcQueuePair near;
    private final RcQueuePair far;

    ConnectedPair(Lease lease) throws InterruptedException, ExecutionException {
        near = lease.queuePair();
        far = lease.queuePair();
        if (near.transport() == Transport.IWARP) {
            connectThroughManager(lease);
        } else {
            near.connect(far.localAddress(), PATIENT);
            far.connect(near.localAddress(), PATIENT);
        }
    }

    private void connectThroughManager(Lease lease) throws InterruptedException, ExecutionException {
        ConnectionManager manager = lease.takeBack(ConnectionManager.open(domain()));
        try (Listener listener = manager.listen(lease.anyPort());
                Route route = manager.resolve(listener.localAddress())) {
            Future<Connection> connecting = route.connectAsync(near);
            ConnectionRequest request =
                    listener.requests().await(REQUEST_TIMEOUT).orElse(null);
            // If none came, the future tells why.
            if (request != null) {
                request.accept(far);
            }
            connecting.get();
        }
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
