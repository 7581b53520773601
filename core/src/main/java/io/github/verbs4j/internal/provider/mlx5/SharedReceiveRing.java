package io.github.verbs4j.internal.provider.mlx5;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.mlx5dv_srq;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.support.Errno;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;

/**
 * A shared receive queue. Its entries complete in any order, so the free ones form a list through their first segments:
 * the poster takes from its head, and the poller adds to its tail. It has more entries than receives, so the two never
 * meet, and the ledger's tail orders a link before its use.
 */
final class SharedReceiveRing extends Ring {
    /** The receiving side of a queue pair that draws on it. Completions name that queue pair. */
    final class Sharer extends Ring {
        Sharer(RingTable table, long key) {
            super(table, key);
        }

        @Override
        public int post(Requests requests, long firstId) {
            return Errno.EINVAL.value();
        }

        /** Notes the entry for {@link #repostFaulted}, and returns the ring to call that on. */
        SharedReceiveRing notePageFault(int counter) {
            faulted = counter;
            return SharedReceiveRing.this;
        }

        @Override
        long take(int counter) {
            return SharedReceiveRing.this.take(counter);
        }

        @Override
        int scatter(int counter, long data, int length) {
            return SharedReceiveRing.this.scatter(counter, data, length);
        }
    }

    private static final int SEGMENT = Wqe.SEGMENT;
    private static final int NONE = -1;

    private final long buffer;
    private final long record;
    private final int stride;

    /** The id of the request in each entry. */
    private final long[] ids;

    // The poster's.
    private int head;
    private int posted;

    // The poller's.
    private int tail;
    private int faulted = NONE;

    /** Made beforehand, since a poll allocates nothing. */
    private final Supplier<Boolean> repost = this::repost;

    /** {@code description} is its {@code mlx5dv_srq}, from before any post. */
    SharedReceiveRing(RingTable table, long key, MemorySegment description) {
        super(table, key);
        buffer = mlx5dv_srq.buf(description).address();
        record = mlx5dv_srq.dbrec(description).address();
        stride = mlx5dv_srq.stride(description);
        head = mlx5dv_srq.head(description);
        tail = mlx5dv_srq.tail(description);
        ids = new long[tail + 1];
    }

    @Override
    public int post(Requests requests, long firstId) {
        int next = head;
        for (int request = 0; request < requests.count; request++) {
            long entry = buffer + (long) next * stride;
            ids[next] = requests.words[request * Requests.RECEIVE_WORDS + Requests.OWN_ID];
            Wqe.setReceiveList(entry + SEGMENT, stride - SEGMENT, requests, request);
            next = successor(entry);
        }
        Doorbells.publish(record, (posted + requests.count) & 0xffff);
        head = next;
        posted += requests.count;
        accepted = requests.count;
        return 0;
    }

    private static int successor(long entry) {
        return Integer.reverseBytes(Memory.getInt(entry, 0)) & 0xffff;
    }

    private void linkAfterTail(int index) {
        Memory.putInt(buffer + (long) tail * stride, 0, Integer.reverseBytes(index));
    }

    /**
     * The device gives up a shared receive whose buffer is not paged in, and has the sender try again. The receive
     * stays outstanding, and is posted anew from the head, as mlx5_complete_odp_fault does. It can be repeated.
     */
    void repostFaulted() {
        boolean _ = requireNonNull(guard).guarded(repost);
    }

    private boolean repost() {
        if (faulted == NONE) {
            return false;
        }
        long entry = buffer + (long) head * stride;
        linkAfterTail(faulted);
        Memory.copy(buffer + (long) faulted * stride + SEGMENT, entry + SEGMENT, stride - SEGMENT);
        ids[head] = ids[faulted];
        int next = successor(entry);
        Doorbells.publish(record, (posted + 1) & 0xffff);
        head = next;
        posted++;
        tail = faulted;
        faulted = NONE;
        return true;
    }

    @Override
    long take(int counter) {
        long id = ids[counter];
        linkAfterTail(counter);
        tail = counter;
        return id;
    }

    @Override
    int scatter(int counter, long data, int length) {
        return scatter(buffer, -1, counter * stride + SEGMENT, (counter + 1) * stride, data, length);
    }
}
