package io.github.verbs4j.rss;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.rss.internal.QueueWait;
import java.time.Duration;
import java.util.Collection;
import java.util.stream.Stream;

/**
 * Lets one thread drain several queues, of any groups and devices. It holds nothing that needs closing, and its queues
 * can still be polled on their own.
 */
public final class RssSelector {
    private final RssQueue[] queues;
    private final QueueWait wait;

    /** The queue that the next poll starts with. A race on it costs only fairness. */
    private int first;

    RssSelector(RssQueue... queues) {
        this.queues = queues;
        wait = new QueueWait(Stream.of(queues).map(queue -> queue.poller).toList());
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
            count += count == 0 ? queue.poll(handler, limit) : queue.poller.poll(handler, limit - count);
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
        while (count == 0 && wait.await(deadline)) {
            count = poll(handler, limit);
        }
        return count;
    }

    /** Makes one {@link #await} return: one that is waiting, or else the next that would. */
    public void wake() {
        wait.wake();
    }
}
