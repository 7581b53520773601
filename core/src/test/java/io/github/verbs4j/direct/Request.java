package io.github.verbs4j.direct;

import io.github.verbs4j.SendFlags;
import io.github.verbs4j.address.RemoteBuffer;
import java.util.List;

/**
 * A request that can be given to several queues.
 *
 * @param peer for a datagram, its key is the Q_Key
 */
record Request(
        Verb verb,
        long id,
        List<Range> ranges,
        SendFlags flags,
        RemoteBuffer peer,
        int immediate,
        long operand,
        long swap) {
    enum Verb {
        RECEIVE,
        SEND,
        SEND_IMMEDIATE,
        SEND_INVALIDATE,
        WRITE,
        WRITE_IMMEDIATE,
        READ,
        FETCH_AND_ADD,
        COMPARE_AND_SWAP,
        BIND,
        INVALIDATE;

        boolean isAtomic() {
            return this == FETCH_AND_ADD || this == COMPARE_AND_SWAP;
        }

        boolean fetches() {
            return this == READ || isAtomic();
        }

        boolean isForWindow() {
            return this == BIND || this == INVALIDATE;
        }
    }

    /** {@code region} is an index among a {@link Lane}'s regions. */
    record Range(int region, int offset, int length) {}

    /** The API takes several ranges only in a batch. */
    boolean canGoSingly() {
        return ranges.size() == 1;
    }

    int length() {
        return ranges.stream().mapToInt(Range::length).sum();
    }
}
