package io.github.verbs4j.cm;

import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_DEVICE_REMOVAL;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_DISCONNECTED;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_REJECTED;

import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePairAttributes;
import io.github.verbs4j.QueuePairState;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.Rdma;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.flight.FlightEvents;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.waiting.Milestone;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * An established connection and its queue pair. When either end disconnects, outstanding requests are flushed, which
 * wakes their waiters. Closing the connection closes the queue pair, and the other way round.
 *
 * <p>An end with no send outstanding is not told that its peer's host has died. Where that matters, send now and then,
 * or time the peer out.
 */
public final class Connection extends Endpoint {
    private final RcQueuePair pair;
    private final byte[] privateData;
    private final Executor executor;
    private final Milestone<Connection> disconnected = new Milestone<>();
    private final ConnectionEvent disconnection;

    /** Held while the connection is ended. */
    private final Object ending = new Object();

    private volatile boolean connected = true;

    private volatile boolean endedByPeer;

    /** Whether every step of ending has been taken. After an {@link Error} they are repeated. */
    private boolean ended;

    private boolean watching;

    private Connection(
            ConnectionManager manager, Identifier id, RcQueuePair pair, byte[] privateData, Executor executor) {
        super(manager, id);
        this.pair = pair;
        this.privateData = privateData;
        this.executor = executor;
        disconnection = new ConnectionEvent(ConnectionEvent.Kind.DISCONNECTED, remoteAddress(), this, null);
    }

    static Connection established(
            ConnectionManager manager, Identifier id, RcQueuePair pair, byte[] privateData, CmOptions options) {
        Connection connection = new Connection(manager, id, pair, privateData, options.executor());
        id.beforeDestroying(connection::end);
        return connection;
    }

    /**
     * Starts watching for a disconnection, unless it has started. Call it only after subscribers have been told of the
     * connection.
     */
    Connection watched() {
        if (watching) {
            return this;
        }
        // Allocated in advance, since running out of memory after taking the event would lose the event.
        Runnable onDisconnection = this::disconnectUnlessClosed;
        Runnable onRemoval = id.lifetime::close;
        try {
            id.events.listen(
                    event -> {
                        // A peer that closes before it has this end's confirmation rejects instead of disconnecting.
                        if (event.type() == RDMA_CM_EVENT_DISCONNECTED() || event.type() == RDMA_CM_EVENT_REJECTED()) {
                            Background.persist(onDisconnection);
                        } else if (event.type() == RDMA_CM_EVENT_DEVICE_REMOVAL()) {
                            Background.persist(onRemoval);
                        }
                    },
                    Background.commands());
            watching = true;
        } catch (ResourceClosedException closed) {
            // The connection has closed, so no more events can come.
        }
        return this;
    }

    /** The queue pair, ready to send. */
    public RcQueuePair queuePair() {
        return pair;
    }

    /** What the peer sent with its request or its acceptance, perhaps padded with zeros. */
    public byte[] privateData() {
        return privateData.clone();
    }

    /** The queue pair's domain. */
    @Override
    public ProtectionDomain domain() {
        return pair.domain();
    }

    @Override
    public Transport transport() {
        return pair.transport();
    }

    /** Whether neither end has been seen to end it. */
    public boolean isConnected() {
        return connected;
    }

    /** Completes when either end has ended it. */
    public CompletableFuture<Connection> disconnected() {
        return disconnected.future();
    }

    /** Tells the peer, and flushes the outstanding requests, which can still be polled: {@code rdma_disconnect}. */
    public void disconnect() {
        id.lifetime.run(this::end);
    }

    private void disconnectUnlessClosed() {
        if (connected) {
            endedByPeer = true;
        }
        try {
            disconnect();
        } catch (ResourceClosedException closed) {
            // Closing has ended it too.
        }
    }

    private void end() {
        connected = false;
        synchronized (ending) {
            if (!ended) {
                flush();
                // It fails only if the kernel has ended the connection already.
                Rdma.disconnect(id.handle);
                manager.announce(disconnection);
                disconnected.reach(this, executor);
                FlightEvents.disconnected(pair, localAddress(), remoteAddress(), endedByPeer);
                ended = true;
            }
        }
    }

    private void flush() {
        try {
            if (pair.transport() != Transport.IWARP) {
                pair.modify(QueuePairAttributes.of(QueuePairState.ERROR));
            }
        } catch (ResourceClosedException | VerbsException gone) {
            // A queue pair that was closed or reset, or whose device has gone, has been flushed.
        }
    }

    /** Disconnects, and closes the queue pair. */
    @Override
    public void close() {
        try (RcQueuePair _ = pair) {
            id.lifetime.close();
        }
    }
}
