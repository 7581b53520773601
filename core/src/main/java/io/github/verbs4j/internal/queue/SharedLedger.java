package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.memory.Loan;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import org.jspecify.annotations.Nullable;

/**
 * The ledger of a shared receive queue, whose requests complete in any order. A request takes a free slot, and its
 * ticket is that slot plus a multiple of their number. The positions from the head on hold the free tickets, in the
 * order that they came back.
 */
final class SharedLedger extends Ledger {
    private final int mask;
    private final int namesEach;
    private final int[] freeTickets;

    /** For each slot, the ticket of its request; or if it is free, one of another slot. */
    private final int[] liveTickets;

    private final long[] callersIds;

    /** For each slot, what its request names. */
    private final Uses.@Nullable Use[] named;

    /** The position up to which slots have been written for a post, whether or not that was made. */
    private long prepared;

    /** The holds whose requests have retired, linked through {@link Hold#left}. */
    private @Nullable Hold due;

    /** Where the search for a request to flush goes on. */
    private int flushCursor;

    SharedLedger(SubmissionQueue queue, int depth, int namesEach) {
        super(queue, depth);
        this.namesEach = namesEach;
        int slots = slotsFor(depth);
        mask = slots - 1;
        freeTickets = new int[slots];
        liveTickets = new int[slots];
        callersIds = new long[slots];
        named = new Uses.Use[slots * namesEach];
        for (int slot = 0; slot < slots; slot++) {
            freeTickets[slot] = slot;
            liveTickets[slot] = ~slot;
        }
    }

    @Override
    boolean makeRoom(int count) {
        if (prepared > head) {
            dropUnposted();
        }
        if (head + count - tail > depth) {
            return false;
        }
        prepared = head + count;
        return true;
    }

    @Override
    void dropUnposted() {
        for (; prepared > head; prepared--) {
            int slot = freeTickets[(int) (prepared - 1) & mask] & mask;
            liveTickets[slot] = ~slot;
            for (int i = slot * namesEach; i < (slot + 1) * namesEach; i++) {
                Uses.Use use = named[i];
                if (use != null) {
                    use.entered--;
                    named[i] = null;
                }
            }
        }
    }

    @Override
    void note(Loan loan, int from, int until) {
        Uses.Use known = uses.get(loan.id);
        Uses.Use use = known == null ? uses.add(loan) : known;
        for (int index = from; index < until; index++) {
            int place = (freeTickets[(int) (head + index) & mask] & mask) * namesEach;
            while (named[place] != null) {
                place++;
            }
            named[place] = use;
            use.entered++;
        }
    }

    @Override
    long enter(Requests requests) {
        long position = head;
        for (int i = 0; i < requests.count; i++) {
            int ticket = freeTickets[(int) (position + i) & mask];
            int at = i * Requests.RECEIVE_WORDS;
            callersIds[ticket & mask] = requests.words[at + Requests.CALLERS_ID];
            liveTickets[ticket & mask] = ticket;
            requests.words[at + Requests.OWN_ID] = idOf(ticket);
        }
        HEAD.setRelease(this, position + requests.count);
        return 0;
    }

    private long idOf(int ticket) {
        return RequestId.of(ticket, tag | RequestId.kind(Opcode.RECEIVE));
    }

    /** Reading the head first makes the poster's stores visible. */
    @Override
    boolean isOutstanding(int ticket) {
        return head > tail && liveTickets[ticket & mask] == ticket;
    }

    @Override
    long callersId(int ticket) {
        return callersIds[ticket & mask];
    }

    @Override
    @SuppressWarnings("NonAtomicVolatileUpdate")
    void retire(int ticket) {
        int slot = ticket & mask;
        for (int i = slot * namesEach; i < (slot + 1) * namesEach; i++) {
            Uses.Use use = named[i];
            if (use == null) {
                break;
            }
            named[i] = null;
            Hold hold = use.hold;
            if (++use.retired == use.entered && hold != null) {
                hold.left = due;
                due = hold;
            }
        }
        liveTickets[slot] = ~slot;
        freeTickets[(int) tail & mask] = ticket + mask + 1;
        tail++;
    }

    @Override
    long nextToFlush() {
        while ((liveTickets[flushCursor & mask] & mask) != (flushCursor & mask)) {
            flushCursor++;
        }
        return idOf(liveTickets[flushCursor & mask]);
    }

    @Override
    void collectDue(DueHolds into) {
        for (Hold hold = due; hold != null; hold = due) {
            into.add(hold);
            due = hold.left;
        }
    }

    @Override
    boolean names(Loan loan) {
        dropUnposted();
        Uses.Use use = uses.get(loan.id);
        return use != null && use.entered != use.retired;
    }

    @Override
    void hold(Loan loan) {
        Uses.Use use = uses.get(loan.id);
        if (use != null && use.hold == null && names(loan)) {
            Hold hold = new Hold();
            hold.lifetime = loan.hold();
            use.hold = hold;
        }
    }

    /** One with a hold is never reused. */
    @Override
    boolean isIdle(Uses.Use use) {
        return use.hold == null && use.entered == use.retired;
    }
}
