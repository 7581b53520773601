package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.Connector;
import io.github.verbs4j.stream.internal.Reactor;
import io.github.verbs4j.stream.internal.Stream;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.FileRegion;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A connection over RDMA that behaves as a {@code NioSocketChannel} does. {@code SO_RCVBUF} and {@code SO_SNDBUF} size
 * the memory that it registers, and count only before it connects.
 */
public final class RdmaSocketChannel extends AbstractRdmaChannel implements SocketChannel {
    private final ConnectionConfig config = new ConnectionConfig(this);

    private volatile @Nullable InetSocketAddress remote;
    private volatile boolean inputShutdown;
    private volatile boolean outputShutdown;

    /** While connecting. */
    private @Nullable Attempt attempt;

    /** From connecting until closing begins. */
    private @Nullable Connection connection;

    /** While it has a connection and an event loop. */
    private Reactor.@Nullable Key key;

    private boolean awaitingRoom;

    private record Attempt(CompletableFuture<Stream> outcome, ChannelPromise promise, InetSocketAddress remote) {}

    private record Connection(Stream stream, StreamWriter writer) {}

    /** An unconnected channel, for an event loop of {@link RdmaIoHandler#newFactory}. */
    public RdmaSocketChannel() {
        super(null);
    }

    RdmaSocketChannel(RdmaServerSocketChannel parent, Stream accepted) {
        super(parent);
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

    /** The address is taken only on connecting, when the device is known. */
    @Override
    protected void doBind(SocketAddress address) {
        if (local != null) {
            throw new AlreadyBoundException();
        }
        local = ipAddress(address);
    }

    private void adopt(Stream stream) {
        connection = new Connection(stream, new StreamWriter(stream));
        config.fixBuffers(stream.settings());
        local = stream.localAddress();
        remote = stream.remoteAddress();
    }

    @Override
    void joinedLoop() {
        RdmaIoHandler handler = handler();
        if (handler != null && connection != null) {
            key = handler.reactor.register(connection.stream, ((SocketUnsafe) unsafe())::ready);
            applyKeepAlive();
            updateInterest();
        }
    }

    @Override
    protected void doDeregister() {
        leaveReactor();
        super.doDeregister();
    }

    private void leaveReactor() {
        if (key != null) {
            key.cancel();
            key = null;
        }
    }

    void applyKeepAlive() {
        if (connection != null) {
            connection.stream.keepAlive(config.keepAlivePeriod());
        }
    }

    @Override
    void updateInterest() {
        if (key == null || connection == null) {
            return;
        }
        int interest = awaitingRoom ? Stream.WRITABLE : 0;
        if (!inputShutdown && reading) {
            interest |= Stream.READABLE;
        } else if (!inputShutdown && config.isAllowHalfClosure() && connection.stream.available() == 0) {
            // Netty's tests expect the peer's half-closure to be reported unasked, once its bytes have been read.
            interest |= Stream.INPUT_ENDED;
        }
        key.interest(interest);
    }

    @Override
    protected Object filterOutboundMessage(Object message) {
        if (message instanceof ByteBuf || message instanceof FileRegion) {
            return message;
        }
        throw new UnsupportedOperationException(
                "A " + message.getClass().getName() + " cannot be written, only a ByteBuf or a FileRegion");
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer messages) throws Exception {
        Connection connected = requireConnection();
        if (key != null) {
            key.heat();
        }
        int rounds = config.getWriteSpinCount();
        while (rounds > 0 && !messages.isEmpty() && connected.writer.send(messages)) {
            rounds--;
        }
        awaitingRoom = !messages.isEmpty();
        updateInterest();
    }

    private Connection requireConnection() throws ClosedChannelException {
        if (connection != null) {
            return connection;
        }
        if (open && remote == null) {
            throw new NotYetConnectedException();
        }
        throw new ClosedChannelException();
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
        onEventLoop(() -> ((SocketUnsafe) unsafe()).shutdownInput(promise));
        return promise;
    }

    @Override
    public ChannelFuture shutdownOutput() {
        return shutdownOutput(newPromise());
    }

    @Override
    public ChannelFuture shutdownOutput(ChannelPromise promise) {
        onEventLoop(() -> ((SocketUnsafe) unsafe()).shutdownOutput(promise));
        return promise;
    }

    @Override
    public ChannelFuture shutdown() {
        return shutdown(newPromise());
    }

    @Override
    public ChannelFuture shutdown(ChannelPromise promise) {
        ChannelFuture _ = shutdownOutput().addListener(output -> {
            ChannelFuture _ = shutdownInput().addListener(input -> {
                Throwable failure = output.isSuccess() ? input.cause() : output.cause();
                ChannelPromise _ = failure == null ? promise.setSuccess() : promise.setFailure(failure);
            });
        });
        return promise;
    }

    private void onEventLoop(Runnable task) {
        if (eventLoop().inEventLoop()) {
            task.run();
        } else {
            eventLoop().execute(task);
        }
    }

    @Override
    protected void doShutdownOutput() throws ClosedChannelException {
        Stream stream = requireConnection().stream;
        outputShutdown = true;
        awaitingRoom = false;
        updateInterest();
        stream.shutdownOutput();
    }

    @Override
    protected void doDisconnect() {
        doClose();
    }

    @Override
    protected void doClose() {
        open = false;
        Attempt abandoned = attempt;
        attempt = null;
        if (abandoned != null) {
            abandoned.outcome.cancel(true);
            abandoned.promise.tryFailure(new ClosedChannelException());
        }
        CompletableFuture<?> _ = closeStream();
    }

    /** Completes, always normally, once the stream has sent what it can and is freed. */
    private CompletableFuture<?> closeStream() {
        if (connection == null) {
            return CompletableFuture.completedFuture(null);
        }
        Stream stream = connection.stream;
        connection = null;
        leaveReactor();
        CompletableFuture<?> closed = config.getSoLinger() == 0 ? stream.abort() : stream.close();
        RdmaIoHandler handler = handler();
        if (handler != null) {
            handler.outlast(closed);
        }
        return closed;
    }

    @Override
    protected AbstractUnsafe newUnsafe() {
        return new SocketUnsafe();
    }

    /** What happens on the event loop, with the protected methods that Netty keeps for it. */
    @SuppressWarnings("deprecation") // Netty's own API returns the deprecated RecvByteBufAllocator.Handle.
    private final class SocketUnsafe extends AbstractUnsafe {
        @Override
        public void connect(SocketAddress peer, @Nullable SocketAddress source, ChannelPromise promise) {
            if (promise.isDone() || !ensureOpen(promise)) {
                return;
            }
            if (attempt != null || remote != null) {
                promise.tryFailure(
                        attempt != null ? new ConnectionPendingException() : new AlreadyConnectedException());
                return;
            }
            try {
                if (source != null) {
                    doBind(source);
                }
                InetSocketAddress address = ipAddress(peer);
                Attempt started = new Attempt(Connector.start(address, local, config.settings()), promise, address);
                attempt = started;
                CompletableFuture<?> _ = started.outcome.whenComplete((stream, _) -> {
                    if (!later(() -> finishConnecting(started)) && stream != null) {
                        stream.discard();
                    }
                });
            } catch (RuntimeException refusal) {
                failConnecting(promise, refusal);
                return;
            }
            ChannelFuture _ = promise.addListener(connecting -> {
                if (connecting.isCancelled()) {
                    close(voidPromise());
                }
            });
        }

        private void finishConnecting(Attempt finished) {
            attempt = null;
            if (!open) {
                CompletableFuture<?> _ = finished.outcome.thenAccept(Stream::discard);
            } else if (finished.outcome.isCompletedExceptionally()) {
                Throwable cause = finished.outcome.exceptionNow();
                failConnecting(
                        finished.promise,
                        cause instanceof SocketTimeoutException
                                ? new ConnectTimeoutException(cause.getMessage()).initCause(cause)
                                : cause);
            } else {
                adopt(finished.outcome.resultNow());
                joinedLoop();
                boolean wanted = finished.promise.trySuccess();
                // Even if a listener has closed it, since channelInactive will follow.
                pipeline().fireChannelActive();
                if (!wanted) {
                    close(voidPromise());
                }
            }
        }

        private void failConnecting(ChannelPromise promise, Throwable cause) {
            open = false;
            promise.tryFailure(cause);
            closeIfClosed();
        }

        void ready(int readiness) {
            if ((readiness & Stream.WRITABLE) != 0) {
                awaitingRoom = false;
                super.flush0();
            }
            if (connection != null && !inputShutdown) {
                Stream stream = connection.stream;
                boolean asked = reading && (readiness & Stream.READABLE) != 0;
                if (asked || ((readiness & Stream.INPUT_ENDED) != 0 && stream.available() == 0)) {
                    read(stream);
                }
            }
            updateInterest();
        }

        /** While the stream is full, the next try comes when it has room. */
        @Override
        protected void flush0() {
            if (!awaitingRoom) {
                super.flush0();
            }
        }

        private void read(Stream stream) {
            RecvByteBufAllocator.Handle quota = recvBufAllocHandle();
            quota.reset(config);
            Throwable failure = null;
            int count = 0;
            try {
                do {
                    count = readOnce(stream, quota);
                } while (count > 0 && connection != null && !inputShutdown && quota.continueReading());
            } catch (IOException | RuntimeException | Error thrown) {
                failure = thrown;
            }
            quota.readComplete();
            pipeline().fireChannelReadComplete();
            if (failure != null) {
                pipeline().fireExceptionCaught(failure);
            }
            if (count < 0 || failure instanceof IOException || failure instanceof OutOfMemoryError) {
                endInput();
            }
            finishReading();
        }

        private int readOnce(Stream stream, RecvByteBufAllocator.Handle quota) throws IOException {
            ByteBuf buffer = quota.allocate(config.getAllocator());
            int count = 0;
            try {
                quota.attemptedBytesRead(buffer.writableBytes());
                count = fill(buffer, stream);
                quota.lastBytesRead(count);
            } finally {
                if (count <= 0) {
                    buffer.release();
                }
            }
            if (count > 0) {
                quota.incMessagesRead(1);
                deliver(buffer);
            }
            return count;
        }

        private static int fill(ByteBuf buffer, Stream stream) throws IOException {
            int index = buffer.writerIndex();
            ByteBuffer room = buffer.nioBufferCount() == 1
                    ? buffer.internalNioBuffer(index, buffer.writableBytes())
                    : buffer.nioBuffers(index, buffer.writableBytes())[0];
            int count = stream.read(room);
            buffer.writerIndex(index + Math.max(0, count));
            return count;
        }

        /** The peer has no more to send. */
        private void endInput() {
            if (!config.isAllowHalfClosure()) {
                close(voidPromise());
            } else if (connection != null && !inputShutdown) {
                connection.stream.shutdownInput();
                inputShutdown = true;
                pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
                pipeline().fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
            }
        }

        void shutdownInput(ChannelPromise promise) {
            try {
                requireConnection().stream.shutdownInput();
            } catch (ClosedChannelException | NotYetConnectedException refusal) {
                safeSetFailure(promise, refusal);
                return;
            }
            if (!inputShutdown && config.isAllowHalfClosure()) {
                later(() -> pipeline().fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE));
            }
            inputShutdown = true;
            updateInterest();
            safeSetSuccess(promise);
        }

        /** With SO_LINGER, closing is complete only when the bytes have arrived, or the time is up. */
        @Override
        protected @Nullable Executor prepareToClose() {
            int seconds = config.getSoLinger();
            if (seconds <= 0 || connection == null) {
                return null;
            }
            CompletableFuture<?> lingered = closeStream().copy().completeOnTimeout(null, seconds, TimeUnit.SECONDS);
            return finish -> {
                CompletableFuture<?> _ = lingered.thenRunAsync(finish, GlobalEventExecutor.INSTANCE);
            };
        }
    }
}
