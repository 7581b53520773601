package io.github.verbs4j.internal.queue;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.memory.Registration;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.support.Latch;
import java.util.Objects;
import java.util.function.ObjIntConsumer;

/**
 * Keeps a receive queue supplied with a fixed set of buffers, which are known by their indexes. Their receives are
 * checked and laid out once. Each buffer is at the device, in a completion, kept by the user, or waiting here to be
 * posted, which it does while the queue is stopped or full.
 */
public final class Recycler {
    /** Indexes in the order in which they came. Positions wrap. */
    public static final class Indexes {
        public final long[] ring;

        /** Where the next one goes. */
        public int end;

        // Under the queue's guard: those from `first` up to `ready` are to be posted.
        private int first;
        private int ready;

        Indexes(int most) {
            ring = new long[Ledger.slotsFor(most)];
        }
    }

    private static final int MOST_IN_A_BATCH = 64;
    private static final long NO_KEY = Long.MIN_VALUE;

    /** What an index in a caller's array is replaced with as its buffer is released. */
    private static final int RELEASED = -1;

    /** The buffers that handlers have been given. The thread that is handling adds to it with no guard. */
    public final Indexes handled;

    /** Set by that thread on a flushed receive. Posting to a queue that has failed would only have it flushed again. */
    public boolean sawFlush;

    /** How many buffers the last {@link #repostInPlace} gave the device, whatever it threw. That thread clears it. */
    public int repostedInPlace;

    private final ReceiveQueue queue;
    private final Registration region;
    private final ObjIntConsumer<RequestList> stage;
    private final int count;
    private final boolean[] kept;

    // The rest is under the queue's guard.
    private final Indexes released;
    private final int[] single = new int[1];

    /** Every receive, if the writer has laid them out. Else it is where a few at a time are staged again. */
    private RequestList receives;

    /** How many receives have been posted since a reset, a failure or a new layout. So many the writer has, too. */
    long unbroken;

    private boolean isLaidOut;
    private long keyLaidOut = NO_KEY;
    private boolean awaitsReset;

    /** {@code stage} adds to a list the receive for an index, which names only {@code region}. */
    public Recycler(ReceiveQueue queue, Registration region, int count, ObjIntConsumer<RequestList> stage) {
        this.queue = queue;
        this.region = region;
        this.count = count;
        this.stage = stage;
        kept = new boolean[count];
        handled = new Indexes(count);
        released = new Indexes(count);
        for (; released.end < count; released.end++) {
            released.ring[released.end] = released.end;
        }
        released.ready = count;
        receives = stageAll();
    }

    private RequestList stageAll() {
        RequestList all = new RequestList(queue, count);
        for (int index = 0; index < count; index++) {
            stage.accept(all, index);
        }
        return all;
    }

    /** Before the first post, and after the region has been registered again. */
    private void layOut() {
        int key = region.localKey;
        unbroken = 0;
        receives = stageAll();
        if (queue.ledger instanceof OrderedLedger ledger && queue.writer.prepareToRepost(receives)) {
            ledger.noteForGood(region);
            isLaidOut = true;
        } else {
            receives = new RequestList(queue, Math.min(count, MOST_IN_A_BATCH));
            queue.writer.admit(receives.capacity);
        }
        keyLaidOut = key;
    }

    /** In its handler: the user keeps a buffer, which is then not added to those that are {@link #handled}. */
    public void keep(int index) {
        kept[index] = true;
    }

    /**
     * For the thread that is handling: posts the buffers of {@code number} successive receives, from the one with this
     * ticket on, if each would go to the slot that it came from. The ledger then has their indexes already, and so has
     * a ring of the same size. If not, it does nothing, and they must be added to those that are {@link #handled}.
     */
    public void repostInPlace(int ticket, int number) {
        Latch latch = queue.enter();
        try {
            if (isLaidOut && queue.ledger instanceof OrderedLedger ledger && isInStep(ledger, ticket)) {
                long before = ledger.head;
                try {
                    repost(ledger, ledger.entries, ticket, number);
                } finally {
                    repostedInPlace = (int) (ledger.head - before);
                }
            }
            latch.exit();
        } catch (Throwable thrown) {
            latch.held = Latch.FREE;
            throw thrown;
        }
    }

    /** Whether the buffers fill the ledger's slots, and all have been posted in turn from this ticket on. */
    private boolean isInStep(OrderedLedger ledger, int ticket) {
        return count == ledger.lap()
                && (int) ledger.head - ticket == count
                && unbroken >= count
                && region.localKey == keyLaidOut
                && !ledger.hasFailed()
                && canPost();
    }

