package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.ownership.Lifetime;
import org.jspecify.annotations.Nullable;

/** Keeps a closed region or address handle until one queue's requests that name it have retired. */
final class Hold {
    /** Null until it is taken, and for good if an {@link Error} came first. */
    @Nullable
    Lifetime lifetime;

    /** In a {@link PositionLedger}, the position after the last such request. */
    long end;

    // Its place among its ledger's holds, which each kind of ledger links in its own way.
    @Nullable
    Hold left;

    @Nullable
    Hold right;

    // Its place among the DueHolds.
    boolean due;

    @Nullable
    Hold nextDue;
}
