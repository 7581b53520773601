package io.github.verbs4j;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The ledgers that complete on one queue, by the tag in a {@link RequestId}. Changed only while polling is excluded.
 */
final class LedgerTable {
    /** A handler may be reading it as it grows. */
    private volatile @Nullable Ledger[] ledgers = new Ledger[2];

    private final ArrayDeque<Integer> free = new ArrayDeque<>(List.of(0, 1));
    private final List<Ledger> detached = new ArrayList<>();
    private int generation;

    /** The queue pairs that draw on a shared receive queue, sorted by number. */
    private final List<Ledger> sharers = new ArrayList<>();

    void attach(Ledger ledger) {
        if (free.isEmpty()) {
            int size = ledgers.length;
            ledgers = Arrays.copyOf(ledgers, 2 * size);
            for (int index = size; index < 2 * size; index++) {
                free.add(index);
            }
        }
        int index = free.remove();
        ledger.tag = RequestId.tag(index, generation++);
        ledgers[index] = ledger;
        if (ledger.queue instanceof QueuePair pair && pair.receivesThrough(ledger)) {
            int place = findSharer(pair.number());
            sharers.add(place < 0 ? ~place : place, ledger);
        }
    }

    /** The ledger stays until {@link #reclaim}, for the sake of its completions that have not been handled. */
    void detach(Ledger ledger) {
        detached.add(ledger);
        if (ledger.queue instanceof QueuePair pair && pair.receivesThrough(ledger)) {
            sharers.remove(ledger);
        }
    }

    void reclaim() {
        while (!detached.isEmpty()) {
            int index = RequestId.index(detached.removeLast().tag);
            ledgers[index] = null;
            free.add(index);
        }
    }

    /** How many tags are taken. */
    int size() {
        return ledgers.length - free.size();
    }

    /** The ledgers that have not been reclaimed. */
    List<Ledger> all() {
        List<Ledger> all = new ArrayList<>();
        for (Ledger ledger : ledgers) {
            if (ledger != null) {
                all.add(ledger);
            }
        }
        return all;
    }

    /**
     * The ledger that a native id was given by, if its request is outstanding. Anything else was posted through a
     * native pointer, or has been flushed.
     */
    @Nullable
    Ledger ownerOf(long id) {
        Ledger ledger = at(id);
        return ledger != null && ledger.tag == RequestId.tag(id) && ledger.isOutstanding(RequestId.ticket(id))
                ? ledger
                : null;
    }

    /** The ledger in the place that a native id names. */
    @Nullable
    Ledger at(long id) {
        @Nullable Ledger[] current = ledgers;
        return current[RequestId.index(id) & (current.length - 1)];
    }

    /** Makes the id of a shared receive tell the queue pair that its message came through. */
    long retag(long id, int queuePairNumber) {
        int place = findSharer(queuePairNumber);
        return place < 0 ? id : id - RequestId.tag(id) + sharers.get(place).tag;
    }

    private int findSharer(int number) {
        int low = 0;
        int high = sharers.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            int found = ((QueuePair) sharers.get(middle).queue).number();
            if (found == number) {
                return middle;
            }
            if (found < number) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return ~low;
    }
}
