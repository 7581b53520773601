package io.github.verbs4j.rss.internal;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/** Lets threads sleep until one of some queues is worth polling. It runs no handler, and needs no closing. */
public final class QueueWait {
    /** An {@link Error} can end the thread that should have passed a wake-up on, so no sleep is longer than this. */
    private static final long LONGEST_SLEEP_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final List<QueuePoller<?>> queues;
    private final QueuePoller<?> first;
    private final AtomicBoolean woken = new AtomicBoolean();
    private final BooleanSupplier isFirstReady = this::isFirstReady;

    public QueueWait(List<? extends QueuePoller<?>> queues) {
        this.queues = List.copyOf(queues);
        first = queues.getFirst();
    }

    /** Returns true to poll, and false after a {@link #wake} or if {@link System#nanoTime} is past {@code deadline}. */
    public boolean await(long deadline) throws InterruptedException {
        long nanos = Math.min(deadline - System.nanoTime(), LONGEST_SLEEP_NANOS);
        if (nanos <= 0) {
            return false;
        }
        if (queues.size() == 1) {
            first.ring.waiters.await(first.interest, isFirstReady, nanos);
        } else {
            QueueSelector.await(queues, woken, nanos);
        }
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        return !(woken.get() && woken.getAndSet(false));
    }

    private boolean isFirstReady() {
        first.ring.collect();
        return first.isReady() || woken.get();
    }

    /** Makes one {@link #await} return false: one that is waiting, or else the next that would. */
    public void wake() {
        woken.set(true);
        first.ring.waiters.wake(first.interest);
    }
}
