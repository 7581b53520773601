package io.github.verbs4j.direct;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.ConnectedQueuePair;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.PreparedRequests;
import io.github.verbs4j.PreparedSends;
import io.github.verbs4j.PreparedTransfers;
import io.github.verbs4j.RcQueuePair;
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

        boolean canBePrepared() {
            return this != SEND_INVALIDATE && !isAtomic();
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

    boolean isSignalled() {
        return flags.with(SendFlags.UNSIGNALLED) != flags;
    }

    /** Prepares requests like this one, and adds it. */
    PreparedRequests addTo(ConnectedQueuePair pair, List<MemoryRegion> regions) {
        Range range = ranges.getFirst();
        MemoryRegion region = regions.get(range.region());
        if (verb == Verb.SEND || verb == Verb.SEND_IMMEDIATE) {
            PreparedSends sends = pair.prepareSends(region, flags);
            boolean added = verb == Verb.SEND
                    ? sends.add(id, range.offset(), range.length())
                    : sends.addWithImmediate(id, range.offset(), range.length(), immediate);
            assertThat(added).isTrue();
            return sends;
        }
        int before = immediate & 0xff;
        RemoteBuffer wider = new RemoteBuffer(peer.address() - before, peer.size() + before, peer.key());
        PreparedTransfers transfers = verb == Verb.READ
                ? ((RcQueuePair) pair).prepareReads(region, wider, flags)
                : pair.prepareWrites(region, wider, flags);
        boolean added = verb == Verb.WRITE_IMMEDIATE
                ? transfers.addWithImmediate(id, range.offset(), before, range.length(), immediate)
                : transfers.add(id, range.offset(), before, range.length());
        assertThat(added).isTrue();
        return transfers;
    }
}
