package io.github.verbs4j.cm;

import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_ADDR_ERROR;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_ADDR_RESOLVED;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_CONNECT_ERROR;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_CONNECT_RESPONSE;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_ESTABLISHED;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_ROUTE_ERROR;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_ROUTE_RESOLVED;

import io.github.verbs4j.Destination;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.Rdma;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.flight.FlightEvents;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Undo;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;

/** A resolved way to a peer, over which one connection can be made. Get it from {@link ConnectionManager#resolve}. */
public final class Route extends Endpoint {
    static final String RESOLVE_ADDRESS = "rdma_resolve_addr";
    static final String RESOLVE_ROUTE = "rdma_resolve_route";
    private static final int TURN_MILLIS = 250;

    private static final String CONNECT = "rdma_connect";
    private static final int MAX_REQUEST_DATA = 56;
    private static final int MAX_LOOK_UP_DATA = 180;

    private final CmOptions resolvedWith;
    private volatile boolean pendingOnIwarp;

    private Route(ConnectionManager manager, Identifier id, CmOptions resolvedWith) {
        super(manager, id);
        this.resolvedWith = resolvedWith;
    }

    static Route resolve(
            ConnectionManager manager, InetSocketAddress peer, CmOptions options, int portSpace, Deadline deadline)
            throws InterruptedException {
        try (Undo undo = new Undo()) {
            Identifier id = manager.channel.newIdentifier(portSpace);
            undo.add(id.lifetime::close);
            id.setOptions(options);
            Route route = FlightEvents.connecting(RESOLVE_ADDRESS, null, null, peer, () -> {
                resolveAddress(id, options.sourceFor(peer), peer, deadline);
                resolveRoute(id, peer, deadline);
                return new Route(manager, id, options);
            });
            if (options.transport().isPresent()) {
                route.requireTransport(options, route.transport());
            }
            return undo.keep(route);
        }
    }

    /**
     * Asks in turns. If a neighbour answers before the kernel has queued the request, the kernel misses the answer and
     * looks again only when the request's time is up.
     */
    static void resolveAddress(
            Identifier id, Optional<InetSocketAddress> source, InetSocketAddress peer, Deadline deadline)
            throws InterruptedException {
        while (true) {
            long asked = System.nanoTime();
            try {
                askForAddress(id, source, peer, deadline);
                return;
            } catch (ConnectionException e) {
                boolean turnIsUp = System.nanoTime() - asked > TimeUnit.MILLISECONDS.toNanos(TURN_MILLIS / 2);
                if (!turnIsUp || !Errno.ETIMEDOUT.is(-e.errno()) || deadline.remainingNanos() <= 0) {
                    throw e;
                }
            }
        }
    }

    private static void askForAddress(
            Identifier id, Optional<InetSocketAddress> source, InetSocketAddress peer, Deadline deadline)
            throws InterruptedException {
        await(
                id,
                RESOLVE_ADDRESS,
                peer,
                deadline,
                RDMA_CM_EVENT_ADDR_RESOLVED(),
                RDMA_CM_EVENT_ADDR_ERROR(),
                (handle, arena) -> {
                    MemorySegment from = source.map(address -> SocketAddresses.write(address, arena))
                            .orElse(MemorySegment.NULL);
                    return Rdma.resolveAddr(handle, from, SocketAddresses.write(peer, arena), TURN_MILLIS);
                });
    }

    private static void resolveRoute(Identifier id, InetSocketAddress peer, Deadline deadline)
            throws InterruptedException {
        await(
                id,
                RESOLVE_ROUTE,
                peer,
                deadline,
                RDMA_CM_EVENT_ROUTE_RESOLVED(),
                RDMA_CM_EVENT_ROUTE_ERROR(),
                (handle, _) -> Rdma.resolveRoute(handle, millis(deadline)));
    }

