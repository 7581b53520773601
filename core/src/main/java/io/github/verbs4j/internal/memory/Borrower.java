package io.github.verbs4j.internal.memory;

/** A queue whose requests name what is on {@link Loan}. */
public interface Borrower {
    /** Whether the queue has been destroyed, so that none of its requests is outstanding. */
    boolean isClosed();

    /**
     * Waits for any post in progress, takes a {@link Loan#hold} until the requests that name {@code loan} have retired,
     * and forgets the loan. It can be repeated.
     */
    void giveBack(Loan loan);
}
