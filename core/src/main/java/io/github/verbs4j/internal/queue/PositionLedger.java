package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.memory.Loan;
import org.jspecify.annotations.Nullable;

/**
 * A ledger that numbers its requests as they are entered, and notes for each loan only the position after the last that
 * names it. A loan that is recalled is held until every request before that position has retired.
 */
abstract sealed class PositionLedger extends Ledger permits OrderedLedger, SrdLedger {
    /**
     * A cache of one entry of {@link #uses}, which spares a lookup while requests keep naming the same loan: that
     * loan's id, and the position after its last request. The entry is brought up to date when another loan is named.
     */
    private long recentId;

    private long recentEnd;

    /** A skew heap by {@link Hold#end}, so that a poll looks at one hold however many wait. */
    @Nullable
    Hold holds;

    private long retiredAtSweep;

    PositionLedger(SubmissionQueue queue, int depth) {
        super(queue, depth);
    }

    /** The position of the oldest request that has not retired, or else the head. */
    abstract long firstOutstanding();

    @Override
    final boolean makeRoom(int count) {
        return head + count - tail <= depth;
    }

    @Override
    final void note(Loan loan, int from, int until) {
        noteUntil(loan, head + until);
    }

    /** Notes that any request from now on may name {@code loan}, so that none has to be noted by itself. */
    void noteForGood(Loan loan) {
        noteUntil(loan, Long.MAX_VALUE);
    }

    @SuppressWarnings("ReferenceEquality")
    private void noteUntil(Loan loan, long end) {
        if (loan.soleBorrower == queue) {
            loan.firstBorrowersEnd = Math.max(end, loan.firstBorrowersEnd);
        } else if (loan.id == recentId) {
            recentEnd = Math.max(end, recentEnd);
        } else {
            noteAnother(loan, end);
        }
    }

    private void noteAnother(Loan loan, long end) {
        Uses.Use recent = recentId == 0 ? null : uses.get(recentId);
        if (recent != null) {
            recent.end = recentEnd;
        }
        recentId = 0;
        Uses.Use use = uses.get(loan.id);
        if (use == null) {
            if (loan.lendSolely(queue)) {
                loan.firstBorrowersEnd = end;
                return;
            }
            use = uses.add(loan);
        }
        recentEnd = Math.max(end, use.end);
        recentId = loan.id;
    }

    /** A hold can reach past the head, if it was taken for added requests that the provider then refused. */
    @Override
    void collectDue(DueHolds due) {
        long retired = holds == null ? 0 : firstOutstanding();
        for (Hold first = holds; first != null && Math.min(first.end, head) <= retired; first = holds) {
            due.add(first);
            holds = merge(first.left, first.right);
        }
    }

    @Override
    boolean names(Loan loan) {
        return endOf(loan) > firstOutstanding();
    }

    /** A note can reach past the head, if its requests were not posted after all. */
    private long endOf(Loan loan) {
        Uses.Use use = uses.get(loan.id);
        long noted = loan.id == recentId ? recentEnd : use == null ? 0 : use.end;
        return Math.min(head, Math.max(noted, loan.endNotedFor(queue)));
    }

    @Override
    void hold(Loan loan) {
        long end = endOf(loan);
        if (end > firstOutstanding()) {
            // It joins the heap first, since a hold that an Error kept out of there would never be released.
            Hold hold = new Hold();
            hold.end = end;
            holds = merge(holds, hold);
            hold.lifetime = loan.hold();
        }
    }

    @Override
    void forget(Loan loan) {
        if (recentId == loan.id) {
            recentId = 0;
        }
        super.forget(loan);
    }

    @Override
    void startSweep() {
        retiredAtSweep = firstOutstanding();
    }

    @Override
    boolean isIdle(Uses.Use use) {
        return use.end <= retiredAtSweep;
    }

    @SuppressWarnings("ReferenceEquality")
    private static @Nullable Hold merge(@Nullable Hold one, @Nullable Hold other) {
        Hold root = null;
        Hold parent = null;
        Hold a = one;
        Hold b = other;
        while (a != null || b != null) {
            Hold least = b == null || (a != null && a.end <= b.end) ? a : b;
            Hold rest = least == a ? b : a;
            if (parent == null) {
                root = least;
            } else {
                parent.left = least;
            }
            if (rest == null || least == null) {
                break;
            }
            a = least.right;
            b = rest;
            least.right = least.left;
            parent = least;
        }
        return root;
    }
}
