package io.github.verbs4j.stream.internal;

import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.ConnectionRequest;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Undo;
import java.io.IOException;
import java.net.InetSocketAddress;

/**
 * Holds a port from a client's {@code bind} until it connects. It is a listener that refuses every peer, since only a
 * listener takes a port on every device, for both IP versions, and on iWARP from TCP.
 */
public final class PortReservation implements AutoCloseable {
    private final Lease lease;
    private final Listener listener;

    private PortReservation(Lease lease, Listener listener) {
        this.lease = lease;
        this.listener = listener;
    }

    /** Port 0 takes a free one. */
    public static PortReservation take(InetSocketAddress local) throws IOException {
        SocketErrors.requireResolved(local);
        try (Undo undo = new Undo()) {
            Lease lease = undo.acquire(Lease::take, Lease::close);
            Listener listener = undo.acquire(() -> lease.manager.listen(local, CmOptions.defaults()), Listener::close);
            listener.requests().listen(ConnectionRequest::close, Background.commands());
            return undo.keep(new PortReservation(lease, listener));
        } catch (VerbsException failure) {
            throw SocketErrors.ofListening(failure);
        }
    }

    public InetSocketAddress localAddress() {
        return listener.localAddress();
    }

    @Override
    public void close() {
        try (Lease _ = lease) {
            listener.close();
        }
    }
}
