package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Resource;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.Route;
import io.github.verbs4j.internal.support.Undo;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes RC connections with the connection manager. */
final class CmDialer implements Dialer {
    private final ConnectionManager manager;
    private final ProtectionDomain domain;
    private final Transport transport;

    CmDialer(@Nullable ProtectionDomain given, InetSocketAddress server, CmOptions options, Undo undo)
            throws InterruptedException {
        ProtectionDomain[] known = Stream.ofNullable(given).toArray(ProtectionDomain[]::new);
        manager = undo.acquire(() -> ConnectionManager.open(known), ConnectionManager::close);
        try (Route route = manager.resolve(server, options)) {
            if (given != null && !given.equals(route.domain())) {
                throw new IllegalArgumentException(
                        server + " is reached through " + route.context() + ", but the client was given " + given);
            }
            domain = route.domain();
            transport = route.transport();
        }
    }

    @Override
    public ProtectionDomain domain() {
        return domain;
    }

    @Override
    public Transport transport() {
        return transport;
    }

    @Override
    public Answer dial(Call call, Undo undo) throws InterruptedException {
        try (Route route = manager.resolve(call.server(), call.options())) {
            RcQueuePair pair = undo.acquire(queuePair(call, route)::create, Resource::close);
            long start = System.nanoTime();
            Connection connection = route.connect(pair, call.options().withPrivateData(call.hello()));
            long nanos = System.nanoTime() - start;
            CompletableFuture<?> _ = connection.disconnected().thenRun(call.onEnd());
            return new Answer(new RcLink(connection), connection.privateData(), nanos);
        }
    }

    /** The server gets no access, but on iWARP the answer to a read is a write by the peer. */
    private QueuePairBuilder<RcQueuePair> queuePair(Call call, Route route) {
        QueuePairBuilder<RcQueuePair> builder = domain.rcQueuePair()
                .port(route.devicePort())
                .sendDepth(call.depth())
                .receiveDepth(1)
                .maxInline(0)
                .worker(call.worker());
        return transport == Transport.IWARP ? builder : builder.remoteAccess();
    }

    @Override
    public void close() {
        manager.close();
    }
}
