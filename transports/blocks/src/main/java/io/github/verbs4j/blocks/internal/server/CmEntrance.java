package io.github.verbs4j.blocks.internal.server;

import io.github.verbs4j.Access;
import io.github.verbs4j.Context;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionRequest;
import io.github.verbs4j.cm.Listener;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Takes RC connections from the connection manager. */
public final class CmEntrance implements Entrance {
    private record CmRequest(ConnectionRequest request, CmOptions options) implements Request {
        @Override
        public InetSocketAddress remoteAddress() {
            return request.remoteAddress();
        }

        @Override
        public byte[] hello() {
            return request.privateData();
        }

        @Override
        public boolean cameThrough(Context device) {
            return request.context().equals(device);
        }

        @Override
        public QueuePair createQueuePair(ProtectionDomain domain) {
            return domain.rcQueuePair()
                    .port(request.devicePort())
                    .sendDepth(1)
                    .receiveDepth(1)
                    .remoteAccess(Access.REMOTE_READ, Access.REMOTE_WRITE)
                    .create();
        }

        @Override
        public CompletableFuture<?> accept(Session session, byte[] welcome) {
            return request.acceptAsync((RcQueuePair) session.pair, options.withPrivateData(welcome))
                    .thenCompose(Connection::disconnected);
        }

        @Override
        public void reject(byte[] refusal) {
            request.reject(refusal);
        }

        @Override
        public void close() {
            request.close();
        }
    }

    private final Listener listener;
    private final CmOptions options;

    /** What has been taken from the listener, and after an {@link Error} is still to be returned. */
    private Optional<ConnectionRequest> taken = Optional.empty();

    public CmEntrance(Listener listener, CmOptions options) {
        this.listener = listener;
        this.options = options;
    }

    @Override
    public InetSocketAddress localAddress() {
        return listener.localAddress();
    }

    @Override
    public Optional<Request> await(Duration timeout) throws InterruptedException {
        Optional<ConnectionRequest> none = Optional.empty();
        if (taken.isEmpty()) {
            taken = listener.requests().await(timeout);
        }
        Optional<Request> next = taken.map(request -> new CmRequest(request, options));
        taken = none;
        return next;
    }

    @Override
    public void close() {
        listener.close();
    }
}
