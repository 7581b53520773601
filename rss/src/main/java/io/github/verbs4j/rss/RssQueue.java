package io.github.verbs4j.rss;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.DataPath;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Ranges;
import java.time.Duration;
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
        /** Dropping its packets, since it or its parent has failed, or could not be restarted. */
        FAILED,
        /** Gone, with its group. */
        CLOSED
    }

    final Delivery delivery;

    private final Inbox inbox;
    private final ReceiveRing ring;
    private final @Nullable RssSender sender;
    private final Losses losses;
    private final RssSelector alone;

    RssQueue(Inbox inbox, ReceiveRing ring, @Nullable RssSender sender, Routing routing, Losses losses) {
        this.inbox = inbox;
        this.ring = ring;
        this.sender = sender;
        this.losses = losses;
        delivery = new Delivery(this, inbox, ring, routing);
        alone = new RssSelector(this);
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
        int count = delivery.poll(handler, Math.min(checkLimit(limit), ReceiveRing.BURST));
        if (count == 0 && delivery.waiting() <= 0) {
            ring.requireHealthy(this);
        } else if (count == 0) {
            requireOpen();
        }
        return count;
    }

    static int checkLimit(int limit) {
        return limit > 0 ? limit : Ranges.check("A limit", limit, 1, Integer.MAX_VALUE);
    }

    /**
     * As {@link #poll}, but waits for a packet, using no CPU. On a virtual thread it frees the carrier, and on a
     * platform thread it allocates nothing. {@link RssSelector} waits for several queues.
     *
     * @return how many it gave; 0 after the timeout or a {@link #wake}
     */
    public int await(PacketHandler handler, int limit, Duration timeout) throws InterruptedException {
        return alone.await(handler, limit, timeout);
    }

    /** Makes one {@link #await} return: one that is waiting, or else the next that would. */
    public void wake() {
        alone.wake();
    }

    /**
     * A descriptor for an event loop, readable whenever {@link #poll} has work, and now and then when it has none.
     * Watch it, level-triggered, but do not read or close it. It closes with the group.
     */
    public int descriptor() {
        return ring.waiters.descriptorOf(delivery, this);
    }

    /**
     * Gives back a {@linkplain Packet#retain retained} packet, from any thread.
     *
     * @throws IllegalStateException if the ticket is not this queue's, or has been released
     */
    public void release(long ticket) {
        ring.release(inbox, ticket);
    }

    /** Drops the packets that arrive from now on. Those that came before can still be polled. */
    public void stop() {
        requireOpen();
        boolean hadFailed = ring.hasFailed();
        ring.exclusively(() -> ring.setStopped(inbox, true));
        if (!hadFailed && ring instanceof DedicatedRing) {
            // The device may have refused to stop.
            ring.requireHealthy(this);
        }
    }

    /**
     * Makes a stopped or failed queue take the packets that arrive from now on, and its sender run again too. In the
     * software engine it also restarts a failed parent.
     *
     * @throws VerbsException if the device refuses. The queue has then failed, and can be reset again.
     */
    public void reset() {
        requireOpen();
        ring.exclusively(() -> ring.setStopped(inbox, false));
        ring.requireHealthy(this);
        if (sender != null) {
            sender.activate();
        }
    }

    void requireOpen() {
        if (!ring.isOpen()) {
            throw new ResourceClosedException(this);
        }
    }

    /** What it is doing. */
    public State state() {
        if (!ring.isOpen()) {
            return State.CLOSED;
        }
        return ring.hasFailed() ? State.FAILED : inbox.stopped ? State.STOPPED : State.RUNNING;
    }

    /** How its packets come from the device. */
    public DataPath dataPath() {
        return ring.completions.dataPath();
    }

    /** Its sending side, which {@link RssQueueOptions#withSendDepth} gives it. */
    public RssSender sender() {
        if (sender == null) {
            throw new IllegalStateException(this + " has no send queue. Create it with RssQueueOptions.withSendDepth.");
        }
        return sender;
    }

    /** A snapshot, for metrics. Once the queue may have lost packets, this asks the adapter, which takes a while. */
    public RssCounters counters() {
        return RssCounters.of(delivery, losses.of(ring));
    }

    /** The number of the work queue or queue pair that feeds it, for the device's own tools. */
    public int deviceQueueNumber() {
        return ring.sourceNumber();
    }

    @Override
    public String toString() {
        return "queue " + inbox.index + " of an RSS group on " + ring.resources.context();
    }
}
