package io.github.verbs4j.rss.internal;

import io.github.verbs4j.Completion;
import io.github.verbs4j.PreparedReceives;
import io.github.verbs4j.internal.support.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * The packets that have been taken from the device for one queue, and wait for its handler. It is a circular buffer
 * with one producer, the holder of the {@link ReceiveRing}'s guard, and one consumer, the {@link QueuePoller}.
 * Positions count from the first packet, and are masked to index the arrays.
 */
@SuppressWarnings("UnusedVariable")
public final class Inbox {
    private static final VarHandle PUBLISHED = Fields.handle(MethodHandles.lookup(), "published", long.class);
    private static final VarHandle FREED = Fields.handle(MethodHandles.lookup(), "freed", long.class);

    public final Retentions retentions;

    final int index;
    final int bufferSize;

    /** The index of each packet's buffer, or {@link PacketRef#NONE} once that has been retained or released. */
    final int[] buffers;

    final int[] lengths;

    private final int depth;

    // Only the producer writes these.
    public volatile boolean stopped;
    public long dropped;
    public long oversized;
    public long malformed;

    /** How many packets went straight to the handler, not counting a poll of the worker that is in progress. */
    long bypassed;

    long added;

    /** How much of {@link #added} the consumer may see. */
    private long published;

    /** What {@link #added} may grow to. It is cached, since the consumer may be on another core. */
    private long limit;

    /** How many packets the handler has finished with, and has not retained. The consumer writes it. */
    private long freed;

    Inbox(int index, GroupSettings.Queue sizes) {
        this.index = index;
        depth = sizes.depth();
        bufferSize = sizes.bufferSize();
        // The packets of one poll can be retained, released and replaced before that poll leaves their places.
        buffers = new int[Integer.highestOneBit(2 * (depth + Math.min(depth, ReceiveRing.BURST)) - 1)];
        lengths = new int[buffers.length];
        retentions = new Retentions(depth);
    }

    /** Whether the queue holds fewer packets than its depth: waiting, in the handler or retained. */
    boolean hasRoom() {
        if (added == limit) {
            limit = depth + (long) FREED.getAcquire(this) + retentions.released;
        }
        return added != limit;
    }

    /** No call follows the one that keeps the buffer, so an overflow of the stack cannot lose it. */
    void add(PreparedReceives receives, Completion completion, int length) {
        int at = (int) added & (buffers.length - 1);
        buffers[at] = receives.keep(completion);
        lengths[at] = length;
        added++;
    }

    void publish() {
        PUBLISHED.setRelease(this, added);
    }

    long published() {
        return (long) PUBLISHED.getAcquire(this);
    }

    void setFreed(long total) {
        FREED.setRelease(this, total);
    }

    /** How many packets have reached a buffer and been steered to this queue. */
    long arrivals() {
        return bypassed + added + dropped;
    }
}
