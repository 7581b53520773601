package io.github.verbs4j.rss.internal;

import static java.util.stream.Collectors.groupingBy;

import io.github.verbs4j.WorkerSelector;
import io.github.verbs4j.internal.support.Undo;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A {@link WorkerSelector} for the rings of several queues. It holds descriptors, and the API's selector is never
 * closed. So a thread only borrows one for a sleep, and then leaves it with the first of the queues. That queue keeps
 * one at most, and closes it with its group.
 */
final class QueueSelector {
    private final List<QueuePoller<?>> queues;
    private final WorkerSelector workers = new WorkerSelector();
    private final List<IntSupplier> turns = new ArrayList<>();

    /** The borrower's flag that ends its sleep. */
    private AtomicBoolean woken = new AtomicBoolean();

    private QueueSelector(List<QueuePoller<?>> queues) {
        this.queues = queues;
        try (Undo undo = new Undo()) {
            undo.add(workers::close);
            queues.stream().collect(groupingBy(queue -> queue.ring)).forEach((ring, own) -> {
                turns.add(() -> isReady(ring, own) ? 1 : 0);
                workers.add(ring.worker, turns.getLast());
            });
            undo.keep(workers);
        }
    }

    /** Sleeps unless a queue is ready or {@code woken} is set. It may return early. */
    static void await(List<QueuePoller<?>> queues, AtomicBoolean woken, long nanos) throws InterruptedException {
        QueuePoller<?> first = queues.getFirst();
        QueueSelector selector = first.interest.idleSelector.getAndSet(null);
        if (selector == null || !selector.queues.equals(queues)) {
            close(selector);
            selector = new QueueSelector(queues);
        }
        try {
            selector.woken = woken;
            selector.sleep(nanos);
        } finally {
            close(first.interest.idleSelector.getAndSet(selector));
            if (!first.ring.isOpen()) {
                closeIdle(first.interest);
            }
        }
    }

    private void sleep(long nanos) throws InterruptedException {
        int added = 0;
        try {
            for (; added < queues.size(); added++) {
                queues.get(added).ring.waiters.addSelector(queues.get(added).interest);
            }
            // No worker was signalled for the packets that another thread steered before now.
            for (int i = 0; i < turns.size(); i++) {
                if (turns.get(i).getAsInt() > 0) {
                    return;
                }
            }
            workers.await(nanos, TimeUnit.NANOSECONDS);
        } finally {
            for (int i = 0; i < added; i++) {
                queues.get(i).ring.waiters.removeSelector(queues.get(i).interest);
            }
        }
    }

    private boolean isReady(ReceiveRing ring, List<QueuePoller<?>> own) {
        ring.collect();
        for (int i = 0; i < own.size(); i++) {
            if (own.get(i).isReady()) {
                return true;
            }
        }
        return woken.get();
    }

    static void closeIdle(Waiters.Interest queue) {
        close(queue.idleSelector.getAndSet(null));
    }

    private static void close(@Nullable QueueSelector selector) {
        if (selector != null) {
            selector.workers.close();
        }
    }
}