    private boolean canPost() {
        return !awaitsReset && !queue.isRefusing() && region.lentTo != null;
    }

    /** For the thread that is handling, between handlers: posts the buffers that they have finished with. */
    public void recycle() {
        if (repostedInPlace != 0 && handled.end == handled.ready) {
            // Every buffer is at the device or in a completion.
            return;
        }
        Latch latch = queue.enter();
        try {
            handled.ready = handled.end;
            awaitsReset |= sawFlush;
            sawFlush = false;
            postWaiting();
            latch.exit();
        } catch (Throwable thrown) {
            latch.held = Latch.FREE;
            throw thrown;
        }
    }

    /** For any thread: posts a buffer that was kept. */
    public void release(int index) {
        Latch latch = queue.enter();
        try {
            single[0] = index;
            giveBack(single, 0, 1);
            latch.exit();
        } catch (Throwable thrown) {
            latch.held = Latch.FREE;
            throw thrown;
        }
    }

    /** The same for several, each of which it replaces with -1. Those before one that is refused are released. */
    public void release(int[] indexes, int from, int number) {
        Objects.checkFromIndexSize(from, number, indexes.length);
        Latch latch = queue.enter();
        try {
            giveBack(indexes, from, from + number);
            latch.exit();
        } catch (Throwable thrown) {
            latch.held = Latch.FREE;
            throw thrown;
        }
    }

    /**
     * The loop makes no call, so an {@link Error} cannot release only some. It posts before it refuses, so repeating a
     * release that was cut short finishes that.
     */
    @SuppressWarnings("ReferenceEquality")
    private void giveBack(int[] indexes, int from, int end) {
        int at = from;
        for (; at < end; at++) {
            int index = indexes[at];
            if (index == RELEASED && indexes != single) {
                continue;
            }
            if (index < 0 || index >= count || !kept[index]) {
                break;
            }
            kept[index] = false;
            indexes[at] = RELEASED;
            released.ring[released.end++ & (released.ring.length - 1)] = index;
        }
        released.ready = released.end;
        postWaiting();
        if (at != end) {
            throw new IllegalStateException(
                    "Buffer " + indexes[at] + " of " + queue.owner + " is not one that is being kept");
        }
    }

    /** Under the guard: posts the buffers that wait, if the queue can take them. */
    void postWaiting() {
        if (awaitsReset) {
            // The failure of one queue pair flushes what it had taken from a shared queue, which goes on working.
            awaitsReset = queue.ledger instanceof PositionLedger && queue.ledger.hasFailed();
        }
        if (!canPost()) {
            return;
        }
        while (handled.first != handled.ready && queue.space() > 0) {
            post(handled);
        }
        while (released.first != released.ready && queue.space() > 0) {
            post(released);
        }
    }

    /** Posts some, and takes out of {@code waiting} as many as the device got, whatever is thrown. */
    private void post(Indexes waiting) {
        Ledger ledger = queue.ledger;
        long before = ledger.head;
        int number = Math.min(waiting.ready - waiting.first, queue.space());
        try {
            if (region.localKey != keyLaidOut) {
                layOut();
            }
            if (isLaidOut) {
                repost((OrderedLedger) ledger, waiting.ring, waiting.first, number);
            } else {
                stageAndPost(waiting, Math.min(number, receives.capacity));
            }
        } catch (ResourceClosedException regionClosed) {
            // Another thread has just closed it, which ends all posting.
            waiting.first = waiting.ready;
        } finally {
            waiting.first += (int) (ledger.head - before);
        }
    }

    private void repost(OrderedLedger ledger, long[] ring, int first, int number) {
        long before = ledger.head;
        long firstId = RequestId.of((int) before, ledger.tag | RequestId.kind(Opcode.RECEIVE));
        int result = -1;
        queue.writer.accepted = 0;
        try {
            boolean asLastLap = ledger.enterReceives(ring, first, number) && unbroken >= ledger.lap();
            result = queue.writer.repost(receives, ring, first, number, firstId, asLastLap ? ledger.lap() : 0);
            unbroken += number;
        } finally {
            if (result != 0) {
                ledger.head = before + queue.writer.accepted;
                unbroken = 0;
            }
        }
        if (result != 0) {
            throw queue.refused(number, result);
        }
    }

    private void stageAndPost(Indexes waiting, int number) {
        receives.clear();
        for (int at = waiting.first; receives.count < number; at++) {
            stage.accept(receives, (int) waiting.ring[at & (waiting.ring.length - 1)]);
        }
        queue.postChecked(receives);
    }
}
