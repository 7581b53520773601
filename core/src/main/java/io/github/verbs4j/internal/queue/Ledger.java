package io.github.verbs4j.internal.queue;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.memory.Loan;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.RequestWriter;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.support.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * The requests that are outstanding on one queue, and what they name. The poster alone, under the queue's guard, moves
 * the head; the poller alone moves the tail.
 *
 * <p>Each change takes effect with its last store, and makes no call after that. So a stack overflow leaves it either
 * not begun or complete.
 */
abstract sealed class Ledger permits PositionLedger, SharedLedger {
    /** The time between two resets of the queue. */
    static final class Epoch {
        static final long NO_FAILURE = Long.MAX_VALUE;

        /** Where the tail was when a request was first found to have failed or been flushed. */
        volatile long firstFailure = NO_FAILURE;
    }

    static final VarHandle HEAD = Fields.handle(MethodHandles.lookup(), "head", long.class);
    static final VarHandle TAIL = Fields.handle(MethodHandles.lookup(), "tail", long.class);

    final SubmissionQueue queue;
    final int depth;
    final Uses uses = new Uses(this);

    /** How many requests have been entered. A poster takes back those that the device did not get by lowering it. */
    volatile long head;

    /** How many have retired. */
    volatile long tail;

    /** As in a {@link RequestId}; set as the ledger joins its completion queue. */
    int tag;

    long failures;

    volatile Epoch epoch = new Epoch();

    /** The next of the ledgers that have left the same completion queue. */
    @Nullable
    Ledger nextDetached;

    Ledger(SubmissionQueue queue, int depth) {
        this.queue = queue;
        this.depth = depth;
    }

    /** A power of two that holds {@code depth} requests. */
    static int slotsFor(int depth) {
        return Integer.highestOneBit(Math.max(depth, 2) * 2 - 1);
    }

    final int outstanding() {
        long retired = tail;
        return Math.clamp(head - retired, 0, depth);
    }

    // For the poster, in this order.

    /** Whether {@code count} more requests fit. */
    abstract boolean makeRoom(int count);

    /**
     * Notes that the next requests, from index {@code from} up to {@code until}, name {@code loan}.
     *
     * @throws ResourceClosedException if it has been recalled
     */
    abstract void note(Loan loan, int from, int until);

    /**
     * Enters requests. It comes before the post, which a poller may overtake.
     *
     * @return the id for {@link RequestWriter#post}
     */
    abstract long enter(Requests requests);

    // For the poller.

    /** Whether a request has failed or been flushed since the last reset. */
    final boolean hasFailed() {
        return epoch.firstFailure != Epoch.NO_FAILURE;
    }

    /** Call it before retiring a request that did not succeed. */
    final void noteFailure() {
        Epoch current = epoch;
        long first = current.firstFailure;
        current.firstFailure = Math.min(first, tail);
    }

    abstract boolean isOutstanding(int ticket);

    abstract long callersId(int ticket);

    /** Ends an outstanding request. In an ordered queue that also ends all before it. */
    abstract void retire(int ticket);

    /** The id of the next request to flush. There must be one, and posts must be refused. */
    abstract long nextToFlush();

    /** Moves the holds whose requests have retired to {@code due}. */
    abstract void collectDue(DueHolds due);

    // For a closer, under the guard.

    /** Whether an outstanding request may name {@code loan}. */
    abstract boolean names(Loan loan);

    /** Holds {@code loan} until no outstanding request names it. No poll may be running. */
    abstract void hold(Loan loan);

    void forget(Loan loan) {
        Uses.Use use = uses.get(loan.id);
        if (use != null) {
            uses.remove(use);
        }
    }

    /** Forgets what was noted for requests that were not posted after all. */
    void dropUnposted() {}

    /** Comes before {@link #isIdle} is asked of many loans. */
    void startSweep() {}

    /** Whether all the requests that named a loan have retired. */
    abstract boolean isIdle(Uses.Use use);
}
