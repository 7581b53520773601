package io.github.verbs4j.rss;

import io.github.verbs4j.internal.support.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.BitSet;

/**
 * One queue's packets, between its receive ring and its handler.
 *
 * <p>A packet's {@linkplain Slots entry} stays in one place of one array, while four positions pass over it in turn:
 * the ring adds it, a poll gives it to the handler, that poll finishes, and the ring takes the buffer again. Retaining
 * a packet blanks its entry, and its buffer comes back through {@link #released}.
 */
final class Inbox {
    private static final VarHandle PUBLISHED = Fields.handle(MethodHandles.lookup(), "published", long.class);

    final int index;
    final RssQueueOptions options;
    final int bufferSize;

    /** The entries that polls have finished with. Its array holds the later ones too. */
    final SlotQueue finished;

    final SlotQueue released;
    final Retentions retentions;

    // Only the holder of the ring's guard writes the rest.
    volatile boolean stopped;
    long added;
    long dropped;
    long oversized;
    long malformed;

    /** How much of {@link #added} a poll may see. */
    @SuppressWarnings("UnusedVariable")
    private long published;

    /** What {@link #finished} last ended at. Asking again costs a cache miss if the poll is on another core. */
    private long knownFinished;

    Inbox(int index, RssQueueOptions options) {
        this.index = index;
        this.options = options;
        bufferSize = options.bufferSize();
        // A poll's packets can be retained, released and filled again before it finishes.
        finished = new SlotQueue(options.depth + Math.min(options.depth, ReceiveRing.BURST));
        released = new SlotQueue(options.depth);
        retentions = new Retentions(options.depth, released);
    }

    void add(long entry) {
        long[] entries = finished.entries;
        entries[(int) added++ & (entries.length - 1)] = entry;
    }

    /**
     * Adds a packet in exchange for a free buffer, whose entry it returns; or {@link Slots#NONE} if there is none. It
     * makes no call between the two halves, so an overflow of the stack cannot part them.
     */
    long exchange(long entry) {
        boolean isFinished = hasFinished();
        if (!isFinished && released.size() == 0) {
            return Slots.NONE;
        }
        SlotQueue from = isFinished ? finished : released;
        long free = from.at(from.taken);
        add(entry);
        from.taken++;
        return free;
    }

    boolean hasRoom() {
        return hasFinished() || released.size() > 0;
    }

    private boolean hasFinished() {
        while (true) {
            if (finished.taken == knownFinished) {
                knownFinished = finished.end();
                if (finished.taken == knownFinished) {
                    return false;
                }
            }
            if (finished.at(finished.taken) != Slots.NONE) {
                return true;
            }
            finished.taken++;
        }
    }

    void publish() {
        PUBLISHED.setRelease(this, added);
    }

    long published() {
        return (long) PUBLISHED.getAcquire(this);
    }

    /** Marks every buffer that is with this queue: waiting, in a handler, retained or free. */
    void markHeld(BitSet slots) {
        synchronized (retentions) {
            retentions.markHeld(slots);
            mark(slots, finished, added);
            mark(slots, released, released.end());
        }
    }

    private static void mark(BitSet slots, SlotQueue queue, long end) {
        for (long position = queue.taken; position < end; position++) {
            if (queue.at(position) != Slots.NONE) {
                slots.set(Slots.slot(queue.at(position)));
            }
        }
    }
}
