package io.github.verbs4j.internal.queue;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.memory.Borrower;
import io.github.verbs4j.internal.memory.Loan;
import io.github.verbs4j.internal.support.LongMap;
import org.jspecify.annotations.Nullable;

/**
 * The loans that one ledger's requests name, by {@link Loan#id}. Entries whose requests have all retired are reused, so
 * its size follows what is outstanding, and in a steady state it allocates nothing. Under the queue's guard.
 */
final class Uses {
    /** What a ledger notes of one loan. */
    static final class Use extends Loan.Link {
        long loanId;

        /** In a {@link PositionLedger}, the position after the last request that names the loan. */
        long end;

        // In a SharedLedger: how often requests have named it, and how many of those have retired.
        long entered;
        volatile long retired;

        /** In a {@link SharedLedger}, once the loan has been recalled. */
        @Nullable
        Hold hold;

        private @Nullable Use nextSpare;

        Use(Borrower borrower) {
            super(borrower);
        }
    }

    /** So many are kept even when idle, so that a queue that alternates between a few loans never relinks them. */
    private static final int ALWAYS_KEPT = 64;

    private final Ledger ledger;
    private final LongMap<Use> byId = new LongMap<>();
    private @Nullable Use spare;
    private int nextSweep = ALWAYS_KEPT;

    Uses(Ledger ledger) {
        this.ledger = ledger;
    }

    @Nullable
    Use get(long loanId) {
        return byId.get(loanId);
    }

    /**
     * Joins the loan's borrowers.
     *
     * @throws ResourceClosedException if it has been recalled
     */
    Use add(Loan loan) {
        if (byId.size() >= nextSweep) {
            sweep(false);
            nextSweep = Math.max(ALWAYS_KEPT, 2 * byId.size());
        }
        Use use = spare == null ? new Use(ledger.queue) : spare;
        spare = use.nextSpare;
        use.nextSpare = null;
        use.loanId = loan.id;
        use.end = 0;
        // The loan must never lack a borrower that the map has, so that comes first here and last in remove.
        loan.lend(use);
        byId.put(loan.id, use);
        return use;
    }

    void remove(Use use) {
        byId.remove(use.loanId);
        use.unlink();
    }

    void clear() {
        while (byId.size() > 0) {
            sweep(true);
        }
    }

    private void sweep(boolean all) {
        ledger.startSweep();
        for (int slot = 0; slot < byId.slotCount(); slot++) {
            for (Use use = byId.valueAt(slot); use != null && (all || ledger.isIdle(use)); use = byId.valueAt(slot)) {
                remove(use);
                use.nextSpare = spare;
                spare = use;
            }
        }
    }
}
