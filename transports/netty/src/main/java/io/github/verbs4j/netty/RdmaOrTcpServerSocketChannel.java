package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.pairing.DualListener;
import io.github.verbs4j.stream.internal.pairing.Policy;
import io.github.verbs4j.stream.internal.pairing.StreamSocket;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.DefaultServerSocketChannelConfig;
import io.netty.channel.socket.ServerSocketChannelConfig;
import io.netty.channel.socket.nio.NioChannelOption;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.ServerSocketChannel;
import org.jspecify.annotations.Nullable;

/**
 * Listens on a TCP port, and accepts {@link RdmaOrTcpSocketChannel}s: by RDMA from the clients that can, and by TCP
 * from all others. Nobody gets in by RDMA who could not connect by TCP.
 */
public final class RdmaOrTcpServerSocketChannel extends AbstractRdmaServerChannel {
    private final Policy policy = FallbackOptions.policy();
    private final ServerSocketChannel tcp = openTcp();
    private final Config config = new Config();
    private volatile @Nullable DualListener listener;

    /** An unbound channel, for an event loop of {@link RdmaIoHandler#newFactory}. */
    public RdmaOrTcpServerSocketChannel() {}

    private static ServerSocketChannel openTcp() {
        try {
            return ServerSocketChannel.open();
        } catch (IOException e) {
            throw new ChannelException("Failed to open a server socket.", e);
        }
    }

    @Override
    public ServerSocketChannelConfig config() {
        return config;
    }

    @Override
    protected void doBind(@Nullable SocketAddress address) throws IOException {
        if (local != null) {
            throw new AlreadyBoundException();
        }
        InetSocketAddress wanted = address == null ? new InetSocketAddress(0) : ipAddress(address);
        // Nobody can know a free port before it is bound, so its side port need not be there first.
        DualListener opened = wanted.getPort() == 0 ? null : open(wanted);
        try {
            tcp.bind(wanted, config.getBacklog()).configureBlocking(false);
            InetSocketAddress bound = (InetSocketAddress) tcp.getLocalAddress();
            opened = opened == null ? open(bound) : opened;
            opened.serve(tcp, Math.max(1, config.getBacklog()), this::scheduleAccept);
            listener = opened;
            local = bound;
        } finally {
            if (listener == null && opened != null) {
                opened.close();
            }
        }
    }

    private DualListener open(InetSocketAddress address) throws IOException {
        if (FallbackOptions.isUnderAgent()) {
            return DualListener.leavingChoiceToAgent();
        }
        FallbackOptions.announce();
        return DualListener.open(address, tcp.getOption(StandardSocketOptions.SO_REUSEPORT), policy);
    }

    @Override
    boolean acceptOne() throws IOException {
        DualListener listening = listener;
        DualListener.Accepted next = listening == null ? null : listening.poll();
        if (next == null) {
            return false;
        }
        try {
            StreamSocket rdma = next.rdma();
            if (rdma != null) {
                rdma.fitBuffers(config.getReceiveBufferSize(), 0);
            }
            deliver(new RdmaOrTcpSocketChannel(this, next));
            return true;
        } catch (RuntimeException | Error undelivered) {
            next.discard();
            throw undelivered;
        }
    }

    @Override
    protected void doClose() throws IOException {
        open = false;
        try (tcp) {
            DualListener listening = listener;
            if (listening != null) {
                listening.close();
            }
        }
    }

    /** NIO's options. */
    private final class Config extends DefaultServerSocketChannelConfig {
        /** Only NIO's own channel can apply a {@link NioChannelOption}. This one is never registered. */
        private final ChannelConfig nio = new NioServerSocketChannel(tcp).config();

        Config() {
            super(RdmaOrTcpServerSocketChannel.this, tcp.socket());
        }

        @Override
        public <T> boolean setOption(ChannelOption<T> option, T value) {
            return option instanceof NioChannelOption ? nio.setOption(option, value) : super.setOption(option, value);
        }

        @Override
        public <T> T getOption(ChannelOption<T> option) {
            return option instanceof NioChannelOption ? nio.getOption(option) : super.getOption(option);
        }

        @Override
        protected void autoReadCleared() {
            RdmaOrTcpServerSocketChannel.this.autoReadCleared();
        }
    }
}
