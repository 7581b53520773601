package io.github.verbs4j.tool.perftest;

import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.ConnectOptions;
import io.github.verbs4j.ConnectedQueuePair;
import io.github.verbs4j.Context;
import io.github.verbs4j.GidEntry;
import io.github.verbs4j.LinkLayer;
import io.github.verbs4j.Port;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.exchange.Channel;
import io.github.verbs4j.tool.exchange.Exchange;
import io.github.verbs4j.tool.exchange.Greeting;
import io.github.verbs4j.tool.exchange.Keys;
import io.github.verbs4j.tool.exchange.PeerFailure;
import io.github.verbs4j.tool.exchange.TcpChannel;
import io.github.verbs4j.tool.measure.Site;
import io.github.verbs4j.tool.measure.Station;
import io.github.verbs4j.tool.measure.Workload;

/** Meets over TCP, and connects each queue pair with the keys that the peer sends. */
final class DirectMeeting implements Meeting {
    private static final int PERFTEST_QUEUE_KEY = 0x11111111;

    private final PeerOptions options;
    private final Context context;
    private final Port port;
    private final GidEntry gid;
    private final Channel channel;

    private DirectMeeting(PeerOptions options, Context context, Runnable listening) throws InterruptedException {
        this.options = options;
        this.context = context;
        port = options.device.activePort(context);
        GidEntry usual = options.gid(port);
        if (usual.transport() == Transport.IWARP) {
            throw new Failure(context + " speaks iWARP, which connects only through the connection manager. Add -R.");
        }
        TcpChannel tcp = options.isClient()
                ? options.reach(() -> TcpChannel.connect(options.serverAddress(), options.patience()))
                : TcpChannel.accept(options.port, options.patience(), listening);
        channel = tcp;
        // Both ends must use one IP version, and a C peer does not take it from the TCP connection.
        gid = port.gidFor(tcp.peer())
                .filter(near -> options.gidIndex == null && near.transport() == usual.transport())
                .filter(near -> near.gid().isIpv4() == usual.gid().isIpv4()
                        && !near.gid().isLinkLocal())
                .orElse(usual);
    }

    static Meeting open(PeerOptions options, Runnable listening) throws InterruptedException {
        Context context = options.device.open();
        try {
            return new DirectMeeting(options, context, listening);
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
        return new Site(context, port, gid, agreed.mtu(), agreed.page(), agreed.cacheLine(), PERFTEST_QUEUE_KEY);
    }

    @Override
    public boolean isGlobal() {
        return port.linkLayer() != LinkLayer.INFINIBAND || port.lid() == 0 || options.gidIndex != null;
    }

    @Override
    public void beforeKeys(Station station, Workload workload, Exchange exchange) {
        // Nothing can be connected without them.
    }

    @Override
    public void afterKeys(Station station, int lane, Keys peer) {
        if (peer.gid().isPresent() != isGlobal()) {
            throw new PeerFailure("Only one end uses a GID. Use one link layer, and give -x to both ends or neither.");
        }
        if (peer.gid().filter(theirs -> theirs.isIpv4() != gid.gid().isIpv4()).isPresent()) {
            throw new PeerFailure("One end's GID is IPv4 and the other's is not. Choose with -x; devinfo lists them.");
        }
        QueuePairAddress address = QueuePairAddress.builder(peer.number())
                .sequenceNumber(peer.sequenceNumber())
                .lid(peer.lid())
                .gid(peer.gid().orElse(Gid.ZERO))
                .mtu(station.address(lane).mtu())
                .readDepth(peer.readDepth())
                .queueKey(PERFTEST_QUEUE_KEY)
                .build();
        if (station.pairs().get(lane) instanceof UdQueuePair pair) {
            station.aim(lane, Meeting.withServiceLevel(pair, pair.createDestination(address), options.serviceLevel));
        } else {
            ConnectOptions path = ConnectOptions.defaults()
                    .withAckTimeout(options.ackTimeout())
                    .withServiceLevel(requireNonNullElse(options.serviceLevel, 0));
            ((ConnectedQueuePair) station.pairs().get(lane)).connect(address, path);
        }
    }

    @Override
    public void close() {
        try (Channel _ = channel) {
            context.close();
        }
    }
}
