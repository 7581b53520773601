package io.github.verbs4j.stream;

import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Signal;
import io.github.verbs4j.stream.internal.Stream;
import io.github.verbs4j.stream.internal.Wait;
import java.io.IOException;
import java.net.SocketException;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedByInterruptException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Whose waits an interrupt ends. As in the JDK, it then closes what was waited on. */
enum Waiting {
    /** Any thread's. An interrupt also ends a call that need not wait. */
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

    /**
     * Waits, and returns false if the deadline came first.
     *
     * @param close closes a channel, before an interrupt is thrown
     */
    boolean await(Wait wait, long deadline, Runnable close) throws ClosedByInterruptException {
        if (this == AS_A_SOCKET && !Thread.currentThread().isVirtual()) {
            return wait.uninterruptiblyUntil(deadline);
        }
        try {
            return wait.until(deadline);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            // The JDK's socket closes itself, as its SO_LINGER says.
            if (this == AS_A_CHANNEL) {
                close.run();
            }
            throw new ClosedByInterruptException();
        }
    }

    /** Waits for a connection. */
    Stream connected(CompletableFuture<Stream> attempt) throws IOException {
        Signal done = new Signal();
        long ticket = done.ticket();
        Runnable raise = done::raise;
        CompletableFuture<?> _ = attempt.whenComplete((_, _) -> Background.persist(raise));
        if (!attempt.isDone()) {
            boolean _ = await(until -> done.await(ticket, until), System.nanoTime() + FOREVER, () -> {});
        }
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
}
