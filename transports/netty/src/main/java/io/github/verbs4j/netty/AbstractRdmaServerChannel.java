package io.github.verbs4j.netty;

import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ServerSocketChannel;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * What listeners share: another thread makes the connections, and a task on the event loop gives them to the pipeline.
 */
abstract class AbstractRdmaServerChannel extends AbstractRdmaChannel implements ServerSocketChannel {
    /** Spares the event loop a task for each connection of a burst. A second task now and then does no harm. */
    private volatile boolean acceptScheduled;

    AbstractRdmaServerChannel() {
        super(null);
    }

    /** Has a waiting connection {@linkplain #deliver delivered}, and returns false if there is none. */
    abstract boolean acceptOne() throws IOException;

    @Override
    public boolean isActive() {
        return open && local != null;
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
    void updateInterest() {
        if (reading) {
            scheduleAccept();
        }
    }

    /** For any thread that has made a connection. */
    final void scheduleAccept() {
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
            if (isActive() && reading && isRegistered() && acceptSome()) {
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
    private boolean acceptSome() throws IOException {
        RecvByteBufAllocator.Handle quota = unsafe().recvBufAllocHandle();
        quota.reset(config());
        if (!acceptOne()) {
            return false;
        }
        do {
            quota.incMessagesRead(1);
        } while (open && quota.continueReading() && acceptOne());
        quota.readComplete();
        return true;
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
