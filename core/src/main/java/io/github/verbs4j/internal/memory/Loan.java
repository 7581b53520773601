package io.github.verbs4j.internal.memory;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.ownership.Lifetime;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what requests name (a region, an address handle, a window) from being freed under them.
 *
 * <p>Counting references would cost two atomics a request. Instead each queue registers once as a borrower, and then
 * notes with a plain store the ledger position of its last request that names the loan. Closing asks just those queues,
 * so neither posting nor closing costs more among unrelated requests.
 */
public class Loan {
    /** A place in one loan's list of borrowers. A borrower extends it with what it notes, and reuses it. */
    public static class Link {
        private final Borrower borrower;
        private @Nullable Loan loan;
        private @Nullable Link previous;
        private @Nullable Link next;

        protected Link(Borrower borrower) {
            this.borrower = borrower;
        }

        /** Leaves its loan's list, if it is in one. */
        public final void unlink() {
            Loan listed = loan;
            if (listed != null) {
                listed.remove(this);
            }
        }
    }

    private static final AtomicLong IDS = new AtomicLong();

    /** Unique in the process, and never 0. */
    public final long id = IDS.incrementAndGet();

    /** The domain whose queues may name it; null once it is recalled. Read under a queue's guard, so it is plain. */
    public @Nullable Object lentTo;

    /**
     * The only queue that has named it, or null. That queue keeps its note in {@link #firstBorrowersEnd}, and so needs
     * no table however many loans it names. Once a second comes, nobody writes here, which keeps the cache line shared.
     */
    public @Nullable Borrower soleBorrower;

    /** The first borrower's position after the last request that it noted here. Under that queue's guard. */
    public long firstBorrowersEnd;

    protected final Object owner;

    private final Object domain;
    private final Lifetime deferred;
    private @Nullable Borrower firstBorrower;
    private @Nullable Link links;

    /** Errors name {@code owner}. {@code deferred} frees the thing, and closes when its last dependant has. */
    public Loan(Object owner, Object domain, Lifetime deferred) {
        this.owner = owner;
        this.domain = domain;
        this.deferred = deferred;
        lentTo = domain;
    }

    @SuppressWarnings("ReferenceEquality")
    public final void requireLentTo(Object expected) {
        if (lentTo != expected) {
            throw refusal(expected);
        }
    }

    private RuntimeException refusal(Object expected) {
        return domain.equals(expected)
                ? new ResourceClosedException(owner)
                : new IllegalArgumentException(owner + " belongs to another protection domain");
    }

    /**
     * Makes {@code borrower} the {@link #soleBorrower}, unless another open queue has named this.
     *
     * @throws ResourceClosedException if it has been recalled
     */
    public final synchronized boolean lendSolely(Borrower borrower) {
        requireLentTo(domain);
        if (links != null || (firstBorrower != null && !firstBorrower.isClosed())) {
            return false;
        }
        firstBorrower = borrower;
        soleBorrower = borrower;
        firstBorrowersEnd = 0;
        return true;
    }

    /**
     * Adds a borrower that keeps its own note.
     *
     * @throws ResourceClosedException if it has been recalled
     */
    public final synchronized void lend(Link link) {
        requireLentTo(domain);
        soleBorrower = null;
        link.loan = this;
        link.next = links;
        if (links != null) {
            links.previous = link;
        }
        links = link;
    }

    @SuppressWarnings("ReferenceEquality")
    private synchronized void remove(Link link) {
        if (link.loan != this) {
            return;
        }
        if (link.previous == null) {
            links = link.next;
        } else {
            link.previous.next = link.next;
        }
        if (link.next != null) {
            link.next.previous = link.previous;
        }
        link.previous = null;
        link.next = null;
        link.loan = null;
    }

    /** Returns {@link #firstBorrowersEnd} if it belongs to {@code borrower}, or else 0. */
    public final synchronized long endNotedFor(Borrower borrower) {
        return borrower.equals(firstBorrower) ? firstBorrowersEnd : 0;
    }

    /** Stops new posts from naming it, and waits for those in progress. Outstanding requests keep it allocated. */
    public final void recall() {
        Borrower first;
        synchronized (this) {
            lentTo = null;
            first = firstBorrower;
        }
        if (first != null) {
            first.giveBack(this);
        }
        for (Link link = anyLink(); link != null; link = anyLink()) {
            link.borrower.giveBack(this);
            remove(link);
        }
        synchronized (this) {
            firstBorrower = null;
            soleBorrower = null;
        }
    }

    private synchronized @Nullable Link anyLink() {
        return links;
    }

    /** While it is being recalled: puts off freeing it until the result is closed. */
    public final Lifetime hold() {
        return Lifetime.create(Lifetime.Rank.ORDINARY, List.of(deferred), hold -> hold);
    }
}
