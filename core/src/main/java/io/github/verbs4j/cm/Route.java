package io.github.verbs4j.cm;

import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_CONNECT_ERROR;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_CONNECT_RESPONSE;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_ESTABLISHED;

import io.github.verbs4j.Destination;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.Rdma;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Errno;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A resolved way to a peer, over which one connection can be made. Get it from {@link ConnectionManager#resolve}. */
public final class Route extends Endpoint {
    private static final String CONNECT = "rdma_connect";
    private static final int MAX_REQUEST_DATA = 56;
    private static final int MAX_LOOK_UP_DATA = 180;

    private final CmOptions resolvedWith;

    private Route(ConnectionManager manager, Identifier id, CmOptions resolvedWith) {
        super(manager, id);
        this.resolvedWith = resolvedWith;
    }

    /** The first steps of {@code attempt}, which give {@code next} a route. It is closed if the attempt fails. */
    static void resolve(
            Attempt<?> attempt,
            ConnectionManager manager,
            InetSocketAddress peer,
            CmOptions options,
            int portSpace,
            Consumer<Route> next) {
        Identifier id = attempt.undo.acquire(() -> manager.channel.newIdentifier(portSpace), Identifier::abandon);
        id.setOptions(options);
        attempt.beginSpan(Resolution.ADDRESS, null, null, peer);
        Resolution resolution = new Resolution(attempt, id, peer);
        resolution.resolveAddress(
                options.sourceFor(peer),
                () -> resolution.resolveRoute(() -> {
                    Route route = new Route(manager, id, options);
                    attempt.endSpan(null);
                    if (options.transport().isPresent()) {
                        route.requireTransport(options, route.transport());
                    }
                    next.accept(route);
                }));
    }

    /** Connects with the options that it was resolved with. */
    public Connection connect(RcQueuePair pair) throws InterruptedException {
        return connect(pair, resolvedWith);
    }

    /**
     * Connects {@code pair}, which may have receives posted: {@code rdma_connect}. On success the connection owns it.
     * On failure this route is closed, and the pair can be used again after a reset.
     *
     * @throws ConnectionException saying what failed
     */
    public Connection connect(RcQueuePair pair, CmOptions options) throws InterruptedException {
        return proceed(options, connecting(pair, options));
    }

    /** As {@link #connect(RcQueuePair)}, without blocking. */
    public CompletableFuture<Connection> connectAsync(RcQueuePair pair) {
        return connectAsync(pair, resolvedWith);
    }

    /** As {@link #connect(RcQueuePair, CmOptions)}, without blocking. */
    public CompletableFuture<Connection> connectAsync(RcQueuePair pair, CmOptions options) {
        return proceedAsync(options, connecting(pair, options));
    }

    /** Checks the arguments, and gives the first step of connecting. */
    Consumer<Attempt<Connection>> connecting(RcQueuePair pair, CmOptions options) {
        requireOwn(pair);
        requireRoom(options.privateData(), MAX_REQUEST_DATA);
        return attempt -> {
            attempt.beginSpan(CONNECT, pair, localAddress(), remoteAddress());
            Negotiation negotiation = new Negotiation(id, pair, options);
            negotiation.initialize();
            negotiation.offerEce();
            request(
                    pair,
                    options,
                    pair.readDepth(),
                    negotiation.initiatorDepth(pair.readDepth()),
                    pair.transport() == Transport.IWARP);
            attempt.expect(id, CONNECT, remoteAddress(), answer -> attempt.succeed(confirm(negotiation, answer)));
        };
    }

    private Connection confirm(Negotiation negotiation, CmEvent answer) {
        if (!Errno.ETIMEDOUT.is(answer.status())) {
            id.connectingOnIwarp = false;
        }
        CmEvent _ = answer.requireSuccess(
                CONNECT, remoteAddress(), RDMA_CM_EVENT_CONNECT_RESPONSE(), RDMA_CM_EVENT_ESTABLISHED());
        RcQueuePair pair = negotiation.pair();
        // On iWARP the kernel has readied the queue pair by itself.
        if (answer.type() == RDMA_CM_EVENT_CONNECT_RESPONSE()) {
            negotiation.ready(pair.readDepth(), negotiation.initiatorDepth(answer.initiatorDepth()));
            requireTransport(negotiation.options(), pair.transport());
            int result = id.with((handle, _) -> Rdma.establish(handle));
            if (result < 0) {
                // The peer has given up since it answered.
                throw ConnectionException.of(
                        "rdma_establish", remoteAddress(), CmEvent.failure(RDMA_CM_EVENT_CONNECT_ERROR(), result));
            }
        }
        return Connection.established(manager, id, pair, answer.privateData(), negotiation.options());
    }

    /** The steps of {@code attempt} that ask the peer for its datagram queue pair. They close this route. */
    void lookUp(Attempt<Destination> attempt, UdQueuePair pair, CmOptions options) {
        requireOwn(pair);
        requireRoom(options.privateData(), MAX_LOOK_UP_DATA);
        request(pair, options, 0, 0, false);
        attempt.expectSuccess(id, CONNECT, remoteAddress(), RDMA_CM_EVENT_ESTABLISHED(), answer -> {
            close();
            attempt.succeed(attempt.undo.acquire(() -> answer.destination(pair), Destination::close));
        });
    }

    /**
     * siw makes its TCP connection inside the call, for as long as that takes, so there the call gets a thread of its
     * own.
     */
    private void request(QueuePair pair, CmOptions options, int responderDepth, int initiatorDepth, boolean blocks) {
        Runnable call = () -> {
            try {
                int result = id.with((handle, arena) ->
                        Rdma.connect(handle, options.parameters(pair, responderDepth, initiatorDepth, arena)));
                if (result < 0) {
                    id.offer(CmEvent.failure(RDMA_CM_EVENT_CONNECT_ERROR(), result));
                }
            } catch (ResourceClosedException closed) {
                // Closing the identifier has woken the thread that waits for the answer.
            }
        };
        id.connectingOnIwarp = blocks;
        if (blocks) {
            Background.onOwnThread("verbs4j-connect", call);
        } else {
            call.run();
        }
    }
}
