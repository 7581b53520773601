package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.pairing.StreamSocket;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NotYetConnectedException;
import java.nio.channels.SocketChannel;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What an {@link RdmaOrTcpSocketChannel} shows Netty's NIO code in place of the JDK's channel, until it has fallen back
 * to TCP. Bytes go to a stream, and the JDK's channel only holds the options and the port. It has what that code calls,
 * and is served by a {@link StandInRegistration}, never by a selector.
 */
final class StandInChannel extends SocketChannel {
    private final SocketChannel tcp;
    private volatile @Nullable StreamSocket rdma;
    private volatile boolean inputShutdown;
    private volatile boolean outputShutdown;

    /** Netty asks this for the state. It is never bound or connected, so it takes no descriptor. */
    private final Socket state = new Socket() {
        @Override
        public boolean isInputShutdown() {
            return inputShutdown;
        }

        @Override
        public boolean isOutputShutdown() {
            return outputShutdown;
        }

        @Override
        public @Nullable SocketAddress getLocalSocketAddress() {
            return StandInChannel.this.getLocalAddress();
        }

        @Override
        public @Nullable SocketAddress getRemoteSocketAddress() {
            return getRemoteAddress();
        }
    };

    StandInChannel(SocketChannel tcp) {
        super(tcp.provider());
        this.tcp = tcp;
    }

    void connected(StreamSocket connection) {
        rdma = connection;
    }

    /** Null until it has connected. */
    @Nullable
    StreamSocket connection() {
        return rdma;
    }

    private StreamSocket requireConnection() throws ClosedChannelException {
        StreamSocket connection = rdma;
        if (!isOpen()) {
            throw new ClosedChannelException();
        }
        if (connection == null) {
            throw new NotYetConnectedException();
        }
        return connection;
    }

    @Override
    public int read(ByteBuffer target) throws IOException {
        return requireConnection().read(target);
    }

    @Override
    public long read(ByteBuffer[] targets, int offset, int length) throws IOException {
        return requireConnection().read(targets, offset, length);
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        return requireConnection().write(source, true);
    }

    @Override
    public long write(ByteBuffer[] sources, int offset, int length) throws IOException {
        return requireConnection().write(sources, offset, length, true);
    }

    @Override
    public SocketChannel shutdownInput() throws IOException {
        requireConnection().stream().shutdownInput();
        inputShutdown = true;
        return this;
    }

    @Override
    public SocketChannel shutdownOutput() throws IOException {
        requireConnection().stream().shutdownOutput();
        outputShutdown = true;
        return this;
    }

    @Override
    protected void implCloseSelectableChannel() throws IOException {
        try (tcp) {
            StreamSocket connection = rdma;
            if (connection != null) {
                connection.close(tcp.socket().getSoLinger());
            }
        }
    }

    @Override
    public Socket socket() {
        return state;
    }

    @Override
    public boolean isConnected() {
        return rdma != null && isOpen();
    }

    @Override
    public boolean isConnectionPending() {
        return false;
    }

    @Override
    public boolean connect(SocketAddress peer) {
        throw new UnsupportedOperationException("Its Netty channel connects it");
    }

    @Override
    public boolean finishConnect() {
        return isConnected();
    }

    @Override
    public @Nullable SocketAddress getLocalAddress() {
        StreamSocket connection = rdma;
        return connection == null ? tcp.socket().getLocalSocketAddress() : connection.local();
    }

    @Override
    public @Nullable SocketAddress getRemoteAddress() {
        StreamSocket connection = rdma;
        return connection == null ? null : connection.remote();
    }

    @Override
    public SocketChannel bind(@Nullable SocketAddress address) throws IOException {
        tcp.bind(address);
        return this;
    }

    @Override
    public <T> SocketChannel setOption(SocketOption<T> option, T value) throws IOException {
        tcp.setOption(option, value);
        return this;
    }

    @Override
    public <T> T getOption(SocketOption<T> option) throws IOException {
        return tcp.getOption(option);
    }

    @Override
    public Set<SocketOption<?>> supportedOptions() {
        return tcp.supportedOptions();
    }

    @Override
    protected void implConfigureBlocking(boolean block) {
        throw new UnsupportedOperationException("It never blocks");
    }
}
