package io.github.verbs4j.tool.perftest;

import io.github.verbs4j.Context;
import io.github.verbs4j.Destination;
import io.github.verbs4j.GidEntry;
import io.github.verbs4j.LinkLayer;
import io.github.verbs4j.Port;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.exchange.Channel;
import io.github.verbs4j.tool.exchange.Exchange;
import io.github.verbs4j.tool.exchange.Greeting;
import io.github.verbs4j.tool.exchange.Keys;
import io.github.verbs4j.tool.exchange.PeerFailure;
import io.github.verbs4j.tool.exchange.TcpChannel;
import io.github.verbs4j.tool.measure.BenchmarkEnd;
import io.github.verbs4j.tool.measure.Site;
import java.net.InetAddress;
import java.util.Optional;

/** Reaches the peer over TCP, and connects each queue pair with the keys that the peer sends. */
final class TcpConnector implements Connector {
    private static final int PERFTEST_QUEUE_KEY = 0x11111111;

    private final PeerOptions options;
    private final PathOptions path;
    private final Optional<InetAddress> group;
    private final Context context;
    private final Port port;
    private final GidEntry gid;
    private final Channel channel;
    private boolean joined;

    private TcpConnector(
            PeerOptions options, PathOptions path, Optional<InetAddress> group, Context context, Runnable listening)
            throws InterruptedException {
        this.options = options;
        this.path = path;
        this.group = group;
        this.context = context;
        port = options.device.activePort(context);
        GidEntry usual = options.gid(port, group);
        if (usual.transport() == Transport.IWARP) {
            throw new Failure(context + " speaks iWARP, which connects only through the connection manager. Add -R.");
        }
        if (group.isPresent() && usual.transport() != Transport.ROCE_V2) {
            throw new Failure("-g needs RoCE v2, and " + port + " would use " + usual.transport() + ".");
        }
        TcpChannel tcp = options.isClient()
                ? options.reach(() -> TcpChannel.connect(options.serverAddress(), options.source(), options.patience()))
                : TcpChannel.accept(options.localAddress(), options.patience(), listening);
        channel = tcp;
        // Both ends must use one IP version, and a C peer does not take it from the TCP connection.
        gid = port.gidFor(tcp.peer())
                .filter(near -> options.gidIndex == null && near.transport() == usual.transport())
                .filter(near -> near.gid().isIpv4() == usual.gid().isIpv4()
                        && !near.gid().isLinkLocal())
                .orElse(usual);
    }

    /** If this end receives, it joins {@code group}. */
    static Connector open(PeerOptions options, PathOptions path, Optional<InetAddress> group, Runnable listening)
            throws InterruptedException {
        Context context = options.device.open();
        try {
            return new TcpConnector(options, path, group, context, listening);
        } catch (RuntimeException | InterruptedException e) {
            context.close();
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
        return Site.of(context, port, Optional.of(gid)).settled(agreed, PERFTEST_QUEUE_KEY);
    }

    /** Whether keys carry a GID. */
    private boolean isGlobal() {
        return port.linkLayer() != LinkLayer.INFINIBAND || port.lid() == 0 || options.gidIndex != null;
    }

    @Override
    public void beforeKeys(BenchmarkEnd end, Exchange exchange) {
        joined = group.isPresent() && end.workload().receives(end.isClient());
        if (joined) {
            ((UdQueuePair) end.pairs().getFirst()).joinMulticast(group.orElseThrow());
        }
    }

    @Override
    public Keys announce(Keys own) {
        if (joined) {
            return own.inGroup(Gid.of(group.orElseThrow()));
        }
        return isGlobal() ? own : own.withoutGid();
    }

    @Override
    public void afterKeys(BenchmarkEnd end, int index, Keys peer) {
        if (peer.gid().isPresent() != isGlobal()) {
            throw new PeerFailure("Only one end uses a GID. Use one link layer, and give -x to both ends or neither.");
        }
        if (peer.gid().filter(theirs -> theirs.isIpv4() != gid.gid().isIpv4()).isPresent()) {
            throw new PeerFailure("One end's GID is IPv4 and the other's is not. Choose with -x; devinfo lists them.");
        }
        Gid theirs = peer.gid().orElse(Gid.ZERO);
        if (end.pairs().get(index) instanceof UdQueuePair pair) {
            Destination destination = theirs.isMulticast()
                    ? pair.createDestination(theirs.toInetAddress())
                    : pair.createDestination(address(peer, end.address(index).mtu()));
            end.setTarget(index, path.applyTo(destination, pair, index));
        } else {
            end.connect(index, address(peer, end.address(index).mtu()), path.connection(index));
        }
    }

    private static QueuePairAddress address(Keys peer, Mtu mtu) {
        return QueuePairAddress.builder(peer.number())
                .sequenceNumber(peer.sequenceNumber())
                .lid(peer.lid())
                .gid(peer.gid().orElse(Gid.ZERO))
                .mtu(mtu)
                .readDepth(peer.readDepth())
                .queueKey(PERFTEST_QUEUE_KEY)
                .build();
    }

    @Override
    public void close() {
        try (Channel _ = channel) {
            context.close();
        }
    }
}
