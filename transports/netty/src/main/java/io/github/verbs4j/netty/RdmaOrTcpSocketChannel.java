package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.Settings;
import io.github.verbs4j.stream.internal.pairing.Dial;
import io.github.verbs4j.stream.internal.pairing.DualListener;
import io.github.verbs4j.stream.internal.pairing.Policy;
import io.github.verbs4j.stream.internal.pairing.StreamSocket;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.IoEventLoop;
import io.netty.channel.nio.NioIoOps;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A {@link NioSocketChannel} that connects by RDMA if its peer can, and by TCP otherwise. It takes and reports TCP's
 * addresses either way. The peer that can is an {@link RdmaOrTcpServerSocketChannel}, or a JVM under the agent.
 */
public final class RdmaOrTcpSocketChannel extends NioSocketChannel {
    private final SocketChannel tcp = super.javaChannel();
    private final Policy policy = FallbackOptions.policy();

    /** Null once it is on TCP. */
    private volatile @Nullable StandInChannel standIn;

    // From the start of connecting to its end.
    private volatile @Nullable Dial dial;
    private @Nullable Exception failure;

    /** An unconnected channel, for an event loop of {@link RdmaIoHandler#newFactory}. */
    public RdmaOrTcpSocketChannel() {
        standIn = FallbackOptions.isUnderAgent() ? null : new StandInChannel(tcp);
    }

    RdmaOrTcpSocketChannel(RdmaOrTcpServerSocketChannel parent, DualListener.Accepted accepted) {
        super(parent, accepted.tcp());
        StreamSocket connection = accepted.rdma();
        if (connection != null) {
            StandInChannel rdma = new StandInChannel(tcp);
            rdma.connected(connection);
            standIn = rdma;
        }
    }

    /** Whether it is open, and connected by RDMA. */
    public boolean isOnRdma() {
        if (FallbackOptions.isUnderAgent()) {
            return FallbackOptions.agentHasPutOnRdma(tcp);
        }
        StandInChannel rdma = standIn;
        return rdma != null && rdma.connection() != null && isOpen();
    }

    @Override
    protected SocketChannel javaChannel() {
        StandInChannel rdma = standIn;
        return rdma == null ? super.javaChannel() : rdma;
    }

    /** Netty fires {@code channelActive} only if this changes as it finishes connecting. */
    @Override
    public boolean isActive() {
        return dial == null && super.isActive();
    }

    @Override
    protected boolean isCompatible(EventLoop loop) {
        return loop instanceof IoEventLoop io && io.isIoType(RdmaIoHandler.class);
    }

    @Override
    protected boolean doConnect(SocketAddress remote, @Nullable SocketAddress local) throws Exception {
        if (standIn == null) {
            return super.doConnect(remote, local);
        }
        if (local != null) {
            tcp.bind(local);
        }
        try {
            if (isActive()) {
                throw new AlreadyConnectedException();
            }
            start(withoutWildcard(AbstractRdmaChannel.ipAddress(remote)));
            return false;
        } catch (IOException | RuntimeException | Error refused) {
            doClose();
            throw refused;
        }
    }

    private static InetSocketAddress withoutWildcard(InetSocketAddress peer) {
        InetAddress host = peer.getAddress();
        InetAddress loopback = InetAddress.ofLiteral(host.getAddress().length == Integer.BYTES ? "127.0.0.1" : "::1");
        return host.isAnyLocalAddress() ? new InetSocketAddress(loopback, peer.getPort()) : peer;
    }

    private void start(InetSocketAddress peer) throws IOException {
        Dial started = Dial.start(new UserSocket(tcp), peer, Settings.DEFAULTS, policy);
        dial = started;
        started.whenDecided(() -> later(() -> decided(started, peer)));
        int timeout = config().getConnectTimeoutMillis();
        if (timeout > 0 && started.isTrying()) {
            var halfTime = eventLoop().schedule(started::hurry, timeout / 2, TimeUnit.MILLISECONDS);
            started.whenDecided(() -> halfTime.cancel(false));
        }
    }

    private void later(Runnable task) {
        try {
            eventLoop().execute(task);
        } catch (RejectedExecutionException shutDown) {
            // The event loop has closed the channel, which has given the attempt up.
        }
    }

    private void decided(Dial decision, InetSocketAddress peer) {
        StandInChannel rdma = standIn;
        // As on NIO, a channel that leaves its event loop does not go on connecting.
        if (rdma == null || !isOpen() || !isRegistered() || !eventLoop().inEventLoop()) {
            return;
        }
        try {
            if (decision.isTrying()) {
                FallbackOptions.announce();
            }
            StreamSocket connection = decision.finish();
            if (connection == null) {
                standIn = null;
            } else {
                rdma.connected(connection);
                connection.fitBuffers(config().getReceiveBufferSize(), config().getSendBufferSize());
            }
            registerAgain();
            if (connection == null && !tcp.connect(peer)) {
                addAndSubmit(NioIoOps.CONNECT);
                return;
            }
        } catch (Exception refused) {
            failure = refused;
        }
        unsafe().finishConnect();
    }

    /** The event loop looks at {@link #javaChannel} only as it registers it. On the loop that is done at once. */
    private void registerAgain() throws Exception {
        int interest = registration().<SelectionKey>attachment().interestOps();
        doDeregister();
        ChannelPromise registered = newPromise();
        doRegister(registered);
        registered.sync();
        registration().submit(NioIoOps.valueOf(interest));
    }

    @Override
    protected void doFinishConnect() throws Exception {
        Dial ended = dial;
        try {
            if (failure != null) {
                throw failure;
            }
            super.doFinishConnect();
        } catch (Exception refused) {
            if (ended != null && standIn == null) {
                ended.tcpFailed();
            }
            // Netty finishes closing a channel that it finds closed. This one's promise must get the true cause.
            javaChannel().close();
            throw refused;
        }
        dial = null;
        if (ended != null && standIn == null) {
            ended.tcpConnected();
        }
    }

    @Override
    protected void doClose() throws Exception {
        if (dial != null) {
            dial.cancel();
        }
        super.doClose();
    }

    private record UserSocket(SocketChannel tcp) implements Dial.UserSocket {
        @Override
        public @Nullable InetSocketAddress localAddress() throws IOException {
            return (InetSocketAddress) tcp.getLocalAddress();
        }

        @Override
        public boolean reuseAddress(boolean on) throws IOException {
            boolean former = tcp.getOption(StandardSocketOptions.SO_REUSEADDR);
            tcp.setOption(StandardSocketOptions.SO_REUSEADDR, on);
            return former;
        }

        @Override
        public void bind(InetSocketAddress address) throws IOException {
            tcp.bind(address);
        }
    }
}
