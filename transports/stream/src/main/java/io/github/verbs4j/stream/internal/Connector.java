package io.github.verbs4j.stream.internal;

import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.Route;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Undo;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.UnknownHostException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Makes the connecting end of a stream. */
public final class Connector {
    private Connector() {}

    /**
     * Connects on a virtual thread. The future fails with an {@link IOException}. Cancelling it gives the attempt up.
     *
     * @param source where to connect from, if that matters
     */
    public static CompletableFuture<Stream> start(
            InetSocketAddress peer, @Nullable InetSocketAddress source, Settings settings) {
        CmOptions options = source == null
                ? settings.connection()
                : settings.connection().withSource(source.getAddress()).withSourcePort(source.getPort());
        CompletableFuture<Stream> outcome = new CompletableFuture<>();
        Thread worker = Thread.startVirtualThread(() -> attempt(peer, options, settings, outcome));
        CompletableFuture<?> _ = outcome.whenComplete((_, _) -> {
            if (outcome.isCancelled()) {
                worker.interrupt();
            }
        });
        return outcome;
    }

    private static void attempt(
            InetSocketAddress peer, CmOptions options, Settings settings, CompletableFuture<Stream> outcome) {
        Undo undo = new Undo();
        try {
            SocketErrors.requireResolved(peer);
            Stream stream = undo.keep(connect(peer, options, settings, undo));
            if (!outcome.complete(stream)) {
                stream.discard();
            }
        } catch (UnknownHostException | InterruptedException | Error failure) {
            outcome.completeExceptionally(failure);
        } catch (ProtocolException | RuntimeException failure) {
            outcome.completeExceptionally(SocketErrors.ofConnecting(peer, failure));
        } finally {
            // On iWARP this waits until the kernel too has given the attempt up.
            Background.commands().execute(undo::close);
        }
    }

    private static Stream connect(InetSocketAddress peer, CmOptions options, Settings settings, Undo undo)
            throws InterruptedException, ProtocolException {
        Lease lease = undo.acquire(Lease::take, Lease::close);
        Route route = lease.manager.resolve(peer, options);
        undo.add(route::close);
        Wire wire = undo.acquire(() -> new Wire(route, settings), Wire::close);
        Connection connection =
                route.connect(wire.pair, options.withPrivateData(wire.greeting().toBytes()));
        Greeting greeting = Greeting.parse(connection.privateData());
        return new Stream(wire, connection, settings, greeting, false, lease::close).start();
    }
}
