package io.github.verbs4j.internal.support;

import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * What waiters park on. A waiter takes a {@link #ticket}, looks for its condition, and only then waits, so a signal
 * that comes in between is not lost. Waiting on a platform thread makes no garbage.
 */
public final class Signal {
    /** For {@link #await(long, long, long)}: there is no reason to look again without a signal. */
    public static final long NO_RETRY = Long.MAX_VALUE;

    private static final long FIRST_RETRY_NANOS = 50_000;
    private static final long LAST_RETRY_NANOS = 10_000_000;
    private static final Thread[] NOBODY = {};

    private volatile long count;
    private @Nullable Thread[] waiters = NOBODY;
    private int waiting;
    private volatile boolean wakePending;

    /**
     * How long to wait for another thread's poll, which gives no signal as it ends. Each wait is twice the one before,
     * so a slow handler costs its rivals next to no CPU.
     */
    public static long retryAfter(long lastRetryNanos) {
        return lastRetryNanos == NO_RETRY ? FIRST_RETRY_NANOS : Math.min(2 * lastRetryNanos, LAST_RETRY_NANOS);
    }

    public long ticket() {
        return count;
    }

    /** Makes every waiter look again. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    public synchronized void raise() {
        count++;
        for (int i = 0; i < waiting; i++) {
            LockSupport.unpark(waiters[i]);
        }
    }

    /** Makes one waiter, now or later, give up. */
    public synchronized void wake() {
        wakePending = true;
        raise();
    }

    /** Returns true to look again, and false once woken or once {@link System#nanoTime} has passed {@code deadline}. */
    public boolean await(long ticket, long deadline) throws InterruptedException {
        return await(ticket, deadline, NO_RETRY);
    }

    /** As {@link #await(long, long)}, but also returns true after {@code retryNanos}. */
    public boolean await(long ticket, long deadline, long retryNanos) throws InterruptedException {
        long now = System.nanoTime();
        long end = now + Math.min(deadline - now, retryNanos);
        if (join()) {
            try {
                for (;
                        count == ticket
                                && end - now > 0
                                && !Thread.currentThread().isInterrupted();
                        now = System.nanoTime()) {
                    LockSupport.parkNanos(this, end - now);
                }
            } finally {
                leave();
            }
        }
        return mayWait(deadline);
    }

    /** What {@link #await} returns, for a waiter that sleeps in some other way. It uses up a {@link #wake}. */
    public boolean mayWait(long deadline) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        return !(wakePending && takeWake()) && deadline - System.nanoTime() > 0;
    }

    /** As {@link #await(long, long)}, but an interrupt does not end it, and is still set afterwards. */
    public boolean awaitUninterruptibly(long ticket, long deadline) {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return await(ticket, deadline);
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private synchronized boolean join() {
        if (wakePending) {
            return false;
        }
        if (waiting == waiters.length) {
            waiters = Arrays.copyOf(waiters, 2 * waiting + 1);
        }
        Thread self = Thread.currentThread();
        waiters[waiting++] = self;
        return true;
    }

    @SuppressWarnings("ReferenceEquality")
    private synchronized void leave() {
        Thread self = Thread.currentThread();
        for (int i = waiting - 1; i >= 0; i--) {
            if (waiters[i] == self) {
                waiters[i] = waiters[--waiting];
                waiters[waiting] = null;
            }
        }
    }

    /** Whether the next wait would give up. */
    public boolean isWoken() {
        return wakePending;
    }

    private synchronized boolean takeWake() {
        boolean woken = wakePending;
        wakePending = false;
        return woken;
    }
}
