package io.github.verbs4j.internal.queue;

/** Tells any thread how one signalled request of an RC send queue has ended, as far as polls have seen. */
public final class Receipt {
    private final Ledger ledger;
    private final Ledger.Epoch epoch;
    private final long position;

    /** For the next request to be posted. Under the queue's guard. */
    Receipt(Ledger ledger) {
        this.ledger = ledger;
        epoch = ledger.epoch;
        position = ledger.head;
    }

    /** Once a request of a connection has failed, all later ones do, until a reset. */
    public boolean hasFailed() {
        return position >= epoch.firstFailure;
    }

    public boolean hasSucceeded() {
        return position < ledger.tail && !hasFailed();
    }

    /** Whether its queue has been reset or closed since it was posted. */
    public boolean predatesReset() {
        return !epoch.equals(ledger.epoch);
    }
}
