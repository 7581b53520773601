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
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Accepts {@link RdmaSocketChannel}s, at an RDMA device's IP address or the wildcard. A loopback address is refused.
 *
 * <p>As on TCP, a handshake is complete before its connection is accepted. The handshake fixes the traffic class, so
 * that is this channel's {@code IP_TOS}, not a child option.
 */
public final class RdmaServerSocketChannel extends AbstractRdmaChannel implements ServerSocketChannel {
    private final ListenerConfig config = new ListenerConfig(this);
    private volatile @Nullable Acceptor acceptor;

    /** Spares the event loop a task for each connection of a burst. A second task now and then does no harm. */
    private volatile boolean acceptScheduled;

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
        acceptor = listening;
        local = listening.localAddress();
    }

    @Override
    void updateInterest() {
        if (reading) {
            scheduleAccept();
        }
    }

    private void scheduleAccept() {
        if (open && !acceptScheduled) {
            acceptScheduled = true;
            try {
                later(this::accept);
            } catch (Error unscheduled) {
                acceptScheduled = false;
                throw unscheduled;
            }
        }
    }

    private void accept() {
        acceptScheduled = false;
        try {
            Acceptor listening = acceptor;
            if (open && reading && isRegistered() && listening != null && acceptFrom(listening)) {
                pipeline().fireChannelReadComplete();
                finishReading();
            }
        } catch (IOException | RuntimeException | Error failure) {
            pipeline().fireChannelReadComplete();
            pipeline().fireExceptionCaught(failure);
            finishReading();
        }
    }

    /** Gives the pipeline as many connections as its allocator allows in one round. Returns whether there were any. */
    @SuppressWarnings("deprecation") // Netty's own API returns the deprecated Handle.
    private boolean acceptFrom(Acceptor listening) throws IOException {
        RecvByteBufAllocator.Handle quota = unsafe().recvBufAllocHandle();
        quota.reset(config);
        Stream stream = listening.poll();
        if (stream == null) {
            return false;
        }
        do {
            try {
                quota.incMessagesRead(1);
                deliver(new RdmaSocketChannel(this, stream));
            } catch (RuntimeException | Error undelivered) {
                stream.discard();
                throw undelivered;
            }
        } while (open && quota.continueReading() && (stream = listening.poll()) != null);
        quota.readComplete();
        return true;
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

            // Netty insists that the channel is then closed, even if doClose throws.
            @Override
            protected @Nullable Executor prepareToClose() {
                open = false;
                return null;
            }
        };
    }
}
