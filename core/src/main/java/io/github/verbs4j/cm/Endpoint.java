package io.github.verbs4j.cm;

import io.github.verbs4j.Context;
import io.github.verbs4j.GidEntry;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.internal.support.Ranges;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** This end of a connection, at any stage, once its device is known: a bound {@code struct rdma_cm_id}. */
public abstract class Endpoint implements AutoCloseable {
    private static final int MAX_IWARP_DATA = 255;

    final ConnectionManager manager;
    final Identifier id;

    private final InetSocketAddress local;
    private final InetSocketAddress remote;
    private final BoundDevice device;
    private final int port;
    private final AtomicBoolean spent = new AtomicBoolean();
    private volatile boolean handedOver;

    Endpoint(ConnectionManager manager, Identifier id) {
        this.manager = manager;
        this.id = id;
        local = id.localAddress();
        remote = id.remoteAddress();
        device = id.device();
        port = id.port();
        id.heldBy(this);
    }

    /** This end's address. */
    public final InetSocketAddress localAddress() {
        return local;
    }

    /** The peer's address. */
    public final InetSocketAddress remoteAddress() {
        return remote;
    }

    /** The manager's domain on the device. A queue pair from any other domain on the same device will do as well. */
    public ProtectionDomain domain() {
        return manager.domains.on(device);
    }

    /** The context of that domain. */
    public final Context context() {
        return domain().context();
    }

    /** The number of the device's port, which is not the port in {@link #localAddress}. */
    public final int devicePort() {
        return port;
    }

    /**
     * What the connection speaks. Before it is established, RoCE is taken to be v2 where the port has that, as is the
     * kernel's default.
     */
    public Transport transport() {
        return context().port(port).defaultGid().map(GidEntry::transport).orElse(Transport.UNKNOWN);
    }

    /** Starts a queue pair in {@link #domain}, on the right port. */
    public final QueuePairBuilder<RcQueuePair> rcQueuePair() {
        return domain().rcQueuePair().port(port);
    }

    /** The {@code rdma_cm_id}. The safety promise does not cover what is done with it. */
    public final MemorySegment nativePointer() {
        return id.with((handle, _) -> MemorySegment.ofAddress(handle));
    }

    /**
     * Gives up the attempt, unless it has become a {@link Connection}, which is closed on its own, or a future, which
     * can be cancelled.
     */
    @Override
    public void close() {
        if (!handedOver) {
            id.abandon();
        }
    }

    /** Makes the one attempt that an endpoint has, starting with {@code first}. If it fails, the endpoint is closed. */
    final Connection proceed(CmOptions options, Consumer<Attempt<Connection>> first) throws InterruptedException {
        Connection connection = newAttempt(options).run(first);
        handedOver = true;
        return connection.watched();
    }

    /** As {@link #proceed}. From here on the future owns the attempt. */
    final CompletableFuture<Connection> proceedAsync(CmOptions options, Consumer<Attempt<Connection>> first) {
        CompletableFuture<Connection> outcome = manager.start(newAttempt(options), first, remote, options);
        handedOver = true;
        return outcome;
    }

    private Attempt<Connection> newAttempt(CmOptions options) {
        spend();
        Attempt<Connection> attempt = new Attempt<>(options.deadline());
        attempt.undo.add(id::abandon);
        return attempt;
    }

    final void spend() {
        id.lifetime.requireOpen();
        if (!spent.compareAndSet(false, true)) {
            throw new IllegalStateException(this + " has been used already");
        }
    }

    final void requireOwn(QueuePair pair) {
        if (!manager.domains.isOn(pair.context(), device) || pair.port() != port) {
            throw new IllegalArgumentException(
                    remote + " is reached through port " + port + " of " + device + ", and " + pair + " is not on it");
        }
    }

    /** {@code limit} is InfiniBand's for the message that will carry the data. */
    final void requireRoom(byte[] privateData, int limit) {
        if (privateData.length > limit) {
            Ranges.check(
                    "The length of this private data",
                    privateData.length,
                    0,
                    transport() == Transport.IWARP ? MAX_IWARP_DATA : limit);
        }
    }

    final void requireTransport(CmOptions options, Transport actual) {
        Transport wanted = options.transport().orElse(actual);
        if (wanted != actual) {
            throw new UnsupportedVerbException(
                    Resolution.ADDRESS,
                    "For " + remote + " the kernel offers " + actual + " on " + device + ", not " + wanted
                            + ". It takes the first device that has the local address, and its "
                            + "default_roce_mode. Choose another source address, or connect by "
                            + "exchanging queue pair addresses.");
        }
    }

    @Override
    public String toString() {
        return "the connection from " + local + " to " + remote;
    }
}
