package io.github.verbs4j.internal.path;

/**
 * The ledger of a queue that completes in order, for a {@link CompletionSource} that knows which queue a completion is
 * of. Retiring it there and then spares finding the ledger again by its id.
 */
public interface Retirer {
    /**
     * Retires a request that succeeded, and those before it, and writes its {@link Completions#CALLERS_ID}. That takes
     * effect with its last store.
     *
     * @param at where its completion is in {@code words}
     * @return false, with nothing done, if it must be left to the poller
     */
    boolean retireSuccess(long id, long[] words, int at);

    /** As {@link #retireSuccess}, for {@code count} receives in a row, whose completions have no optional words. */
    boolean retireReceives(long firstId, int count, long[] words, int at);
}
