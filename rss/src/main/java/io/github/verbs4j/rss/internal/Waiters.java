package io.github.verbs4j.rss;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.ReadyFlag;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The threads and event loops that wait for one ring's queues. An event of the device wakes one thread, which takes the
 * completions to their inboxes and so wakes those that have packets. Its monitor may be taken under the ring's guard.
 */
final class Waiters {
    private record Descriptor(Delivery queue, ReadyFlag flag) {}

    /** Whether the next completion will cause an event. */
    volatile boolean armed;

    /** Whether there is a thread or a descriptor. */
    volatile boolean any;

    /** Set as the group closes, for a poll whose own handler closes it. Another thread may see it late. */
    boolean closed;

    private final ReceiveRing ring;
    private final List<Descriptor> descriptors = new ArrayList<>();

    // Each sleeping thread, and beside it a queue that it waits for.
    private @Nullable Thread[] threads = {};
    private @Nullable Delivery[] queues = {};
    private int count;

    Waiters(ReceiveRing ring) {
        this.ring = ring;
    }

    synchronized void add(Thread thread, Delivery queue) {
        if (count == queues.length) {
            threads = Arrays.copyOf(threads, 2 * count + 1);
            queues = Arrays.copyOf(queues, 2 * count + 1);
        }
        threads[count] = thread;
        queues[count++] = queue;
        any = true;
    }

    /** Removes a thread for all its queues. */
    @SuppressWarnings("ReferenceEquality")
    synchronized void remove(Thread thread) {
        for (int i = count - 1; i >= 0; i--) {
            if (threads[i] == thread) {
                threads[i] = threads[--count];
                queues[i] = queues[count];
                threads[count] = null;
            }
        }
        any = count > 0 || !descriptors.isEmpty();
    }

    /** The completion queue has had an event, has failed or has closed. */
    synchronized void deviceHasNews() {
        armed = false;
        boolean open = ring.isOpen();
        closed = !open;
        for (int i = 0; i < (open ? Math.min(count, 1) : count); i++) {
            LockSupport.unpark(threads[i]);
        }
        // An event loop may be busy for long, so each is told.
        for (int i = 0; i < descriptors.size(); i++) {
            if (open) {
                descriptors.get(i).flag().set(true);
            } else {
                descriptors.get(i).flag().close();
            }
        }
    }

    void wakeThoseWithWork() {
        if (any) {
            synchronized (this) {
                for (int i = 0; i < count; i++) {
                    if (requireNonNull(queues[i]).hasWork()) {
                        LockSupport.unpark(threads[i]);
                    }
                }
                for (int i = 0; i < descriptors.size(); i++) {
                    if (descriptors.get(i).queue().hasWork()) {
                        descriptors.get(i).flag().set(true);
                    }
                }
            }
        }
    }

    /** Wakes the threads that wait for a queue. */
    synchronized void wake(Delivery queue) {
        for (int i = 0; i < count; i++) {
            if (queue.equals(queues[i])) {
                LockSupport.unpark(threads[i]);
            }
        }
    }

    /** Opens a queue's descriptor, unless it has one. It starts out readable, and the first poll arms the ring. */
    synchronized int descriptorOf(Delivery queue, RssQueue owner) {
        owner.requireOpen();
        ReadyFlag flag = queue.flag;
        if (flag == null) {
            flag = new ReadyFlag();
            descriptors.add(new Descriptor(queue, flag));
            queue.flag = flag;
            any = true;
        }
        int descriptor = flag.open();
        if (descriptor < 0) {
            throw new VerbsException(
                    "eventfd",
                    -descriptor,
                    "eventfd for " + owner + " failed with " + Errno.nameOf(-descriptor)
                            + ". If too many files are open, raise the limit with `ulimit -n`.");
        }
        flag.set(queue.hasWork() || !armed);
        return descriptor;
    }

    /** Leaves a descriptor readable only if a poll of its queue would do something. */
    synchronized void update(Delivery queue, ReadyFlag flag) {
        flag.set(queue.hasWork() || !armed);
    }
}
