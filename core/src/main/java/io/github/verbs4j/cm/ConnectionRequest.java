package io.github.verbs4j.cm;

import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_CONNECT_ERROR;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_ESTABLISHED;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.bindings.Rdma;
import io.github.verbs4j.error.ResourceClosedException;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A peer's wish to connect. Accept it or reject it; closing it rejects it. */
public final class ConnectionRequest extends Endpoint {
    private static final String ACCEPT = "rdma_accept";
    private static final int MAX_ACCEPT_DATA = 196;
    private static final int MAX_REJECT_DATA = 148;
    private static final int MAX_ANSWER_DATA = 136;

    private final CmEvent request;
    private final CmOptions listeners;

    ConnectionRequest(ConnectionManager manager, Identifier id, CmEvent request, CmOptions listeners) {
        super(manager, id);
        this.listeners = listeners;
        this.request = request;
    }

    /** What the peer sent with its request, perhaps padded with zeros. */
    public byte[] privateData() {
        return request.privateData().clone();
    }

    /** Accepts with the listener's options. */
    public Connection accept(RcQueuePair pair) throws InterruptedException {
        return accept(pair, listeners);
    }

    /**
     * Accepts with {@code pair}, which may have receives posted, and waits until the peer confirms:
     * {@code rdma_accept}. On success the connection owns the pair.
     *
     * @throws ConnectionException if the peer has given up
     */
    public Connection accept(RcQueuePair pair, CmOptions options) throws InterruptedException {
        return proceed(options, accepting(pair, options));
    }

    /** As {@link #accept(RcQueuePair)}, without blocking. */
    public CompletableFuture<Connection> acceptAsync(RcQueuePair pair) {
        return acceptAsync(pair, listeners);
    }

    /** As {@link #accept(RcQueuePair, CmOptions)}, without blocking. */
    public CompletableFuture<Connection> acceptAsync(RcQueuePair pair, CmOptions options) {
        return proceedAsync(options, accepting(pair, options));
    }

    private Consumer<Attempt<Connection>> accepting(RcQueuePair pair, CmOptions options) {
        requireOwn(pair);
        requireRoom(options.privateData(), MAX_ACCEPT_DATA);
        return attempt -> {
            attempt.beginSpan(ACCEPT, pair, localAddress(), remoteAddress());
            Negotiation negotiation = new Negotiation(id, pair, options);
            int responderDepth = Math.min(pair.readDepth(), request.responderDepth());
            int initiatorDepth = negotiation.initiatorDepth(request.initiatorDepth());
            negotiation.initialize();
            negotiation.ready(responderDepth, initiatorDepth);
            negotiation.offerEce();
            requireTransport(options, pair.transport());
            int result = id.with((handle, arena) ->
                    Rdma.accept(handle, options.parameters(pair, responderDepth, initiatorDepth, arena)));
            if (result < 0) {
                throw ConnectionException.of(
                        ACCEPT, remoteAddress(), CmEvent.failure(RDMA_CM_EVENT_CONNECT_ERROR(), result));
            }
            attempt.expectSuccess(
                    id,
                    ACCEPT,
                    remoteAddress(),
                    RDMA_CM_EVENT_ESTABLISHED(),
                    _ -> attempt.succeed(Connection.established(manager, id, pair, request.privateData(), options)));
        };
    }

    /** Says no, with up to 148 bytes for the peer (255 on iWARP), and closes this request: {@code rdma_reject}. */
    public void reject(byte[] privateData) {
        requireRoom(privateData, MAX_REJECT_DATA);
        spend();
        try (ConnectionRequest _ = this) {
            // The result is ignored, since this fails only if the peer has given up already.
            id.with((handle, arena) -> Rdma.reject(
                    handle, privateData.length == 0 ? MemorySegment.NULL : arena.allocateFrom(JAVA_BYTE, privateData)));
        }
    }

    /** Answers a look-up for datagrams, and closes this request. */
    void answer(UdQueuePair pair, CmOptions options) {
        try (ConnectionRequest _ = this) {
            requireOwn(pair);
            requireRoom(options.privateData(), MAX_ANSWER_DATA);
            id.call(ACCEPT, (handle, arena) -> Rdma.accept(handle, options.parameters(pair, 0, 0, arena)));
        } catch (ResourceClosedException closing) {
            // The manager or the queue pair has closed meanwhile, and the peer is refused.
        }
    }
}
