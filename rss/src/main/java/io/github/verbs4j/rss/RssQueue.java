package io.github.verbs4j.rss;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.DataPath;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.rss.internal.Buffers;
import io.github.verbs4j.rss.internal.HandlerCall;
import io.github.verbs4j.rss.internal.QueuePoller;
import io.github.verbs4j.rss.internal.ReceiveRing;
import io.github.verbs4j.rss.internal.Retentions;
import java.time.Duration;
import java.util.List;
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

    private static final class Call extends HandlerCall<PacketHandler> {
        private final Packet lent;

        Call(RssQueue queue, Buffers buffers) {
            lent = new Packet(queue, buffers, this);
        }

        @Override
        protected void invoke(PacketHandler handler) {
            handler.onPacket(lent);
        }
    }

    final RssGroup group;
    final QueuePoller<PacketHandler> poller;

    private final int index;
    private final ReceiveRing ring;
    private final @Nullable RssSender sender;
    private final RssSelector alone;

    /** What {@link Packet#keep} gives, by the place that it is retained in. Each is made when first needed. */
    private final @Nullable Packet[] kept;

    RssQueue(RssGroup group, int index, ReceiveRing ring, @Nullable RssSender sender) {
        this.group = group;
        this.index = index;
        this.ring = ring;
        this.sender = sender;
        kept = new Packet[group.settings.queues().get(index).depth()];
        poller = ring.newPoller(index, new Call(this, ring.buffers));
        alone = new RssSelector(this);
    }

    /** Its place in its group. */
    public int index() {
        return index;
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
        int count = poller.poll(handler, checkLimit(limit));
        if (count == 0 && poller.inInbox() <= 0) {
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
     * Watch it, level-triggered, but do not read or close it. It closes with the group. In the software engine the
     * first such call starts a thread, which steers the group's packets as they arrive.
     */
    public int descriptor() {
        return poller.descriptor(this);
    }

    /**
     * Gives back a {@linkplain Packet#retain retained} packet, from any thread.
     *
     * @throws IllegalStateException if the ticket is not this queue's, or has been released
     */
    public void release(long ticket) {
        poller.release(ticket);
    }

    /** Retains the packet that is in the handler, and returns an object for it that stays valid. */
    Packet keep() {
        Retentions retentions = poller.inbox.retentions;
        int place = retentions.nextPlace();
        Packet packet = kept[place];
        if (packet == null) {
            packet = new Packet(this, ring.buffers, retentions.at(place));
            kept[place] = packet;
        }
        poller.retain();
        return packet;
    }

    /** Drops the packets that arrive from now on. Those that came before can still be polled. */
    public void stop() {
        requireOpen();
        boolean hadFailed = ring.hasFailed();
        ring.setStopped(poller.inbox, true);
        if (!hadFailed && group.engine() == RssEngine.HARDWARE) {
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
        ring.setStopped(poller.inbox, false);
        ring.requireHealthy(this);
        if (sender != null) {
            sender.activate();
        }
    }

    private void requireOpen() {
        if (!ring.isOpen()) {
            throw new ResourceClosedException(this);
        }
    }

    /** What it is doing. */
    public State state() {
        if (!ring.isOpen()) {
            return State.CLOSED;
        }
        return ring.hasFailed() ? State.FAILED : poller.inbox.stopped ? State.STOPPED : State.RUNNING;
    }

    /** How its packets come from the device. */
    public DataPath dataPath() {
        return ring.dataPath();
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
        return new RssCounters(List.of(this), group.losses.of(ring));
    }

    /** The number of the work queue or queue pair that feeds it, for the device's own tools. */
    public int deviceQueueNumber() {
        return ring.sourceNumber();
    }

    @Override
    public String toString() {
        return "queue " + index + " of an RSS group on "
                + group.settings.domain().context();
    }
}
