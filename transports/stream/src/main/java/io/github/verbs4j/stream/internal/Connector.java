package io.github.verbs4j.stream.internal;

import io.github.verbs4j.Port;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.Route;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Deadline;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import java.net.ProtocolException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Makes the connecting end of a stream. */
public final class Connector {
    private final CompletableFuture<Stream> outcome = new CompletableFuture<>();
    private final InetSocketAddress peer;
    private final Passwords passwords;
    private final Deadline deadline;
    private final Handshake handshake;

    private Connector(InetSocketAddress peer, Settings settings, Passwords passwords) {
        this.peer = peer;
        this.passwords = passwords;
        deadline = Deadline.after(settings.connection().timeout());
        handshake = new Handshake(settings, this::succeed, this::fail);
    }

    /**
     * Connects in the background. The future fails with an {@link java.io.IOException}, or with an {@link Error} that
     * cut the attempt short. Cancelling it gives the attempt up.
     *
     * @param source where to connect from, if that matters
     */
    public static CompletableFuture<Stream> start(
            InetSocketAddress peer, @Nullable InetSocketAddress source, Settings settings) {
        return start(peer, source, settings, Passwords.NONE);
    }

    /** The same, to a listener that has a {@link Gate}. */
    public static CompletableFuture<Stream> start(
            InetSocketAddress peer, @Nullable InetSocketAddress source, Settings settings, Passwords passwords) {
        try {
            SocketErrors.requireResolved(peer);
        } catch (UnknownHostException unresolved) {
            return CompletableFuture.failedFuture(unresolved);
        }
        CmOptions options = source == null
                ? settings.connection()
                : settings.connection().withSource(source.getAddress()).withSourcePort(source.getPort());
        return new Connector(peer, settings.withConnection(options), passwords).start();
    }

    private CompletableFuture<Stream> start() {
        CompletableFuture<?> _ = outcome.whenComplete((_, _) -> {
            if (outcome.isCancelled()) {
                handshake.cancel();
            }
        });
        // The first connection opens the device, which an event loop must not wait for.
        Background.submit(Background.commands(), () -> handshake.run(this::resolve, peer));
        return outcome;
    }

    private void resolve(InetSocketAddress address) {
        Lease lease = handshake.undo.acquire(Lease::take, Lease::close);
        handshake.then(
                () -> lease.manager.resolveAsync(address, inTime(handshake.options())), route -> connect(route, lease));
    }

    private void connect(Route route, Lease lease) throws NoRouteToHostException {
        // A request that is lost is sent again only after seconds, by when the port may long have been back.
        Port port = route.context().port(route.devicePort());
        if (!port.isActive()) {
            throw new NoRouteToHostException("Network is down: port " + port.number() + " of "
                    + route.context().device().name() + " is " + port.state());
        }
        Wire wire = handshake.newWire(route);
        handshake.then(
                () -> route.connectAsync(wire.pair, inTime(handshake.options(wire, passwords.request()))),
                connection -> handshake.finish(wire, lease, connection, peer, reply(connection), false));
    }

    private Greeting reply(Connection connection) throws ProtocolException {
        Greeting reply = Greeting.parse(connection.privateData());
        if (passwords.reply() != 0 && reply.password() != passwords.reply()) {
            throw new ProtocolException("the peer is not the one that was expected");
        }
        return reply;
    }

    /** With the time that is left, since the timeout is for all stages together. */
    private CmOptions inTime(CmOptions options) {
        return options.withTimeout(Duration.ofNanos(Math.max(0, deadline.remainingNanos())));
    }

    private void succeed(Stream stream) {
        if (!outcome.complete(stream)) {
            stream.discard();
        }
    }

    private void fail(Throwable cause) {
        outcome.completeExceptionally(
                cause instanceof Exception failure ? SocketErrors.ofConnecting(peer, failure) : cause);
    }
}
