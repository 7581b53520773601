package io.github.verbs4j.internal.queue;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.support.LongMap;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The ledgers that complete on one queue, by the tag in a {@link RequestId}. Changed only while no poll runs. */
public final class LedgerTable {
    /** A handler may be reading it as it grows. */
    private volatile @Nullable Ledger[] ledgers = new Ledger[2];

    /** A stack of the places that are free. */
    private int[] free = {1, 0};

    private int freeCount = free.length;
    private int generation;

    /** Ledgers that have left. They keep their places for the sake of completions that have not been handled. */
    private @Nullable Ledger detached;

    /** The receiving sides of the queue pairs that draw on a shared receive queue, by their numbers. */
    private final LongMap<Ledger> sharers = new LongMap<>();

    // The owner that was last asked for twice in a row, with its tag; and the last tag that was asked for.
    private @Nullable Object recentOwner;
    private int recentTag;
    private int lastTag;

    void attach(Ledger ledger) {
        if (freeCount == 0) {
            grow();
        }
        int index = free[freeCount - 1];
        ledger.tag = RequestId.tag(index, generation++);
        if (ledger.queue.sharerNumber >= 0) {
            sharers.put(ledger.queue.sharerNumber, ledger);
        }
        ledgers[index] = ledger;
        freeCount--;
    }

    private void grow() {
        int size = ledgers.length;
        int[] places = new int[2 * size];
        for (int i = 0; i < size; i++) {
            places[i] = 2 * size - 1 - i;
        }
        ledgers = Arrays.copyOf(ledgers, 2 * size);
        free = places;
        freeCount = size;
    }

    void detach(Ledger ledger) {
        if (ledger.equals(sharers.get(ledger.queue.sharerNumber))) {
            sharers.remove(ledger.queue.sharerNumber);
        }
        ledger.nextDetached = detached;
        detached = ledger;
    }

    /** Frees the places of detached ledgers. None of their completions may be waiting. */
    void reclaim() {
        for (Ledger ledger = detached; ledger != null; ledger = detached) {
            int index = RequestId.index(ledger.tag);
            ledgers[index] = null;
            recentOwner = null;
            free[freeCount++] = index;
            detached = ledger.nextDetached;
            ledger.nextDetached = null;
        }
    }

    /** How many places are taken. */
    int size() {
        return ledgers.length - freeCount;
    }

    /** Every place, with null in those that are free. */
    @Nullable
    Ledger[] places() {
        return ledgers;
    }

    /**
     * The ledger that an id was given by, if its request is outstanding. Anything else was posted through a native
     * pointer, or has been flushed.
     */
    @Nullable
    Ledger ownerOf(long id) {
        Ledger ledger = at(id);
        return ledger != null && ledger.tag == RequestId.tag(id) && ledger.isOutstanding(RequestId.ticket(id))
                ? ledger
                : null;
    }

    /**
     * For the thread that is handling: what owns the queue that an id names. The processor can guess that the answer is
     * as before, and need not wait for the loads that would find it.
     */
    public Object usualOwnerOf(long id) {
        int tag = RequestId.tag(id);
        Object owner = recentOwner;
        if (tag == recentTag && owner != null) {
            return owner;
        }
        owner = requireNonNull(at(id)).queue.owner;
        // Storing a reference is too dear to do for every completion.
        if (tag == lastTag) {
            recentOwner = owner;
            recentTag = tag;
        }
        lastTag = tag;
        return owner;
    }

    /** The ledger in the place that an id names. */
    @Nullable
    Ledger at(long id) {
        @Nullable Ledger[] current = ledgers;
        return current[RequestId.index(id) & (current.length - 1)];
    }

    /** The id of a shared receive, changed to name the queue pair that its message came through. */
    long through(long id, int queuePairNumber) {
        Ledger sharer = sharers.get(queuePairNumber);
        return sharer == null ? id : RequestId.of(RequestId.ticket(id), sharer.tag | ((int) id & RequestId.KIND));
    }
}
