package io.github.verbs4j.rss;

import io.github.verbs4j.rss.internal.QueuePoller;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.ToLongFunction;

/** A snapshot of one queue, or of a whole group. */
public final class RssCounters {
    private final long packets;
    private final long bytes;
    private final long knownDropped;
    private final boolean dropsAreKnown;
    private final long oversized;
    private final long malformed;
    private final int retained;
    private final int waiting;

    /** {@code lost} is what the device dropped before it reached a buffer. */
    RssCounters(List<RssQueue> queues, OptionalLong lost) {
        packets = sum(queues, queue -> queue.call.packets);
        bytes = sum(queues, queue -> queue.call.bytes);
        knownDropped = sum(queues, queue -> queue.inbox.dropped) + lost.orElse(0);
        dropsAreKnown = lost.isPresent();
        oversized = sum(queues, queue -> queue.inbox.oversized);
        malformed = sum(queues, queue -> queue.inbox.malformed);
        retained = (int) sum(queues, queue -> queue.inbox.retentions.size());
        waiting = (int) sum(queues, queue -> Math.max(0, queue.inInbox()) + queue.ring.leftWithWorker());
    }

    private static long sum(List<RssQueue> queues, ToLongFunction<QueuePoller<?>> count) {
        return queues.stream().map(queue -> queue.poller).mapToLong(count).sum();
    }

    /** How many packets its handlers were given. */
    public long packets() {
        return packets;
    }

    /** Their size. */
    public long bytes() {
        return bytes;
    }

    /**
     * How many of its packets were dropped: because it was full, stopped or failed, because they were too long, or
     * because nobody polled. Nothing if that is not known. The adapter counts for a whole group, so a queue's share is
     * unknown once several may have lost packets. With no such counter, as for datagrams, a group's is then unknown
     * too.
     */
    public OptionalLong dropped() {
        return dropsAreKnown ? OptionalLong.of(knownDropped) : OptionalLong.empty();
    }

    /** How many are known to have been dropped, even where {@link #dropped} is not. */
    public long droppedAtLeast() {
        return knownDropped;
    }

    /** How many were dropped for being longer than its buffers. */
    public long oversized() {
        return oversized;
    }

    /**
     * How many frames the software engine found cut short or inconsistent. They are steered by what can be read of
     * them.
     */
    public long malformed() {
        return malformed;
    }

    /** How many are retained now. */
    public int retained() {
        return retained;
    }

    /** How many buffers are in use now: their packets are retained, or wait for a poll. */
    public int inUse() {
        return retained + waiting;
    }

    @Override
    public String toString() {
        return packets + " packets, " + (dropsAreKnown ? "" + knownDropped : "an unknown number") + " dropped";
    }
}
