package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.Connector;
import io.github.verbs4j.stream.internal.PortReservation;
import io.github.verbs4j.stream.internal.Settings;
import io.github.verbs4j.stream.internal.Stream;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelPromise;
import io.netty.channel.ConnectTimeoutException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Binds and connects a client's channel, on its event loop. */
final class Dialer {
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private record Attempt(CompletableFuture<Stream> outcome, ChannelPromise promise) {}

    private final RdmaSocketChannel channel;

    /** From binding until connecting. */
    private @Nullable PortReservation reservation;

    /** While connecting. */
    private @Nullable Attempt attempt;

    Dialer(RdmaSocketChannel channel) {
        this.channel = channel;
    }

    void bind(SocketAddress address) throws IOException {
        requireUnbound();
        reservation = PortReservation.take(AbstractRdmaChannel.ipAddress(address));
        channel.local = reservation.localAddress();
    }

    private void requireUnbound() {
        requireNoAttempt();
        if (channel.local != null || reservation != null) {
            throw new AlreadyBoundException();
        }
    }

    private void requireNoAttempt() {
        if (attempt != null) {
            throw new ConnectionPendingException();
        }
    }

    void connect(SocketAddress peer, @Nullable SocketAddress source, Settings settings, ChannelPromise promise) {
        try {
            requireNoAttempt();
            if (source != null) {
                // Connecting takes this address at once, so it needs no reservation.
                requireUnbound();
                channel.local = AbstractRdmaChannel.ipAddress(source);
            }
            if (channel.isActive()) {
                throw new AlreadyConnectedException();
            }
        } catch (RuntimeException refusal) {
            promise.tryFailure(refusal);
            return;
        }
        try {
            start(AbstractRdmaChannel.ipAddress(peer), settings, promise);
        } catch (RuntimeException | Error failure) {
            fail(promise, failure);
        }
    }

    private void start(InetSocketAddress peer, Settings settings, ChannelPromise promise) {
        releasePort();
        CompletableFuture<Stream> outcome = Connector.start(peer, channel.local, settings);
        try {
            Attempt started = new Attempt(outcome, promise);
            attempt = started;
            CompletableFuture<?> _ = outcome.whenComplete((_, _) -> {
                while (true) {
                    try {
                        if (!channel.later(() -> finish(started))) {
                            discard(outcome);
                        }
                        return;
                    } catch (VirtualMachineError shortage) {
                        // The future would swallow the error, and the promise would never complete.
                        LockSupport.parkNanos(RETRY_NANOS);
                    }
                }
            });
        } catch (Error failure) {
            discard(outcome);
            throw failure;
        }
        ChannelFuture _ = promise.addListener(connecting -> {
            if (connecting.isCancelled()) {
                channel.closeNow();
            }
        });
    }

    private void finish(Attempt finished) {
        if (attempt == null) {
            // The channel has been closed, or this task was queued twice.
            return;
        }
        attempt = null;
        try {
            if (finished.outcome.isCompletedExceptionally()) {
                fail(finished.promise, asOnNio(finished.outcome.exceptionNow()));
            } else {
                channel.connected(finished.outcome.resultNow(), finished.promise);
            }
        } catch (RuntimeException | Error failure) {
            discard(finished.outcome);
            fail(finished.promise, failure);
        }
    }

    private static Throwable asOnNio(Throwable cause) {
        return cause instanceof SocketTimeoutException
                ? new ConnectTimeoutException(cause.getMessage()).initCause(cause)
                : cause;
    }

    private void fail(ChannelPromise promise, Throwable cause) {
        // The promise's listeners must find a channel that never connected closed already.
        channel.open &= channel.isActive();
        promise.tryFailure(cause);
        channel.closeNow();
    }

    private void releasePort() {
        if (reservation != null) {
            reservation.close();
            reservation = null;
        }
    }

    /** Gives up the port, or connecting. This bears being repeated. */
    void close() {
        releasePort();
        if (attempt != null) {
            discard(attempt.outcome);
            attempt.promise.tryFailure(new ClosedChannelException());
            attempt = null;
        }
    }

    private static void discard(CompletableFuture<Stream> outcome) {
        outcome.cancel(true);
        if (!outcome.isCompletedExceptionally()) {
            outcome.resultNow().discard();
        }
    }
}
