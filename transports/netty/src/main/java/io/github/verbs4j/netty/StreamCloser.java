package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.Stream;
import io.netty.channel.ChannelPromise;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Closes a channel's stream. It puts off closing and half-closing until a {@link Drain} has sent the flushed messages,
 * and the end of closing until {@code SO_LINGER} is met. After an {@link Error} it resets the connection instead.
 */
final class StreamCloser {
    private final RdmaSocketChannel channel;
    private final StreamDriver driver;
    private final Stream stream;
    private final StreamWriter writer;

    private @Nullable Drain drain;

    /** The promise of a {@code shutdownOutput} that waits for the drain. */
    private @Nullable ChannelPromise pendingShutdown;

    /** The rest of Netty's closing, which waits for the drain and for {@code SO_LINGER}. */
    private @Nullable Runnable pendingClose;

    /** Set once the stream has been closed. It completes when the bytes have arrived, or {@code SO_LINGER} is up. */
    private @Nullable CompletableFuture<?> lingered;

    StreamCloser(RdmaSocketChannel channel, StreamDriver driver, Stream stream, StreamWriter writer) {
        this.channel = channel;
        this.driver = driver;
        this.stream = stream;
        this.writer = writer;
    }

    boolean isDraining() {
        return drain != null;
    }

    boolean hasPutOffClose() {
        return pendingClose != null;
    }

    /** Returns false if nothing is left to send, so that the caller can shut the output down at once. */
    boolean putOffShutdown(ChannelPromise promise) {
        if (beginDrain()) {
            pendingShutdown = promise;
        }
        return pendingShutdown != null;
    }

    /** Returns what takes the rest of Netty's closing, or null if that can follow at once. */
    @Nullable
    Executor putOffClose() {
        RdmaIoHandler loop = driver.handler;
        int linger = channel.config().getSoLinger();
        if (loop == null || linger == 0 || stream.errorFlag.raised || !(beginDrain() || linger > 0)) {
            return null;
        }
        loop.addClosing(this);
        driver.updateInterest();
        if (drain == null) {
            CompletableFuture<?> _ = closeStream();
        }
        return rest -> pendingClose = rest;
    }

    private boolean beginDrain() {
        if (drain == null && driver.handler != null && !driver.writeFailed && Drain.keepsTrying(writer, stream)) {
            driver.handler.addClosing(this);
            drain = new Drain(writer, stream);
            driver.updateInterest();
        }
        return drain != null;
    }

    /** Takes closing and half-closing as far as they can go. The event loop also calls this as time passes. */
    void advance() {
        try {
            if (drain != null && !stream.errorFlag.raised && !drain.advance()) {
                return;
            }
            drain = null;
            finish();
        } catch (RuntimeException | Error failure) {
            driver.fail(failure);
        }
    }

    private void finish() {
        if (pendingShutdown != null) {
            channel.finishShutdown(pendingShutdown);
            pendingShutdown = null;
        }
        if (pendingClose != null) {
            if (!closeStream().isDone() && !stream.errorFlag.raised) {
                return;
            }
            pendingClose.run();
            pendingClose = null;
        }
        if (driver.handler != null) {
            driver.handler.removeClosing(this);
        }
        driver.updateInterest();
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
        driver.cancelKey();
        int linger = channel.config().getSoLinger();
        CompletableFuture<?> closed = linger == 0 || stream.errorFlag.raised ? stream.abort() : stream.close();
        if (driver.handler != null) {
            driver.handler.awaitOnTermination(closed);
        }
        if (linger > 0) {
            lingered = closed.copy().completeOnTimeout(null, linger, TimeUnit.SECONDS);
            CompletableFuture<?> _ = lingered.thenRun(() -> channel.later(this::advance));
        } else {
            lingered = CompletableFuture.completedFuture(null);
        }
        return lingered;
    }
}
