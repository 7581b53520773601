package io.github.verbs4j.cm;

import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_DEVICE_REMOVAL;

import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Resource;
import io.github.verbs4j.bindings.Rdma;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Undo;
import io.github.verbs4j.internal.waiting.Mailbox;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A port on which peers can connect: a listening {@code struct rdma_cm_id}. Connections outlive it. One on a device's
 * address closes when that device is removed; one on the wildcard goes on with whichever devices there are.
 */
public final class Listener implements AutoCloseable {
    private final Identifier id;
    private final CmOptions options;
    private final InetSocketAddress address;
    private final Mailbox<ConnectionRequest> requests;

    /** The request that the watcher thread is offering, which after an {@link Error} it offers again. */
    private @Nullable ConnectionRequest offered;

    private Listener(Identifier id, CmOptions options) {
        this.id = id;
        this.options = options;
        address = id.localAddress();
        requests = id.lifetime.call(() -> new Mailbox<>(id.lifetime, "the listener on " + address, options.backlog()));
    }

    static Listener open(ConnectionManager manager, InetSocketAddress local, CmOptions options, int portSpace) {
        try (Undo undo = new Undo()) {
            Identifier id = manager.channel.newIdentifier(portSpace);
            undo.add(id.lifetime::close);
            id.setOptions(options);
            id.bind(local);
            Listener listener = new Listener(id, options);
            id.heldBy(listener);
            id.beforeDestroying(listener::rejectWaiting);
            listener.start(manager, id);
            listener.closeOnRemoval();
            if (local.getAddress().isAnyLocalAddress()) {
                listener.addOtherIpVersion(manager, portSpace);
            }
            return undo.keep(listener);
        }
    }

    private void start(ConnectionManager manager, Identifier bound) {
        bound.onRequest((request, event) -> offer(manager, request, event));
        bound.call("rdma_listen", (handle, _) -> Rdma.listen(handle, options.backlog()));
    }

    private void closeOnRemoval() {
        Runnable close = this::close;
        id.events.listen(
                event -> {
                    if (event.type() == RDMA_CM_EVENT_DEVICE_REMOVAL()) {
                        Background.persist(close);
                    }
                },
                Background.commands());
    }

    /** One identifier on {@code ::} would do on RoCE, but on iWARP adapters it takes IPv6 alone. */
    private void addOtherIpVersion(ConnectionManager manager, int portSpace) {
        InetAddress other = InetAddress.ofLiteral(address.getAddress() instanceof Inet6Address ? "0.0.0.0" : "::");
        try (Undo undo = new Undo()) {
            Identifier second =
                    undo.acquire(() -> manager.channel.newIdentifier(portSpace), made -> made.lifetime.close());
            second.setOptions(options);
            second.bind(new InetSocketAddress(other, address.getPort()));
            id.beforeDestroying(second.lifetime::close);
            start(manager, second);
            Identifier _ = undo.keep(second);
        } catch (VerbsException e) {
            // A host or an adapter may lack IPv6.
            if (e.errno() != Errno.EAFNOSUPPORT.value()) {
                throw e;
            }
        }
    }

    private boolean offer(ConnectionManager manager, Identifier request, CmEvent event) {
        try {
            if (offered == null || !offered.id.equals(request)) {
                offered = new ConnectionRequest(manager, request, event, options);
            }
            return requests.offer(offered);
        } catch (ResourceClosedException closing) {
            return false;
        }
    }

    private void rejectWaiting() {
        for (ConnectionRequest request = requests.take(); request != null; request = requests.take()) {
            request.close();
        }
    }

    /** The address that it listens on, with the port that it was given. */
    public InetSocketAddress localAddress() {
        return address;
    }

    /**
     * The requests, to poll, wait for or watch. It and the listener close together, which wakes a waiter, who throws.
     */
    public EventQueue<ConnectionRequest> requests() {
        return requests;
    }

    /**
     * Waits up to {@code timeout} for a request, and accepts it with a default queue pair and the listener's options. A
     * peer that stalls holds this up for the options' timeout, so a server of many takes {@link #requests} and accepts
     * them asynchronously.
     *
     * @return nothing if no request came, or none whose peer saw it through
     */
    public Optional<Connection> accept(Duration timeout) throws InterruptedException {
        Deadline deadline = Deadline.after(timeout);
        while (true) {
            Optional<ConnectionRequest> next = requests.await(deadline.remaining());
            if (next.isEmpty()) {
                return Optional.empty();
            }
            try (ConnectionRequest request = next.get();
                    Undo undo = new Undo()) {
                RcQueuePair pair = undo.acquire(request.rcQueuePair()::create, Resource::close);
                request.manager.defaultPairs.add(pair);
                return undo.keep(Optional.of(request.accept(pair)));
            } catch (ConnectionException peerGaveUp) {
                // One peer's failure is not the listener's.
            }
        }
    }

    void closeWith(Resource resource) {
        id.dependOn(resource);
    }

    /** Stops listening, and rejects the requests that have not been taken. */
    @Override
    public void close() {
        id.lifetime.close();
    }

    @Override
    public String toString() {
        return requests.toString();
    }
}
