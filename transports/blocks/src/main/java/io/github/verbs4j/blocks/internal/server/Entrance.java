package io.github.verbs4j.blocks.internal.server;

import io.github.verbs4j.Context;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.error.ResourceClosedException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Where clients ask a server for connections. */
public interface Entrance extends AutoCloseable {
    /** One client's request. Closing one that has not been answered refuses it. */
    interface Request extends AutoCloseable {
        InetSocketAddress remoteAddress();

        byte[] hello();

        boolean cameThrough(Context device);

        /** Makes the queue pair that is to serve this client. Closing that ends the connection. */
        QueuePair createQueuePair(ProtectionDomain domain);

        /** The result completes when the connection has ended, or could not be made. */
        CompletableFuture<?> accept(Session session, byte[] welcome);

        void reject(byte[] refusal);

        @Override
        void close();
    }

    InetSocketAddress localAddress();

    /**
     * Waits for the next request.
     *
     * @throws ResourceClosedException once it is closed
     */
    Optional<Request> await(Duration timeout) throws InterruptedException;

    @Override
    void close();
}
