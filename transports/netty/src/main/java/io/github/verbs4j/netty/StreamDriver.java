package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.ErrorFlag;
import io.github.verbs4j.stream.internal.Reactor;
import io.github.verbs4j.stream.internal.Stream;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Drives a connected channel's stream on its event loop: decides when to read and to write, and puts off closing and
 * half-closing until the flushed messages have been sent.
 */
final class StreamDriver {
    private final RdmaSocketChannel channel;
    private final Stream stream;
    private final StreamReader reader;
    private final StreamWriter writer;

    /** Raised after an {@link Error}. Bytes may have been lost, so the peer must not find an orderly end. */
    private final ErrorFlag mustReset;

    // These two are set while the channel has an event loop.
    private @Nullable RdmaIoHandler handler;
    private Reactor.@Nullable Key key;

    /** Whether a write has thrown an exception, upon which Netty closes the channel or shuts its output down. */
    private boolean writeFailed;

    private @Nullable Drain drain;

    /** The promise of a {@code shutdownOutput} that waits for the drain. */
    private @Nullable ChannelPromise pendingShutdown;

    /** The rest of Netty's closing, which waits for the drain and for {@code SO_LINGER}. */
    private @Nullable Runnable pendingClose;

    /** Set once the stream has been closed. It completes when the bytes have arrived, or {@code SO_LINGER} is up. */
    private @Nullable CompletableFuture<?> lingered;

    StreamDriver(RdmaSocketChannel channel, Stream stream, ChannelOutboundBuffer messages) {
        this.channel = channel;
        this.stream = stream;
        mustReset = stream.errorFlag;
        reader = new StreamReader(channel, stream);
        writer = new StreamWriter(stream, messages, channel.config());
    }

    void join(RdmaIoHandler loop) {
        handler = loop;
        key = loop.register(stream, this::ready);
        if (drain != null) {
            loop.addClosing(this);
        }
        updateInterest();
    }

    /** A channel that is closing stays on its event loop until it has closed. */
    void leave() {
        if (pendingClose == null && handler != null) {
            cancelKey();
            handler.removeClosing(this);
            handler = null;
        }
    }

    private void cancelKey() {
        if (key != null) {
            key.cancel();
            key = null;
        }
    }

    void updateInterest() {
        if (key != null) {
            key.interest(reader.interest() | (isAwaitingRoom() ? Stream.WRITABLE : 0));
        }
    }

    /** While this holds a flush need do nothing, since the next try comes when the stream has room. */
    boolean isAwaitingRoom() {
        return drain != null || (writer.isWaiting() && !channel.isOutputShutdown());
    }

    private void ready(int readiness) {
        try {
            if ((readiness & Stream.WRITABLE) != 0 && isAwaitingRoom()) {
                if (drain == null) {
                    channel.resumeFlush();
                } else {
                    advanceClosing();
                }
            }
            reader.ready(readiness);
            updateInterest();
        } catch (RuntimeException | Error failure) {
            fail(failure);
        }
    }

    /** For what may have left the channel's state half changed. */
    void fail(Throwable cause) {
        mustReset.raised = true;
        channel.pipeline().fireExceptionCaught(cause);
        channel.closeNow();
    }

    void write() throws Exception {
        boolean wasPutOff = writer.isWaiting();
        try {
            if (key != null) {
                key.heat();
            }
            try {
                writer.send();
            } catch (SocketException broken) {
                if (!staysOpenForReading(broken, wasPutOff)) {
                    throw broken;
                }
            }
            updateInterest();
        } catch (Exception failure) {
            writeFailed = true;
            throw failure;
        } catch (Error failure) {
            fail(failure);
        }
    }

    /**
     * Netty closes a channel whose write has failed, and so drops the bytes that have arrived. On TCP the same write
     * may have gone into the socket's buffer before the peer's reset came, and those bytes would have been read.
     */
    private boolean staysOpenForReading(SocketException broken, boolean wasPutOff) {
        if (!channel.config().isAutoClose() || !reader.hasUnread() || !writer.hasUnsent()) {
            return false;
        }
        // While the pipeline reads, the messages stay queued, and fail when they are tried after the last byte.
        return channel.reading || (wasPutOff && writer.failFlushed(broken));
    }

    void shutdownInput() {
        reader.shutdown();
        updateInterest();
    }

    /** Returns false if nothing is left to send, so that the caller can shut the output down at once. */
    boolean putOffShutdown(ChannelPromise promise) {
        if (beginDrain()) {
            pendingShutdown = promise;
        }
        return pendingShutdown != null;
    }

    /** Netty also does this unasked, after any failure of a write that does not close the channel. */
    void shutdownOutput(boolean asked) {
        if (mustReset.raised || !(asked || writeFailed)) {
            mustReset.raised = true;
            channel.closeNow();
        } else {
            stream.shutdownOutput();
            updateInterest();
        }
    }

    /** Returns what takes the rest of Netty's closing, or null if that can follow at once. */
    @Nullable
    Executor putOffClose() {
        RdmaIoHandler loop = handler;
        int linger = channel.config().getSoLinger();
        if (loop == null || linger == 0 || mustReset.raised || !(beginDrain() || linger > 0)) {
            return null;
        }
        loop.addClosing(this);
        updateInterest();
        if (drain == null) {
            closeStream();
        }
        return rest -> pendingClose = rest;
    }

    private boolean beginDrain() {
        if (drain == null && handler != null && !writeFailed && Drain.isWorthwhile(writer, stream)) {
            handler.addClosing(this);
            drain = new Drain(writer, stream.settings());
            updateInterest();
        }
        return drain != null;
    }

    /** Takes closing and half-closing as far as they can go. The event loop also calls this as time passes. */
    void advanceClosing() {
        try {
            if (drain != null && !mustReset.raised && !drain.advance()) {
                return;
            }
            drain = null;
            finishClosing();
        } catch (RuntimeException | Error failure) {
            fail(failure);
        }
    }

    private void finishClosing() {
        if (pendingShutdown != null) {
            channel.finishShutdown(pendingShutdown);
            pendingShutdown = null;
        }
        if (pendingClose != null) {
            if (!closeStream().isDone() && !mustReset.raised) {
                return;
            }
            pendingClose.run();
            pendingClose = null;
        }
        if (handler != null) {
            handler.removeClosing(this);
        }
        updateInterest();
    }

    /** Closes the stream now, whatever is left to send. This bears being repeated. */
    void close() {
        drain = null;
        CompletableFuture<?> _ = closeStream();
        if (pendingShutdown != null) {
            pendingShutdown.tryFailure(new ClosedChannelException());
        }
    }

    private CompletableFuture<?> closeStream() {
        if (lingered != null) {
            return lingered;
        }
        cancelKey();
        int linger = channel.config().getSoLinger();
        CompletableFuture<?> closed = linger == 0 || mustReset.raised ? stream.abort() : stream.closeInOrder();
        if (handler != null) {
            handler.awaitOnTermination(closed);
        }
        if (linger > 0) {
            lingered = closed.copy().completeOnTimeout(null, linger, TimeUnit.SECONDS);
            CompletableFuture<?> _ = lingered.thenRun(() -> channel.later(this::advanceClosing));
        } else {
            lingered = CompletableFuture.completedFuture(null);
        }
        return lingered;
    }
}
