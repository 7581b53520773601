package io.github.verbs4j.netty;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.stream.internal.Stream;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.ChannelOutputShutdownEvent;
import io.netty.channel.socket.ChannelOutputShutdownException;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NotYetConnectedException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A connection over RDMA that behaves as a {@code NioSocketChannel} does.
 *
 * <p>A write succeeds once its bytes are on their way to room that the peer has offered. Messages that were flushed
 * before {@link #close} or {@link #shutdownOutput} are still sent, as a socket's buffer would be, and the future of
 * either call completes after theirs.
 */
public final class RdmaSocketChannel extends AbstractRdmaChannel implements SocketChannel {
    private final ConnectionConfig config = new ConnectionConfig(this);
    private final Dialer dialer = new Dialer(this);

    /** Kept here because Netty forgets it as soon as closing begins. */
    private final ChannelOutboundBuffer messages = unsafe().outboundBuffer();

    volatile boolean inputShutdown;
    private volatile boolean outputShutdown;
    private volatile @Nullable InetSocketAddress remote;

    /** From connecting until the channel has closed. */
    private @Nullable StreamDriver driver;

    /** An unconnected channel, for an event loop of {@link RdmaIoHandler#newFactory}. */
    public RdmaSocketChannel() {
        super(null);
    }

    RdmaSocketChannel(RdmaServerSocketChannel parent, Stream accepted) {
        super(parent);
        config.inherit(accepted.settings());
        adopt(accepted);
    }

    @Override
    public SocketChannelConfig config() {
        return config;
    }

    @Override
    public @Nullable ServerSocketChannel parent() {
        return (ServerSocketChannel) super.parent();
    }

    @Override
    public boolean isActive() {
        return open && remote != null;
    }

    @Override
    public @Nullable InetSocketAddress localAddress() {
        return local;
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return remote;
    }

    @Override
    protected @Nullable SocketAddress remoteAddress0() {
        return remote;
    }

    @Override
    protected void doBind(SocketAddress address) throws IOException {
        dialer.bind(address);
    }

    void connected(Stream stream, ChannelPromise promise) {
        adopt(stream);
        joinedLoop();
        boolean wanted = promise.trySuccess();
        // Even if a listener has closed it, since channelInactive will follow.
        pipeline().fireChannelActive();
        if (!wanted) {
            closeNow();
        }
    }

    private void adopt(Stream stream) {
        config.applyTo(stream);
        driver = new StreamDriver(this, stream, messages);
        local = stream.localAddress();
        remote = stream.remoteAddress();
    }

    @Override
    void joinedLoop() {
        RdmaIoHandler handler = handler();
        if (handler != null && driver != null) {
            driver.join(handler);
        }
    }

    @Override
    void leavingLoop() {
        if (driver != null) {
            driver.leave();
        }
    }

    @Override
    void updateInterest() {
        if (driver != null) {
            driver.updateInterest();
        }
    }

    private StreamDriver requireDriver() throws ClosedChannelException {
        if (!open) {
            throw new ClosedChannelException();
        }
        if (driver == null) {
            throw new NotYetConnectedException();
        }
        return driver;
    }

    @Override
    public boolean isWritable() {
        return !outputShutdown && super.isWritable();
    }

    @Override
    public long bytesBeforeUnwritable() {
        return outputShutdown ? 0 : super.bytesBeforeUnwritable();
    }

    @Override
    protected Object filterOutboundMessage(Object message) throws ClosedChannelException {
        if (outputShutdown) {
            throw new ClosedChannelException();
        }
        return StreamWriter.queued(message, config);
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer flushed) throws Exception {
        requireDriver().write();
    }

    /** The stream has room again. */
    void resumeFlush() {
        ((SocketUnsafe) unsafe()).flushNow();
    }

    @Override
    public boolean isInputShutdown() {
        return inputShutdown || !isActive();
    }

    @Override
    public boolean isOutputShutdown() {
        return outputShutdown || !isActive();
    }

    @Override
    public boolean isShutdown() {
        return isInputShutdown() && isOutputShutdown();
    }

    @Override
    public ChannelFuture shutdownInput() {
        return shutdownInput(newPromise());
    }

    @Override
    public ChannelFuture shutdownInput(ChannelPromise promise) {
        onEventLoop(() -> stopInput(promise), promise);
        return promise;
    }

    @Override
    public ChannelFuture shutdownOutput() {
        return shutdownOutput(newPromise());
    }

    @Override
    public ChannelFuture shutdownOutput(ChannelPromise promise) {
        onEventLoop(() -> stopOutput(promise), promise);
        return promise;
    }

    @Override
    public ChannelFuture shutdown() {
        return shutdown(newPromise());
    }

    @Override
    public ChannelFuture shutdown(ChannelPromise promise) {
        ChannelFuture output = shutdownOutput();
        ChannelFuture input = shutdownInput();
        ChannelFuture _ = output.addListener(_ -> {
            ChannelFuture _ = input.addListener(_ -> {
                Throwable failure = output.isSuccess() ? input.cause() : output.cause();
                ChannelPromise _ = failure == null ? promise.setSuccess() : promise.setFailure(failure);
            });
        });
        return promise;
    }

    private interface Step {
        void run() throws ClosedChannelException;
    }

    /** What the step throws fails the promise. */
    private void onEventLoop(Step step, ChannelPromise promise) {
        if (!eventLoop().inEventLoop()) {
            eventLoop().execute(() -> onEventLoop(step, promise));
            return;
        }
        try {
            step.run();
        } catch (ClosedChannelException | RuntimeException | Error failure) {
            promise.tryFailure(failure);
        }
    }

    private void stopInput(ChannelPromise promise) throws ClosedChannelException {
        requireDriver().shutdownInput();
        promise.trySuccess();
    }

    private void stopOutput(ChannelPromise promise) throws ClosedChannelException {
        if (outputShutdown || !open) {
            throw new ClosedChannelException();
        }
        if (promise.setUncancellable()) {
            boolean putOff = driver != null && driver.closer.putOffShutdown(promise);
            outputShutdown = driver != null;
            if (!putOff) {
                finishShutdown(promise);
            }
        }
    }

    /** Shuts the output down now, whatever is left to send. */
    void finishShutdown(ChannelPromise promise) {
        if (open) {
            ((SocketUnsafe) unsafe()).shutdownOutput(promise);
        } else if (promise.trySuccess()) {
            // Netty refuses once the channel is closing. That is about to tell the peer, so only the rest is done here.
            Exception unsent = new ChannelOutputShutdownException("Channel output shutdown");
            messages.addFlush();
            while (!messages.isEmpty()) {
                messages.remove(unsent);
            }
            pipeline().fireUserEventTriggered(ChannelOutputShutdownEvent.INSTANCE);
        }
    }

    @Override
    protected void doShutdownOutput() throws ClosedChannelException {
        StreamDriver connected = requireDriver();
        boolean asked = outputShutdown;
        outputShutdown = true;
        connected.shutdownOutput(asked);
    }

    @Override
    protected void doClose() {
        open = false;
        dialer.close();
        if (driver != null) {
            driver.closer.close();
        }
    }

    @Override
    protected AbstractUnsafe newUnsafe() {
        return new SocketUnsafe();
    }

    /** Reaches the protected methods that Netty keeps for the event loop. */
    private final class SocketUnsafe extends AbstractUnsafe {
        @Override
        public void connect(SocketAddress peer, @Nullable SocketAddress source, ChannelPromise promise) {
            if (!promise.isDone() && ensureOpen(promise)) {
                dialer.connect(peer, source, config.settings(), promise);
            }
        }

        @Override
        protected void flush0() {
            if (driver == null || !driver.isAwaitingRoom()) {
                super.flush0();
            }
        }

        void flushNow() {
            super.flush0();
        }

        @Override
        protected @Nullable Executor prepareToClose() {
            open = false;
            try {
                return driver == null ? null : driver.closer.putOffClose();
            } catch (RuntimeException | Error failure) {
                // Netty would never close the channel if this threw.
                requireNonNull(driver).fail(failure);
                return null;
            }
        }
    }
}
