package io.github.verbs4j.internal;

import io.github.verbs4j.internal.support.Deadline;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/**
 * What waiters park on. A waiter takes a {@link #ticket}, looks for its condition, and only then waits, so a signal
 * that comes in between is not lost.
 */
public final class Signal {
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition raised = lock.newCondition();
    private volatile long count;
    private boolean wakePending;

    public long ticket() {
        return count;
    }

    /** Makes every waiter look again. */
    public void raise() {
        signal(false);
    }

    /** Makes one waiter, now or later, give up. */
    public void wake() {
        signal(true);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate")
    private void signal(boolean wake) {
        lock.lock();
        try {
            count++;
            wakePending |= wake;
            raised.signalAll();
        } finally {
            lock.unlock();
        }
    }

    /** Returns true to look again, and false once woken or out of time. */
    public boolean await(long ticket, Deadline deadline) throws InterruptedException {
        return await(ticket, deadline, Long.MAX_VALUE);
    }

    /** As {@link #await(long, Deadline)}, but also returns true after {@code retryNanos}. */
    public boolean await(long ticket, Deadline deadline, long retryNanos) throws InterruptedException {
        lock.lockInterruptibly();
        try {
            long left = Math.min(deadline.remainingNanos(), retryNanos);
            while (count == ticket && !wakePending && left > 0) {
                left = raised.awaitNanos(left);
            }
            boolean woken = wakePending;
            wakePending = false;
            return !woken && deadline.remainingNanos() > 0;
        } finally {
            lock.unlock();
        }
    }
}
