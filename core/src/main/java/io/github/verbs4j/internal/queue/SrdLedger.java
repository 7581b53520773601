package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * The ledger of one side of an SRD queue pair, where each request completes by itself and in any order. One that is
 * slow keeps only its own slot. A ticket is a slot plus a multiple of their number. The positions from the head on hold
 * the free tickets, in the order in which they came back.
 */
final class SrdLedger extends PositionLedger {
    // The words of a slot. Its request is outstanding if its position is before the head.
    private static final int ID = 0;
    private static final int CALLERS_ID = 1;
    private static final int POSITION = 2;
    private static final int SLOT_WORDS = 4;

    private static final long FREE = Long.MAX_VALUE;

    private final boolean sends;
    private final long[] slots;
    private final int[] freeTickets;

    /** Where the search for a request to flush goes on. */
    private int flushCursor;

    SrdLedger(SubmissionQueue queue, int depth, boolean sends) {
        super(queue, depth);
        this.sends = sends;
        freeTickets = IntStream.range(0, slotsFor(depth)).toArray();
        slots = new long[freeTickets.length * SLOT_WORDS];
        Arrays.fill(slots, FREE);
    }

    private int placeOf(int ticket) {
        return (ticket * SLOT_WORDS) & (slots.length - 1);
    }

    @Override
    long enter(Requests requests) {
        long[] words = requests.words;
        int wordsEach = sends ? Requests.SRD_WORDS : Requests.RECEIVE_WORDS;
        int idPlace = sends ? Requests.SRD_ID : Requests.OWN_ID;
        long position = head;
        for (int at = 0, end = requests.count * wordsEach; at != end; at += wordsEach, position++) {
            int kind = sends ? (int) words[at + Requests.HEADER] & RequestId.KIND : RequestId.kind(Opcode.RECEIVE);
            words[at + idPlace] = fill(slots, freeTickets, position, tag | kind, words[at + Requests.CALLERS_ID]);
        }
        HEAD.setRelease(this, position);
        return 0;
    }

    /** As {@link #enter}, for sends whose callers' ids count up. Their own go into {@code ids}. */
    void enterConsecutive(long firstId, long header, long[] ids, int count) {
        long[] ownSlots = slots;
        int[] tickets = freeTickets;
        int tagAndKind = tag | ((int) header & RequestId.KIND);
        long first = head;
        for (int i = 0; i != count; i++) {
            ids[i] = fill(ownSlots, tickets, first + i, tagAndKind, firstId + i);
        }
        HEAD.setRelease(this, first + count);
    }

    /** Gives the request at {@code position} a slot, and returns its {@link RequestId}. */
    private static long fill(long[] slots, int[] freeTickets, long position, int tagAndKind, long callersId) {
        int ticket = freeTickets[(int) position & (freeTickets.length - 1)];
        long id = RequestId.of(ticket, tagAndKind);
        int place = (ticket * SLOT_WORDS) & (slots.length - 1);
        slots[place + POSITION] = position;
        slots[place + CALLERS_ID] = callersId;
        slots[place + ID] = id;
        return id;
    }

    /** Reading the head first makes the poster's stores visible. */
    @Override
    boolean isOutstanding(int ticket) {
        return head > slots[placeOf(ticket) + POSITION] && RequestId.ticket(slots[placeOf(ticket) + ID]) == ticket;
    }

    @Override
    long callersId(int ticket) {
        return slots[placeOf(ticket) + CALLERS_ID];
    }

    @Override
    @SuppressWarnings("NonAtomicVolatileUpdate")
    void retire(int ticket) {
        slots[placeOf(ticket) + POSITION] = FREE;
        freeTickets[(int) tail & (freeTickets.length - 1)] = ticket + freeTickets.length;
        tail++;
    }

    /**
     * Retires completions from {@code start} on for as long as they are successes of this queue. Returns the place of
     * the first that is not. It makes no call, so that an {@link Error} cannot cut it short.
     */
    int retireUsual(Completions completions, int start) {
        long[] words = completions.words;
        long[] ownSlots = slots;
        int[] tickets = freeTickets;
        int stride = completions.stride;
        int filled = completions.filled;
        long entered = head;
        long retired = tail;
        int at = start;
        for (; at != filled; at += stride) {
            long id = words[at + Completions.ID];
            int ticket = (int) (id >>> Integer.SIZE);
            int place = (ticket * SLOT_WORDS) & (ownSlots.length - 1);
            if (ownSlots[place + POSITION] >= entered
                    || ownSlots[place + ID] != id
                    || (int) words[at + Completions.STATUS] != Completions.SUCCESS) {
                break;
            }
            words[at + Completions.CALLERS_ID] = ownSlots[place + CALLERS_ID];
            ownSlots[place + POSITION] = FREE;
            tickets[(int) retired++ & (tickets.length - 1)] = ticket + tickets.length;
        }
        tail = retired;
        return at;
    }

    @Override
    long nextToFlush() {
        while (slots[placeOf(flushCursor) + POSITION] >= head) {
            flushCursor++;
        }
        return slots[placeOf(flushCursor) + ID];
    }

    /** It looks at every slot, but only closing a loan asks. */
    @Override
    long firstOutstanding() {
        long first = head;
        for (int place = POSITION; place < slots.length; place += SLOT_WORDS) {
            first = Math.min(first, slots[place]);
        }
        return first;
    }
}
