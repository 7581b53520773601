package io.github.verbs4j.rss.internal;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.ReadyFlag;
import io.github.verbs4j.internal.support.Signal;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Tells the threads, selectors and event loops that wait for one ring's queues when their own queue has work. Its
 * monitor may be taken under the ring's guard.
 *
 * <p>A worker wakes all its waiters for each event, and a shared ring can have a thousand. So only one thread, the
 * leader, sleeps on the worker. It steers the packets, which wakes those of the followers that got any.
 *
 * <p>A dedicated ring's queue has its worker's descriptor. The queues of a shared ring have an eventfd each, and a
 * thread steers the packets for them, since only steering tells whose a packet is.
 */
final class Waiters {
    /** Who waits for one queue. The monitor of its {@link Waiters} guards it. */
    static final class Interest {
        /** What followers sleep on. */
        final Signal signal = new Signal();

        /** The selector that last slept with this as its first queue, while no thread is using it. */
        final AtomicReference<@Nullable QueueSelector> idleSelector = new AtomicReference<>();

        volatile boolean hasDescriptor;

        private final QueuePoller<?> queue;

        /** Its descriptor on a shared ring. Until that is opened, setting it does nothing. */
        private final ReadyFlag flag = new ReadyFlag();

        private int threads;
        private int selectors;

        Interest(QueuePoller<?> queue) {
            this.queue = queue;
        }
    }

    private final ReceiveRing ring;
    private final List<Interest> all = new ArrayList<>();

    /** Has a queue once for each of its threads and selectors, and once for its descriptor. */
    private final List<Interest> watched = new ArrayList<>();

    private volatile boolean anyWatched;

    /** The queue that the leader waits for. The leader clears this with a store, which cannot fail. */
    private volatile @Nullable Interest leader;

    private boolean hasSteeringThread;

    Waiters(ReceiveRing ring) {
        this.ring = ring;
    }

    synchronized void register(Interest queue) {
        all.add(queue);
    }

    /** Sleeps unless {@code ready}, which must collect the ring's packets, holds. It may return early. */
    void await(Interest queue, BooleanSupplier ready, long nanos) throws InterruptedException {
        long ticket = queue.signal.ticket();
        boolean leads = join(queue);
        try {
            if (leads) {
                ring.worker.awaitUntil(ready, nanos, TimeUnit.NANOSECONDS);
            } else if (!ready.getAsBoolean()) {
                queue.signal.await(ticket, System.nanoTime() + nanos);
            }
        } finally {
            if (leads) {
                leader = null;
            }
            leave(queue);
        }
    }

    /** Returns whether this thread is now the leader. */
    private synchronized boolean join(Interest queue) {
        watch(queue);
        queue.threads++;
        if (leader != null) {
            return false;
        }
        leader = queue;
        return true;
    }

    private synchronized void leave(Interest queue) {
        queue.threads--;
        unwatch(queue);
        for (int i = 0; leader == null && i < watched.size(); i++) {
            if (watched.get(i).threads > 0) {
                // This follower takes the lead, or passes it on as it leaves.
                watched.get(i).signal.raise();
                return;
            }
        }
    }

    synchronized void addSelector(Interest queue) {
        watch(queue);
        queue.selectors++;
    }

    synchronized void removeSelector(Interest queue) {
        queue.selectors--;
        unwatch(queue);
    }

    private void watch(Interest queue) {
        watched.add(queue);
        anyWatched = true;
    }

    private void unwatch(Interest queue) {
        watched.remove(queue);
        anyWatched = !watched.isEmpty();
    }

    void wakeThoseWithWork() {
        if (anyWatched) {
            synchronized (this) {
                for (int i = 0; i < watched.size(); i++) {
                    wakeIfItHasWork(watched.get(i));
                }
            }
        }
    }

    void wakeIfItHasWork(Interest queue) {
        if (anyWatched && queue.queue.hasWork()) {
            wake(queue);
        }
    }

    /** Makes all who wait for a queue look again. */
    synchronized void wake(Interest queue) {
        queue.signal.raise();
        queue.flag.set(true);
        if (queue.selectors > 0 || queue.equals(leader) || (queue.hasDescriptor && ring instanceof DedicatedRing)) {
            ring.worker.signal();
        }
    }

    /** Opens a queue's descriptor, unless it has one. */
    synchronized int descriptor(Interest queue, Object owner) {
        if (!ring.isOpen()) {
            throw new ResourceClosedException(owner);
        }
        int descriptor = ring instanceof DedicatedRing ? ring.worker.descriptor() : queue.flag.open();
        if (descriptor < 0) {
            throw new VerbsException(
                    "eventfd",
                    -descriptor,
                    "eventfd for " + owner + " failed with " + Errno.nameOf(-descriptor)
                            + ". If too many files are open, raise the limit with `ulimit -n`.");
        }
        if (ring instanceof SharedRing && !hasSteeringThread) {
            Background.onOwnThread("verbs4j-rss-steering", this::steerUntilClosed);
            hasSteeringThread = true;
        }
        if (!queue.hasDescriptor) {
            watch(queue);
            queue.hasDescriptor = true;
        }
        updateDescriptor(queue);
        return descriptor;
    }

    /** Leaves a queue's descriptor readable only if a poll would do something. */
    synchronized void updateDescriptor(Interest queue) {
        if (ring instanceof SharedRing) {
            queue.flag.set(queue.queue.hasWork());
            return;
        }
        boolean quiet = false;
        try {
            // The first call may only take note of an earlier signal.
            for (int call = 0; call < 2 && !quiet; call++) {
                quiet = ring.worker.arm() && !queue.queue.hasWork();
            }
        } catch (VerbsException refused) {
            ring.fail(refused);
        } finally {
            if (!quiet) {
                ring.worker.signal();
            }
        }
    }

    private void steerUntilClosed() {
        BooleanSupplier closed = () -> {
            ring.collect();
            return !ring.isOpen();
        };
        while (ring.isOpen()) {
            try {
                ring.worker.awaitUntil(closed, 1, TimeUnit.DAYS);
            } catch (InterruptedException | RuntimeException | Error thrown) {
                // The queues' polls report a failure of the device, and a shortage of memory passes.
                Background.pause();
            }
        }
    }

    /** The group is closing. */
    synchronized void close() {
        for (Interest queue : all) {
            wake(queue);
            queue.flag.close();
            QueueSelector.closeIdle(queue);
        }
    }
}
