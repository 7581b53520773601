package io.github.verbs4j.tool.perftest;

import io.github.verbs4j.Destination;
import io.github.verbs4j.GidEntry;
import io.github.verbs4j.Port;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.ConnectionRequest;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.cm.Route;
import io.github.verbs4j.tool.exchange.Channel;
import io.github.verbs4j.tool.exchange.Exchange;
import io.github.verbs4j.tool.exchange.Greeting;
import io.github.verbs4j.tool.exchange.Keys;
import io.github.verbs4j.tool.exchange.PeerFailure;
import io.github.verbs4j.tool.exchange.QueuePairChannel;
import io.github.verbs4j.tool.measure.BenchmarkEnd;
import io.github.verbs4j.tool.measure.Direction;
import io.github.verbs4j.tool.measure.Site;
import io.github.verbs4j.tool.measure.Workload;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Connects through the connection manager: one connection for the exchange, then one for each queue pair. */
final class CmConnector implements Connector {
    private final PeerOptions options;
    private final ConnectionManager manager;
    private final PathOptions flags;
    private final CmOptions path;
    private final @Nullable Listener listener;
    private final QueuePairChannel channel;
    private final Port port;
    private @Nullable InetAddress calledAt;

    private CmConnector(
            PeerOptions options,
            PathOptions flags,
            ConnectionManager manager,
            Runnable listening,
            Consumer<String> warn)
            throws InterruptedException {
        this.options = options;
        this.manager = manager;
        this.flags = flags;
        CmOptions unbound = flags.managed(options.patience());
        path = options.source()
                .filter(_ -> options.isClient())
                .map(unbound::withSource)
                .orElse(unbound);
        if (options.isClient()) {
            listener = null;
            channel = options.reach(() -> ifListening(this::call));
        } else {
            listener = manager.listen(options.localAddress(), path);
            listening.run();
            Optional<ConnectionRequest> request = Optional.empty();
            while (request.isEmpty()) {
                request = listener.requests().await(Duration.ofDays(1));
            }
            calledAt = request.get().localAddress().getAddress();
            channel = new QueuePairChannel(request.get(), options.patience());
            request.get().accept(channel.queuePair(), path);
        }
        port = channel.queuePair().context().port(channel.queuePair().port());
        String device = channel.queuePair().context().device().name();
        if (!options.device.name().orElse(device).equals(device)
                || options.device.portNumber().orElse(port.number()) != port.number()) {
            warn.accept(
                    "-d and -i have no effect with -R, where the address chooses the device. It chose " + port + ".");
        }
    }

    static Connector open(PeerOptions options, PathOptions flags, Runnable listening, Consumer<String> warn)
            throws InterruptedException {
        // The address will choose the device, but one that is missing is best reported now.
        options.device.open().close();
        ConnectionManager manager = ConnectionManager.open();
        try {
            return new CmConnector(options, flags, manager, listening, warn);
        } catch (RuntimeException | InterruptedException e) {
            manager.close();
            throw e;
        }
    }

    private QueuePairChannel call() throws InterruptedException {
        try (Route route = manager.resolve(options.serverAddress(), path)) {
            QueuePairChannel opened = new QueuePairChannel(route, options.patience());
            try {
                route.connect(opened.queuePair(), path);
                return opened;
            } catch (ConnectionException e) {
                opened.close();
                throw e;
            }
        }
    }

    private interface Call<T> {
        T make() throws InterruptedException;
    }

    /** perftest listens for the queue pairs only after it has told the client to go ahead, so a first try can fail. */
    private static <T> Optional<T> ifListening(Call<T> call) throws InterruptedException {
        try {
            return Optional.of(call.make());
        } catch (ConnectionException e) {
            if (e.reason() == ConnectionException.Reason.NO_LISTENER
                    || e.reason() == ConnectionException.Reason.REJECTED) {
                return Optional.empty();
            }
            throw e;
        }
    }

    @Override
    public Channel channel() {
        return channel;
    }

    @Override
    public Port port() {
        return port;
    }

    @Override
    public Site site(Greeting agreed) {
        RcQueuePair pair = channel.queuePair();
        GidEntry gid = pair.transport() == Transport.IWARP
                ? options.gid(port, Optional.empty())
                : port.gid(
                        pair.query().path().map(AddressVector::sourceGidIndex).orElse(0));
        return Site.of(pair.context(), port, Optional.of(gid)).settled(agreed, QueuePairAddress.DEFAULT_QUEUE_KEY);
    }

    @Override
    public Keys announce(Keys own) {
        return own;
    }

    @Override
    public void beforeKeys(BenchmarkEnd end, Exchange exchange) throws InterruptedException {
        Workload workload = end.workload();
        if (end.pairs().getFirst() instanceof UdQueuePair pair) {
            findDatagramPeer(end, pair, workload.posts(workload.direction() == Direction.REVERSED), exchange);
        } else {
            exchange.swap(Keys.NONE);
            for (QueuePair pair : end.pairs()) {
                connect((RcQueuePair) pair);
            }
        }
        exchange.swap(Keys.NONE);
    }

    private void connect(RcQueuePair pair) throws InterruptedException {
        if (listener != null) {
            listener.requests()
                    .await(options.patience())
                    .orElseThrow(() -> PeerFailure.silent(options.patience()))
                    .accept(pair, path);
            return;
        }
        options.reach(() -> ifListening(() -> {
            try (Route route = manager.resolve(options.serverAddress(), path)) {
                pair.reset();
                return route.connect(pair, path);
            }
        }));
    }

    /** A look-up tells only the client where to send. If the server sends too, the client introduces itself. */
    private void findDatagramPeer(BenchmarkEnd end, UdQueuePair pair, boolean serverSends, Exchange exchange)
            throws InterruptedException {
        if (options.isClient()) {
            exchange.swap(Keys.NONE);
            Destination server =
                    options.reach(() -> ifListening(() -> manager.lookUp(options.serverAddress(), pair, path)));
            end.setTarget(0, flags.applyTo(server, pair, 0));
            if (serverSends) {
                end.introduceTo(server, options.patience());
            }
            return;
        }
        end.postReceives();
        // On every address it would clash with the listener on any iWARP device, where both take the TCP port.
        manager.publish(new InetSocketAddress(calledAt, options.port), pair, path);
        exchange.swap(Keys.NONE);
        if (serverSends) {
            end.setTarget(0, flags.applyTo(end.awaitIntroduction(options.patience()), pair, 0));
        }
    }

    @Override
    public void afterKeys(BenchmarkEnd end, int index, Keys peer) {
        // The queue pairs are connected already.
    }

    @Override
    public void close() {
        manager.close();
    }
}