    private static void await(
            Identifier id,
            String verb,
            InetSocketAddress peer,
            Deadline deadline,
            int success,
            int failure,
            BiFunction<Long, Arena, Integer> call)
            throws InterruptedException {
        int result = id.with(call);
        if (result < 0) {
            throw ConnectionException.of(verb, peer, CmEvent.failure(failure, result));
        }
        id.expect(verb, peer, deadline, success);
    }

    private static int millis(Deadline deadline) {
        return Math.clamp(TimeUnit.NANOSECONDS.toMillis(deadline.remainingNanos()), 1, Integer.MAX_VALUE);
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
        return proceed(connecting(pair, options, options.deadline()));
    }

    /** As {@link #connect(RcQueuePair)}, without blocking. */
    public CompletableFuture<Connection> connectAsync(RcQueuePair pair) {
        return connectAsync(pair, resolvedWith);
    }

    /** As {@link #connect(RcQueuePair, CmOptions)}, without blocking. */
    public CompletableFuture<Connection> connectAsync(RcQueuePair pair, CmOptions options) {
        return proceedAsync(connecting(pair, options, options.deadline()), options);
    }

    Stage connecting(RcQueuePair pair, CmOptions options, Deadline deadline) {
        requireOwn(pair);
        requireRoom(options.privateData(), MAX_REQUEST_DATA);
        return recorded(CONNECT, pair, () -> {
            Negotiation negotiation = new Negotiation(id, pair, options);
            negotiation.initialize();
            negotiation.offerEce();
            request(
                    pair,
                    options,
                    pair.readDepth(),
                    negotiation.initiatorDepth(pair.readDepth()),
                    pair.transport() == Transport.IWARP);
            CmEvent answer = awaitAnswer(deadline);
            // On iWARP the kernel has readied the queue pair by itself.
            if (answer.type() == RDMA_CM_EVENT_CONNECT_RESPONSE()) {
                negotiation.ready(pair.readDepth(), negotiation.initiatorDepth(answer.initiatorDepth()));
                requireTransport(options, pair.transport());
                int result = id.with((handle, _) -> Rdma.establish(handle));
                if (result < 0) {
                    // The peer has given up since it answered.
                    throw ConnectionException.of(
                            "rdma_establish", remoteAddress(), CmEvent.failure(RDMA_CM_EVENT_CONNECT_ERROR(), result));
                }
            }
            return Connection.established(manager, id, pair, answer.privateData(), options);
        });
    }

    private CmEvent awaitAnswer(Deadline deadline) throws InterruptedException {
        try {
            return id.expect(
                    CONNECT, remoteAddress(), deadline, RDMA_CM_EVENT_CONNECT_RESPONSE(), RDMA_CM_EVENT_ESTABLISHED());
        } catch (ConnectionException e) {
            if (e.reason() != ConnectionException.Reason.TIMED_OUT) {
                pendingOnIwarp = false;
            }
            throw e;
        }
    }

    Destination lookUp(UdQueuePair pair, CmOptions options, Deadline deadline) throws InterruptedException {
        requireOwn(pair);
        requireRoom(options.privateData(), MAX_LOOK_UP_DATA);
        request(pair, options, 0, 0, false);
        return id.expect(CONNECT, remoteAddress(), deadline, RDMA_CM_EVENT_ESTABLISHED())
                .destination(pair);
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
                    id.events.offer(CmEvent.failure(RDMA_CM_EVENT_CONNECT_ERROR(), result));
                }
            } catch (ResourceClosedException closed) {
                // The waiter has heard of it already.
            }
        };
        pendingOnIwarp = blocks;
        if (blocks) {
            Thread.ofPlatform().name("verbs4j-connect").daemon().start(call);
        } else {
            call.run();
        }
    }

    @Override
    void abandon() {
        cleanUp(id.lifetime::close);
    }

    /**
     * On iWARP, destroying an identifier or its queue pair waits until the kernel gives up the attempt too, which may
     * be long after the caller has.
     */
    void cleanUp(Runnable step) {
        if (pendingOnIwarp) {
            Thread.ofPlatform().name("verbs4j-abandon").daemon().start(step);
        } else {
            step.run();
        }
    }
}
