package io.github.verbs4j.rss;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One queue of an {@link RssGroup}, for one thread at a time to drain. It can be stopped, but is destroyed only with
 * its group.
 */
public final class RssQueue {
    /** What a queue is doing. */
    public enum State {
        /** Taking packets. */
        RUNNING,
        /** Dropping its packets, as it was told to. */
        STOPPED,
        /** Dropping its packets, since a poll found that it or its parent had failed. */
        FAILED,
        /** Gone, with its group. */
        CLOSED
    }

    private static final long FOREVER = Long.MAX_VALUE / 2;

    private final Inbox inbox;
    private final Feed feed;
    private final @Nullable RssSender sender;
    private final ResourceGroup resources;
    private final Delivery delivery;
    private final AtomicBoolean polling = new AtomicBoolean();

    private final Retentions retentions;

    RssQueue(Inbox inbox, Feed feed, @Nullable RssSender sender, ResourceGroup resources) {
        this.inbox = inbox;
        this.feed = feed;
        this.sender = sender;
        this.resources = resources;
        delivery = new Delivery(this, inbox, feed, resources);
        retentions = new Retentions(inbox.options.depth);
    }

    /** Its place in its group. */
    public int index() {
        return inbox.index;
    }

    /**
     * Gives {@code handler} the packets that are there, up to {@code limit} and at most 64. It never waits for one, and
     * allocates nothing. If the handler throws, the packets after that one wait for the next poll.
     *
     * @return how many it gave; 0 also if another poll of this queue is in progress
     * @throws VerbsException if the queue has failed, once the packets from before are handled
     */
    public int poll(PacketHandler handler, int limit) {
        requireNonNull(handler, "handler");
        int most = Math.min(
                limit > 0 ? limit : RssQueueOptions.check("A limit", limit, 1, Integer.MAX_VALUE),
                Delivery.MAX_PACKETS);
        if (!polling.compareAndSet(false, true)) {
            return 0;
        }
        try {
            int count = delivery.run(handler, most);
            if (count == 0) {
                feed.requireHealthy(this);
            }
            return count;
        } finally {
            polling.setRelease(false);
        }
    }

    /**
     * As {@link #poll}, but waits for a packet, using no CPU. On a virtual thread it frees the carrier.
     *
     * @return how many it gave; 0 after the timeout or a {@link #wake}
     */
    public int await(PacketHandler handler, int limit, Duration timeout) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        long deadline = System.nanoTime() + Math.clamp(TimeUnit.NANOSECONDS.convert(timeout), 0, FOREVER);
        int count = poll(handler, limit);
        while (count == 0 && deadline - System.nanoTime() > 0 && feed.await(inbox, deadline)) {
            count = poll(handler, limit);
        }
        return count;
    }

    /** Makes one {@link #await} return: one that is waiting, or else the next that would. */
    public void wake() {
        feed.wake(inbox);
    }

    long retain(int slot) {
        return retentions.add(slot);
    }

    /**
     * Gives back a {@linkplain Packet#retain retained} packet, from any thread.
     *
     * @throws IllegalStateException if the ticket is not this queue's, or has been released
     */
    public void release(long ticket) {
        int slot = retentions.remove(ticket);
        synchronized (inbox.released) {
            inbox.released.add(slot);
        }
        feed.freed();
    }

    /** Drops its packets from now on. Those that it has can still be polled. */
    public void stop() {
        whileOpen(() -> {
            inbox.stopped = true;
            feed.stop(inbox);
        });
    }

    /**
     * Makes a stopped or failed queue run again, and its sender too. In the software engine it also restarts a failed
     * parent.
     */
    public void reset() {
        whileOpen(() -> {
            feed.reset(inbox);
            inbox.stopped = false;
        });
        if (sender != null) {
            sender.activate();
        }
    }

    private void whileOpen(Runnable change) {
        if (!resources.isOpen()) {
            throw new ResourceClosedException(this);
        }
        feed.lock.lock();
        try {
            change.run();
        } finally {
            feed.lock.unlock();
        }
    }

    /** What it is doing. */
    public State state() {
        if (!resources.isOpen()) {
            return State.CLOSED;
        }
        return feed.hasFailed() ? State.FAILED : inbox.stopped ? State.STOPPED : State.RUNNING;
    }

    /** Its sending side, which {@link RssQueueOptions#withSendDepth} gives it. */
    public RssSender sender() {
        if (sender == null) {
            throw new IllegalStateException(this + " has no send queue. Create it with RssQueueOptions.withSendDepth.");
        }
        return sender;
    }

    /** A snapshot, for metrics. */
    public RssCounters counters() {
        return new RssCounters(
                delivery.packets,
                delivery.bytes,
                feed.dropped(inbox),
                inbox.oversized,
                inbox.malformed,
                retentions.size());
    }

    /** The number of the work queue or queue pair that feeds it, for the device's own tools. */
    public int deviceQueueNumber() {
        return feed.sourceNumber();
    }

    @Override
    public String toString() {
        return "queue " + inbox.index + " of an RSS group on " + resources.context();
    }
}
