package io.github.verbs4j.stream;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.DataPath;
import io.github.verbs4j.stream.internal.Connector;
import io.github.verbs4j.stream.internal.ErrorFlag;
import io.github.verbs4j.stream.internal.Settings;
import io.github.verbs4j.stream.internal.Stream;
import io.github.verbs4j.stream.internal.Wait;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ref.Reference;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ByteChannel;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.GatheringByteChannel;
import java.nio.channels.InterruptibleChannel;
import java.nio.channels.ScatteringByteChannel;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A connected byte stream that behaves as a blocking {@link java.nio.channels.SocketChannel} does. One thread can read
 * while another writes, and each write stays whole. A call polls briefly and then sleeps, which on a virtual thread
 * frees the carrier. An interrupt closes the channel.
 *
 * <p>A write returns once its bytes are on their way to room that the peer has offered. They then arrive however late
 * the peer reads, even if this channel is closed or the JVM exits. A connection that fails gives the bytes that came
 * before, and then a {@link SocketException} with the cause. A channel that becomes unreachable is closed.
 */
public final class RdmaChannel
        implements ByteChannel, ScatteringByteChannel, GatheringByteChannel, InterruptibleChannel {
    /** How long a write may have to wait for the peer's device and library, where TCP's would not block at all. */
    private static final long BRIEF_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    final Stream stream;
    private final ErrorFlag errorFlag;
    private final Waiting waiting;
    private final Wait readable;
    private final Wait writable;
    private final Runnable closer = this::close;

    /** Held for a write that takes several steps, so that its bytes are not mixed with another thread's. */
    private final Object writing = new Object();

    private volatile long readNanos = Waiting.FOREVER;
    private volatile long writeNanos = Waiting.FOREVER;
    private volatile boolean open = true;

    RdmaChannel(Stream stream, Waiting waiting) {
        this.stream = stream;
        this.waiting = waiting;
        errorFlag = stream.errorFlag;
        readable = stream.waitFor(Stream.READABLE);
        writable = stream.waitFor(Stream.WRITABLE);
        Unreachable.closeAfter(this, () -> {
            CompletableFuture<?> _ = stream.close();
        });
    }

    /** Connects with the default options. */
    public static RdmaChannel connect(InetSocketAddress peer) throws IOException {
        return connect(peer, StreamOptions.defaults());
    }

    /**
     * Connects to the IP address of an RDMA device, which may be this host's but not loopback.
     *
     * @throws ConnectException if nobody listens there
     * @throws NoRouteToHostException if no RDMA device reaches it
     * @throws SocketTimeoutException if there was no answer in time
     */
    public static RdmaChannel connect(InetSocketAddress peer, StreamOptions options) throws IOException {
        return connect(requireNonNull(peer, "peer"), null, options.settings, Waiting.AS_A_CHANNEL, _ -> {});
    }

    /** {@code onStart} is given the attempt, which another thread may cancel. */
    static RdmaChannel connect(
            InetSocketAddress peer,
            @Nullable InetSocketAddress source,
            Settings settings,
            Waiting waiting,
            Consumer<Future<?>> onStart)
            throws IOException {
        CompletableFuture<Stream> attempt = Connector.start(peer, source, settings);
        try {
            onStart.accept(attempt);
            return new RdmaChannel(waiting.connected(attempt), waiting);
        } catch (ClosedByInterruptException | VirtualMachineError ended) {
            if (!attempt.cancel(true)) {
                CompletableFuture<?> _ = attempt.thenAccept(Stream::discard);
            }
            throw ended;
        }
    }

    /** This end's address. */
    public InetSocketAddress localAddress() {
        return stream.localAddress();
    }

    /** The peer's address. */
    public InetSocketAddress remoteAddress() {
        return stream.remoteAddress();
    }

    /** How it reaches the device, which the property {@code verbs4j.dataPath} chooses. */
    public DataPath dataPath() {
        return stream.dataPath();
    }

    /**
     * How long a read waits for a byte before it throws {@link SocketTimeoutException}, after which the channel can
     * still be used. Zero, the default, is for ever.
     */
    public void setReadTimeout(Duration timeout) {
        readNanos = Waiting.nanos(timeout);
    }

    /**
     * How long a write waits for room before it throws {@link SocketTimeoutException}. The buffer's position then tells
     * how much was taken, as for one buffer does the exception's {@code bytesTransferred}. Zero, the default, is for
     * ever.
     */
    public void setWriteTimeout(Duration timeout) {
        writeNanos = Waiting.nanos(timeout);
    }

    /** Waits for at least one byte, unless {@code target} is full. Returns -1 after the peer's last. */
    @Override
    public int read(ByteBuffer target) throws IOException {
        requireWritable(target);
        checkInterrupt();
        try {
            int count = stream.read(target);
            while (count == 0 && target.hasRemaining()) {
                await(readable, readNanos, "Read timed out");
                count = stream.read(target);
            }
            return count;
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    @Override
    public long read(ByteBuffer[] targets) throws IOException {
        return read(targets, 0, targets.length);
    }

    @Override
    public long read(ByteBuffer[] targets, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, targets.length);
        for (int i = offset; i < offset + length; i++) {
            requireWritable(targets[i]);
        }
        long total = 0;
        for (int i = offset; i < offset + length && (total == 0 || stream.available() > 0); i++) {
            int count = read(targets[i]);
            total += count;
            if (count < 0 || targets[i].hasRemaining()) {
                break;
            }
        }
        return total;
    }

    private static void requireWritable(ByteBuffer target) {
        if (target.isReadOnly()) {
            throw new IllegalArgumentException("Read-only buffer");
        }
    }

    /** Writes all of {@code source}, and waits while the peer has no room. */
    @Override
    public int write(ByteBuffer source) throws IOException {
        checkInterrupt();
        int size = source.remaining();
        try {
            if (!stream.trySend(source)) {
                writeInSteps(source);
            }
            return size;
        } catch (VirtualMachineError shortage) {
            // The caller cannot tell how much was taken, and would repeat bytes or leave some out.
            errorFlag.raised = true;
            throw shortage;
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    private void writeInSteps(ByteBuffer source) throws IOException {
        int start = source.position();
        synchronized (writing) {
            try {
                stream.beginLongWrite();
                appendAll(source);
                stream.flush();
            } catch (SocketTimeoutException late) {
                late.bytesTransferred = source.position() - start;
                throw late;
            } finally {
                stream.endLongWrite();
            }
        }
    }

    /** Each full transfer leaves at once, so that copying overlaps with sending. */
    private void appendAll(ByteBuffer source) throws IOException {
        do {
            if (stream.append(source) == 0 && source.hasRemaining()) {
                awaitRoom();
            }
        } while (source.hasRemaining());
    }

    @Override
    public long write(ByteBuffer[] sources) throws IOException {
        return write(sources, 0, sources.length);
    }

    /** Writes all the buffers. Small ones leave together, as one transfer. */
    @Override
    public long write(ByteBuffer[] sources, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, sources.length);
        long total = 0;
        synchronized (writing) {
            checkInterrupt();
            try {
                stream.beginLongWrite();
                for (int i = offset; i < offset + length; i++) {
                    total += sources[i].remaining();
                    appendAll(sources[i]);
                }
            } catch (VirtualMachineError shortage) {
                errorFlag.raised = true;
                throw shortage;
            } finally {
                stream.endLongWrite();
                stream.flush();
                Reference.reachabilityFence(this);
            }
        }
        return total;
    }

    /** An interrupt closes a socket only if its call blocks, which a write's brief waits must not count as. */
    private void awaitRoom() throws IOException {
        if (waiting == Waiting.AS_A_SOCKET && writable.uninterruptiblyUntil(System.nanoTime() + BRIEF_WAIT_NANOS)) {
            requireStillOpen();
        } else {
            await(writable, writeNanos, "Write timed out");
        }
    }

    private void await(Wait readiness, long timeout, String late) throws IOException {
        if (!waiting.await(readiness, System.nanoTime() + timeout, closer)) {
            throw new SocketTimeoutException(late);
        }
        requireStillOpen();
    }

    private void requireStillOpen() throws AsynchronousCloseException {
        if (!open) {
            throw new AsynchronousCloseException();
        }
    }

    private void checkInterrupt() throws ClosedByInterruptException {
        if (waiting == Waiting.AS_A_CHANNEL && Thread.currentThread().isInterrupted() && open) {
            close();
            throw new ClosedByInterruptException();
        }
    }

    /** How many bytes a read would give without waiting. */
    public int available() throws IOException {
        requireOpen();
        int _ = stream.poll();
        return stream.available();
    }

    /** The channel as a stream, which needs no buffering. Closing it closes the channel. */
    public InputStream inputStream() {
        return new ChannelStreams.Input(this, UnaryOperator.identity());
    }

    /** The channel as a stream. Each write is sent at once. Closing it closes the channel. */
    public OutputStream outputStream() {
        return new ChannelStreams.Output(this, UnaryOperator.identity());
    }

    /** Drops what has arrived and what will. Reads return -1. */
    public void shutdownInput() throws IOException {
        requireOpen();
        stream.shutdownInput();
    }

    /** Makes the peer's reads return -1 after the bytes that have been written. This end can still read. */
    public void shutdownOutput() throws IOException {
        requireOpen();
        stream.shutdownOutput();
    }

    private void requireOpen() throws ClosedChannelException {
        if (!open) {
            throw new ClosedChannelException();
        }
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    /** Closes it without waiting, and wakes the threads that are blocked on it. What has been written still arrives. */
    @Override
    public void close() {
        open = false;
        CompletableFuture<?> _ = stream.close();
    }

    /**
     * Closes it, and waits until the peer has been given every byte and the channel's memory is free. That takes a
     * round trip, whether or not the peer reads. If the time runs out first, closing goes on in the background. With a
     * {@code linger} of zero it resets the connection at once, as {@code SO_LINGER} does.
     *
     * @return whether the peer is known to have been given every byte before it closed
     */
    public boolean close(Duration linger) {
        long nanos = Waiting.nanos(linger);
        open = false;
        CompletableFuture<Boolean> closed = linger.isZero() ? stream.abort() : stream.close();
        return closed.completeOnTimeout(false, nanos, TimeUnit.NANOSECONDS).join();
    }

    @Override
    public String toString() {
        return stream.toString();
    }
}
