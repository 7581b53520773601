package io.github.verbs4j.stream;

import io.github.verbs4j.internal.support.Signal;
import io.github.verbs4j.stream.internal.Stream;
import java.io.IOException;
import java.net.SocketException;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedByInterruptException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Whose waits an interrupt ends. As in the JDK, it then closes what was waited on. */
enum Waiting {
    /** Any thread's. */
    AS_A_CHANNEL,
    /** A virtual thread's. A platform thread waits on, and keeps its status. */
    AS_A_SOCKET;

    /** Stands for no timeout. */
    static final long FOREVER = Long.MAX_VALUE / 2;

    static long nanos(Duration timeout) {
        if (timeout.isNegative()) {
            throw new IllegalArgumentException("A timeout cannot be negative, as " + timeout + " is");
        }
        return timeout.isZero() ? FOREVER : Math.min(TimeUnit.NANOSECONDS.convert(timeout), FOREVER);
    }

    boolean isInterrupted() {
        Thread self = Thread.currentThread();
        return self.isInterrupted() && (this == AS_A_CHANNEL || self.isVirtual());
    }

    /**
     * Sleeps until {@code signal} has been raised since {@code ticket}, and returns false if the deadline came first.
     *
     * @param close what to run before throwing for an interrupt
     */
    boolean await(Signal signal, long ticket, long deadline, Runnable close) throws ClosedByInterruptException {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return signal.await(ticket, deadline);
                } catch (InterruptedException e) {
                    interrupted = true;
                    if (this == AS_A_CHANNEL || Thread.currentThread().isVirtual()) {
                        close.run();
                        throw new ClosedByInterruptException();
                    }
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Waits for a connection. If an interrupt ends the wait, the attempt is given up. */
    Stream connected(CompletableFuture<Stream> attempt) throws IOException {
        Signal done = new Signal();
        long ticket = done.ticket();
        CompletableFuture<?> _ = attempt.whenComplete((_, _) -> done.raise());
        boolean _ = await(done, ticket, System.nanoTime() + FOREVER, () -> abandon(attempt));
        return switch (attempt.state()) {
            case SUCCESS -> attempt.resultNow();
            case FAILED -> {
                if (attempt.exceptionNow() instanceof IOException failure) {
                    // It was made on another thread, whose stack tells the caller nothing.
                    throw (IOException) failure.fillInStackTrace();
                }
                throw new SocketException(attempt.exceptionNow());
            }
            default -> throw new AsynchronousCloseException();
        };
    }

    static void abandon(CompletableFuture<Stream> attempt) {
        if (!attempt.cancel(true)) {
            CompletableFuture<?> _ = attempt.thenAccept(Stream::discard);
        }
    }
}
