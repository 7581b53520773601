package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.memory.Loan;

/**
 * Where a datagram goes.
 *
 * @param loan keeps the {@code ibv_ah} at {@code addressHandle} from being destroyed under a request
 */
public record Recipient(Loan loan, long addressHandle, int queuePairNumber, int queueKey) {}
