package io.github.verbs4j.rss;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Ranges;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/**
 * Lets one thread drain several queues, of any groups and devices. It holds nothing that needs closing, and its queues
 * can still be polled on their own.
 */
public final class RssSelector {
    /** How soon a waiter first looks again after meeting another thread's poll, which gives no signal as it ends. */
    private static final long FIRST_RETRY_NANOS = 50_000;

    private static final long LAST_RETRY_NANOS = 10_000_000;

    /** An {@link Error} can end the thread that should have passed a wake-up on, so no sleep is longer than this. */
    private static final long LONGEST_SLEEP_NANOS = 1_000_000_000;

    private final RssQueue[] queues;
    private final AtomicBoolean woken = new AtomicBoolean();

    /** The queue that the next poll starts with. A race on it costs only fairness. */
    private int first;

    RssSelector(RssQueue... queues) {
        this.queues = queues;
    }

    /** A selector for one or more queues. */
    public static RssSelector of(Collection<RssQueue> queues) {
        RssQueue[] distinct = queues.stream()
                .map(queue -> requireNonNull(queue, "queue"))
                .distinct()
                .toArray(RssQueue[]::new);
        Ranges.check("The number of a selector's queues", distinct.length, 1, Integer.MAX_VALUE);
        return new RssSelector(distinct);
    }

    /**
     * Polls each queue once, until {@code handler} has had {@code limit} packets. Each call starts with the next queue,
     * so none is starved. {@link Packet#queue} tells them apart.
     *
     * @return how many it gave
     * @throws VerbsException if a queue has failed, on a call that has given nothing. Later calls serve the others.
     */
    public int poll(PacketHandler handler, int limit) {
        requireNonNull(handler, "handler");
        RssQueue.checkLimit(limit);
        int start = first;
        first = start + 1 == queues.length ? 0 : start + 1;
        int count = 0;
        for (int i = 0; i < queues.length && count < limit; i++) {
            RssQueue queue = queues[(start + i) % queues.length];
            count += count == 0
                    ? queue.poll(handler, limit)
                    : queue.delivery.poll(handler, Math.min(limit - count, ReceiveRing.BURST));
        }
        return count;
    }

    /**
     * As {@link #poll}, but waits for a packet, using no CPU. On a virtual thread it frees the carrier, and on a
     * platform thread it allocates nothing.
     *
     * @return how many it gave; 0 after the timeout or a {@link #wake}
     */
    public int await(PacketHandler handler, int limit, Duration timeout) throws InterruptedException {
        long deadline = Deadline.ofWait(timeout);
        int count = poll(handler, limit);
        long retry = FIRST_RETRY_NANOS;
        for (long left = deadline - System.nanoTime(); count == 0 && left > 0; left = deadline - System.nanoTime()) {
            sleep(left, retry);
            retry = Math.min(2 * retry, LAST_RETRY_NANOS);
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            if (woken.get() && woken.getAndSet(false)) {
                return 0;
            }
            count = poll(handler, limit);
        }
        return count;
    }

    /** Sleeps unless there is a reason to poll. It may return early. */
    private void sleep(long nanos, long retry) {
        Thread self = Thread.currentThread();
        try {
            for (RssQueue queue : queues) {
                queue.delivery.ring.waiters.add(self, queue.delivery);
            }
            for (RssQueue queue : queues) {
                queue.delivery.ring.arm();
            }
            // Nothing from here to the park may park, which would use up a wake-up.
            long pause = woken.get() ? 0 : Math.min(nanos, LONGEST_SLEEP_NANOS);
            for (RssQueue queue : queues) {
                if (!queue.delivery.ring.waiters.armed) {
                    pause = 0;
                } else if (queue.delivery.hasWork()) {
                    pause = queue.delivery.isPolling() ? Math.min(pause, retry) : 0;
                }
            }
            LockSupport.parkNanos(this, pause);
        } finally {
            leave(self);
        }
    }

    private void leave(Thread self) {
        for (RssQueue queue : queues) {
            queue.delivery.ring.waiters.remove(self);
        }
        // An event wakes one thread. If it was this one, the others need the next while this runs its handler.
        for (RssQueue queue : queues) {
            ReceiveRing ring = queue.delivery.ring;
            if (ring.waiters.any && !ring.waiters.armed) {
                ring.arm();
            }
        }
    }

    /** Makes one {@link #await} return: one that is waiting, or else the next that would. */
    public void wake() {
        woken.set(true);
        Delivery any = queues[0].delivery;
        any.ring.waiters.wake(any);
    }
}
