package io.github.verbs4j.cm;

import static io.github.verbs4j.bindings.generated.Constants.RDMA_PS_TCP;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_PS_UDP;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.Destination;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Failures;
import io.github.verbs4j.internal.tracking.Roots;
import io.github.verbs4j.internal.waiting.Mailbox;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Connects and listens by IP address and port: an {@code rdma_event_channel}. Closing it closes its listeners and
 * connections. Any thread may use it, and a slow or failing connection holds up no other.
 *
 * <p>The device is known only once an address is resolved or a request arrives, so connecting has stages:
 * {@link #resolve} or take a {@link ConnectionRequest}; build a queue pair on that device; then connect or accept.
 * {@link #connect} and {@link Listener#accept} do it all with a default queue pair.
 *
 * <p>Queue pairs are the caller's own, on the caller's contexts, not librdmacm's. So memory that was registered earlier
 * works on a connection.
 */
public final class ConnectionManager implements AutoCloseable {
    private static final int EVENT_BACKLOG = 1 << 16;

    final Domains domains;
    final EventChannel channel;
    final DefaultPairs defaultPairs = new DefaultPairs();

    private ConnectionManager(Lifetime lifetime, Domains domains) {
        this.domains = domains;
        channel = new EventChannel(lifetime);
        if (Roots.areWatched()) {
            Roots.opened(new Roots.Root(this, lifetime::isOpen, this::holdings));
        }
    }

    /**
     * Opens a manager: {@code rdma_create_event_channel}.
     *
     * @param domains the domains for default queue pairs, at most one for each device. For any other device the manager
     *     opens one, which closes with it.
     */
    public static ConnectionManager open(ProtectionDomain... domains) {
        Domains given = new Domains(domains);
        return Lifetime.createRoot(lifetime -> new ConnectionManager(lifetime, given));
    }

    /** Its listeners, endpoints, memberships and subscriptions that are open. */
    private List<AutoCloseable> holdings() {
        List<AutoCloseable> open = new ArrayList<>();
        for (Identifier id : channel.lifetime.dependants(Lifetime.Rank.ORDINARY, Identifier.class)) {
            id.holder().ifPresent(open::add);
        }
        open.addAll(channel.lifetime.dependants(Lifetime.Rank.SUBSCRIPTION, AutoCloseable.class));
        return open;
    }

    /** Listens for connections with the default options. */
    public Listener listen(InetSocketAddress local) {
        return listen(local, CmOptions.defaults());
    }

    /**
     * Listens for connections: {@code rdma_listen}. Port 0 takes a free one. Either wildcard address takes every
     * device, over IPv4 and IPv6. A loopback address is refused, since the kernel would not keep other hosts out.
     */
    public Listener listen(InetSocketAddress local, CmOptions options) {
        return Listener.open(this, local, options, RDMA_PS_TCP());
    }

    /** Resolves with the default options. */
    public Route resolve(InetSocketAddress peer) throws InterruptedException {
        return resolve(peer, CmOptions.defaults());
    }

    /**
     * Finds the device and the path to a peer: {@code rdma_resolve_addr} and {@code rdma_resolve_route}.
     *
     * @throws ConnectionException saying which of them failed
     */
    public Route resolve(InetSocketAddress peer, CmOptions options) throws InterruptedException {
        return new Attempt<Route>(options.deadline()).run(resolving(peer, options));
    }

    private Consumer<Attempt<Route>> resolving(InetSocketAddress peer, CmOptions options) {
        return attempt -> Route.resolve(attempt, this, peer, options, RDMA_PS_TCP(), attempt::succeed);
    }

    /** As {@link #resolve}, without blocking. */
    public CompletableFuture<Route> resolveAsync(InetSocketAddress peer, CmOptions options) {
        return start(new Attempt<>(options.deadline()), resolving(peer, options), peer, options);
    }

    /** Connects with the default options. */
    public Connection connect(InetSocketAddress peer) throws InterruptedException {
        return connect(peer, CmOptions.defaults());
    }

    /**
     * Resolves, makes a default queue pair and connects it, all within the options' timeout.
     *
     * @throws ConnectionException saying what failed
     */
    public Connection connect(InetSocketAddress peer, CmOptions options) throws InterruptedException {
        return new Attempt<Connection>(options.deadline())
                .run(connecting(peer, options))
                .watched();
    }

    private Consumer<Attempt<Connection>> connecting(InetSocketAddress peer, CmOptions options) {
        return attempt -> Route.resolve(attempt, this, peer, options, RDMA_PS_TCP(), route -> {
            RcQueuePair pair = attempt.undo.acquire(route.rcQueuePair()::create, made -> route.id.cleanUp(made::close));
            defaultPairs.add(pair);
            route.connecting(pair, options).accept(attempt);
        });
    }

    /** As {@link #connect}, without blocking. */
    public CompletableFuture<Connection> connectAsync(InetSocketAddress peer, CmOptions options) {
        return start(new Attempt<>(options.deadline()), connecting(peer, options), peer, options);
    }

    /**
     * Answers every {@link #lookUp} of {@code local} with the number of {@code pair}, until the result or the pair is
     * closed. The pair must have the {@linkplain QueuePairAddress#DEFAULT_QUEUE_KEY default Q_Key}, as for
     * {@link #join}.
     */
    public Publication publish(InetSocketAddress local, UdQueuePair pair, CmOptions options) {
        return Publication.open(this, local, pair, options);
    }

    /**
     * Asks a peer which UD queue pair serves a port, and makes an address handle for it: {@code rdma_connect} for
     * datagrams.
     */
    public Destination lookUp(InetSocketAddress peer, UdQueuePair pair, CmOptions options) throws InterruptedException {
        return new Attempt<Destination>(options.deadline())
                .run(attempt -> Route.resolve(
                        attempt, this, peer, options, RDMA_PS_UDP(), route -> route.lookUp(attempt, pair, options)));
    }

    /** Joins a multicast group and attaches {@code pair} to it, on InfiniBand or RoCE: {@code rdma_join_multicast}. */
    public CmMembership join(InetAddress group, UdQueuePair pair, CmOptions options) throws InterruptedException {
        return CmMembership.join(this, group, pair, options);
    }

    /**
     * Subscribes to the outcomes of the {@code Async} methods and to disconnections, for an event loop. It keeps up to
     * 65,536 that have not been taken, and closes rather than drop one. Requests come through
     * {@link Listener#requests}.
     */
    public EventQueue<ConnectionEvent> subscribe() {
        return Mailbox.subscribe(channel.lifetime, EVENT_BACKLOG);
    }

    void announce(ConnectionEvent event) {
        Mailbox.publish(channel.lifetime, event);
    }

    /** Runs {@code first} and the steps that follow it in the background. */
    <E extends Endpoint> CompletableFuture<E> start(
            Attempt<E> attempt, Consumer<Attempt<E>> first, InetSocketAddress peer, CmOptions options) {
        channel.lifetime.requireOpen();
        return new AsyncAttempt<>(this, attempt, first, requireNonNull(peer, "peer"), options.executor()).start();
    }

    /**
     * Closes its listeners, ends its connections, and closes the default queue pairs and the contexts that it made. A
     * queue pair that the caller built stays open, with its requests flushed.
     */
    @Override
    public void close() {
        Failures failures = new Failures();
        failures.run(channel.lifetime::close);
        failures.run(defaultPairs::close);
        failures.run(domains::close);
        failures.throwIfAny();
    }

    @Override
    public String toString() {
        return "the connection manager";
    }
}
