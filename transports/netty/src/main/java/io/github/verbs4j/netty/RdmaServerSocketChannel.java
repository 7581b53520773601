package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.Acceptor;
import io.github.verbs4j.stream.internal.Stream;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Accepts {@link RdmaSocketChannel}s, at an RDMA device's IP address or the wildcard. A loopback address is refused.
 *
 * <p>As on TCP, a handshake is complete before its connection is accepted. So the connection's buffers are sized by
 * this channel's {@code SO_RCVBUF} and {@code SO_SNDBUF}, not by child options.
 */
public final class RdmaServerSocketChannel extends AbstractRdmaChannel implements ServerSocketChannel {
    private final ListenerConfig config = new ListenerConfig(this);
    private final AtomicBoolean acceptScheduled = new AtomicBoolean();
    private volatile @Nullable Acceptor acceptor;

    /** An unbound channel, for an event loop of {@link RdmaIoHandler#newFactory}. */
    public RdmaServerSocketChannel() {
        super(null);
    }

    @Override
    public ServerSocketChannelConfig config() {
        return config;
    }

    @Override
    public boolean isActive() {
        return open && acceptor != null;
    }

    @Override
    public @Nullable InetSocketAddress localAddress() {
        return local;
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return null;
    }

    @Override
    protected @Nullable SocketAddress remoteAddress0() {
        return null;
    }

    @Override
    protected void doBind(SocketAddress address) throws IOException {
        if (acceptor != null) {
            throw new AlreadyBoundException();
        }
        Acceptor listening = Acceptor.listen(ipAddress(address), config.settings(), this::scheduleAccept);
        local = listening.localAddress();
        acceptor = listening;
    }

    @Override
    void updateInterest() {
        if (reading) {
            scheduleAccept();
        }
    }

    private void scheduleAccept() {
        if (open && acceptScheduled.compareAndSet(false, true)) {
            later(this::accept);
        }
    }

    @SuppressWarnings("deprecation") // Netty's own API returns the deprecated Handle.
    private void accept() {
        acceptScheduled.set(false);
        Acceptor listening = acceptor;
        if (!open || !reading || !isRegistered() || listening == null) {
            return;
        }
        RecvByteBufAllocator.Handle quota = unsafe().recvBufAllocHandle();
        quota.reset(config);
        try {
            Stream stream = listening.poll();
            if (stream == null) {
                return;
            }
            do {
                quota.incMessagesRead(1);
                deliver(new RdmaSocketChannel(this, stream));
            } while (open && quota.continueReading() && (stream = listening.poll()) != null);
            quota.readComplete();
            pipeline().fireChannelReadComplete();
        } catch (IOException failure) {
            pipeline().fireChannelReadComplete();
            pipeline().fireExceptionCaught(failure);
        }
        finishReading();
    }

    @Override
    protected void doClose() {
        open = false;
        Acceptor listening = acceptor;
        if (listening != null) {
            listening.close();
        }
    }

    @Override
    protected void doDisconnect() {
        doClose();
    }

    @Override
    protected Object filterOutboundMessage(Object message) {
        throw new UnsupportedOperationException("A server channel cannot be written to");
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer messages) {
        throw new UnsupportedOperationException("A server channel cannot be written to");
    }

    @Override
    protected AbstractUnsafe newUnsafe() {
        return new AbstractUnsafe() {
            @Override
            public void connect(SocketAddress remote, @Nullable SocketAddress source, ChannelPromise promise) {
                safeSetFailure(promise, new UnsupportedOperationException("A server channel cannot connect"));
            }
        };
    }
}
