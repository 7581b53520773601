package io.github.verbs4j;

import io.github.verbs4j.internal.Background;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Closed regions and address handles that wait for requests on one completion queue to retire. */
final class Holds {
    private final List<Hold> holds = new ArrayList<>();

    void add(Loan loan, Ledger ledger, int[] tickets) {
        Hold hold = new Hold(loan, ledger, tickets);
        if (!hold.isOver()) {
            loan.hold();
            holds.add(hold);
        }
    }

    boolean isEmpty() {
        return holds.isEmpty();
    }

    void releaseFinished() {
        for (int i = holds.size() - 1; i >= 0; i--) {
            if (holds.get(i).isOver()) {
                Collections.swap(holds, i, holds.size() - 1);
                release(holds.removeLast().loan);
            }
        }
    }

    /** The thread that happens to poll is not the one to blame, and has completions to deliver. */
    private static void release(Loan loan) {
        try {
            loan.release();
        } catch (RuntimeException failure) {
            Background.report("Freeing a closed resource", failure);
        }
    }

    private static final class Hold {
        final Loan loan;
        private final Ledger ledger;
        private final int[] tickets;
        private int left;

        Hold(Loan loan, Ledger ledger, int[] tickets) {
            this.loan = loan;
            this.ledger = ledger;
            this.tickets = tickets;
            left = tickets.length;
        }

        boolean isOver() {
            while (left > 0 && !ledger.isOutstanding(tickets[left - 1])) {
                left--;
            }
            return left == 0;
        }
    }
}
