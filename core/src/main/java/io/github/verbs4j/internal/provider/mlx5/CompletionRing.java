package io.github.verbs4j.internal.provider.mlx5;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_RAW_PACKET;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_IP_CSUM_OK;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.Mlx5;
import io.github.verbs4j.bindings.generated.mlx5dv_cq;
import io.github.verbs4j.bindings.generated.mlx5dv_qp;
import io.github.verbs4j.bindings.generated.mlx5dv_rwq;
import io.github.verbs4j.bindings.generated.mlx5dv_srq;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.CompletionSource;
import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.RequestWriter;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.path.Retirer;
import io.github.verbs4j.internal.support.Ranges;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * A completion queue: a ring whose entries the device marks with the parity of its lap. Once it has been described,
 * libmlx5 neither polls nor purges it, so arming and keeping count are done here.
 */
final class CompletionRing extends CompletionSource {
    /** Where a page of registers has the one for arming. */
    private static final long ARM_REGISTER = 0x20;

    /** The consumer index has the first doorbell record, and arming the second. */
    private static final long ARM_RECORD = Integer.BYTES;

    // The forms of successes that have neither data nor an immediate value in them.
    private static final int PLAIN_SEND = Cqe.SENT << 4;
    private static final int PLAIN_RECEIVE = Cqe.RECEIVED << 4;

    /** The form of a write with immediate data. Each has a value of its own, so they are read one at a time. */
    private static final int WRITE_RECEIVED = Cqe.WRITTEN << 4;

    private static final int SOLICITED_ONLY = 1 << 24;
    private static final int SEQUENCE_SHIFT = 28;

    private final Card card;
    private final long handle;
    private final long record;
    private final long register;
    private final int number;
    private final int entrySize;
    private final @Nullable WallClock clock;

    /** The queues that complete here, by {@link #keyOf}. */
    private final RingTable rings = new RingTable();

    /** The address of the first {@link Cqe}. In a slot of 128 bytes it is the second half. */
    private long entries;

    private int count;
    private int consumed;

    /** While a resize has not been followed up, the address of libmlx5's consumer index; else 0. */
    private long resizedIndex;

    /** The shared queue whose page fault has been consumed, until its receive has been posted again. */
    private @Nullable SharedReceiveRing faulted;

    /**
     * {@code lifetime} is that of the {@code ibv_cq} at {@code handle}, which is being created.
     *
     * @param convertsCycles whether the time of day is to be worked out from the device's cycles
     */
    CompletionRing(Lifetime lifetime, Card card, long handle, boolean convertsCycles) {
        this.card = card;
        this.handle = handle;
        MemorySegment description = describe();
        record = mlx5dv_cq.dbrec(description).address();
        register = mlx5dv_cq.cq_uar(description).address() + ARM_REGISTER;
        number = mlx5dv_cq.cqn(description);
        entrySize = mlx5dv_cq.cqe_size(description);
        locate(description);
        clock = convertsCycles ? new WallClock(lifetime, card) : null;
    }

    private MemorySegment describe() {
        return card.describe(Mlx5.Kind.COMPLETION_QUEUE, handle, mlx5dv_cq.layout());
    }

    private void locate(MemorySegment description) {
        entries = mlx5dv_cq.buf(description).address() + entrySize - Cqe.SIZE;
        count = mlx5dv_cq.cqe_cnt(description);
    }

    @Override
    public int poll(Completions into, int limit) {
        if (resizedIndex != 0) {
            followResize();
        }
        int start = into.filled;
        // A loop that counts would get a second one around it, which costs a short poll more than it spares a long one.
        for (int end = start + limit * into.stride; into.filled != end; ) {
            int index = consumed;
            long entry = entries + (long) (index & (count - 1)) * entrySize;
            long trailer = Cqe.trailer(entry);
            // The device writes the parity of its lap in the owner bit. XOR with ours clears that bit in a new CQE.
            int form = Cqe.form(trailer) ^ ((index & count) == 0 ? 0 : 1);
            if ((form & 1) != 0 || Cqe.opcode(form) == Cqe.UNWRITTEN) {
                break;
            }
            // udma_from_device_barrier, cq.c:557: the entry is read only after its owner has been.
            VarHandle.loadLoadFence();
            Ring ring = into.stride == Completions.PLAIN_WORDS
                    ? rings.getUsual(keyOf(Cqe.userIndex(entry), form == PLAIN_SEND))
                    : null;
            if (form == PLAIN_SEND && ring instanceof SendRing sends) {
                takeSend(entry, trailer, sends, into);
            } else if ((form == PLAIN_RECEIVE || form == WRITE_RECEIVED) && ring instanceof ReceiveRing receives) {
                int most = form == PLAIN_RECEIVE ? (end - into.filled) / Completions.PLAIN_WORDS : 1;
                takeReceives(entry, trailer, receives, into, most);
            } else {
                takeAny(entry, trailer, into, into.filled == start);
            }
        }
        // With a limit of 0 it finishes a poll that an Error ended, perhaps just before this store.
        if (limit == 0) {
            freeSlots(consumed);
            repostFaulted();
        }
        return 0;
    }

    /**
     * update_cons_index, cq.c:161: the device may reuse a slot only after it has been read. This comes before a request
     * is retired, or the one that takes its place could overrun the ring. Until then the entry can still be read again,
     * since the ring has more slots than there are requests.
     */
    private void freeSlots(int end) {
        VarHandle.releaseFence();
        Memory.putInt(record, 0, Integer.reverseBytes(end & Ranges.MAX_24_BITS));
    }

    // Each of these takes one entry or more. It counts them as consumed only once they are in the buffer, so that
    // after an earlier Error they are read again.

    private void takeSend(long entry, long trailer, SendRing ring, Completions into) {
        int at = into.filled;
        long id = ring.take(Cqe.counter(trailer));
        Cqe.readSent(entry, trailer, ring, RequestId.opcode(id), into.words, at);
        into.words[at + Completions.ID] = id;
        int next = at + Completions.PLAIN_WORDS;
        freeSlots(consumed + 1);
        Retirer retirer = ring.retirer;
        if (into.end == at && retirer != null && retirer.retireSuccess(id, into.words, at)) {
            into.retired = next;
            into.end = next;
        }
        into.filled = next;
        consumed++;
    }

    private void takeReceives(long entry, long trailer, ReceiveRing ring, Completions into, int limit) {
        int at = into.filled;
        Cqe.readReceived(entry, trailer, ring, into.words, at);
        long id = ring.take(Cqe.counter(trailer));
        into.words[at + Completions.ID] = id;
        int more = Math.min(limit - 1, ~consumed & (count - 1));
        int taken = 1 + Cqe.readLike(entry, entrySize, more, into.words, at);
        int next = at + taken * Completions.PLAIN_WORDS;
        freeSlots(consumed + taken);
        Retirer retirer = ring.retirer;
        if (into.end == at && retirer != null && retirer.retireReceives(id, taken, into.words, at)) {
            into.retired = next;
            into.end = next;
        }
        into.filled = next;
        consumed += taken;
    }

    private void takeAny(long entry, long trailer, Completions into, boolean first) {
        int opcode = Cqe.opcode(trailer);
        boolean sends = opcode == Cqe.SENT || opcode == Cqe.SEND_FAILED;
        Ring ring = rings.get(keyOf(Cqe.userIndex(entry), sends));
        if (ring instanceof SharedReceiveRing.Sharer sharer && Cqe.isPageFault(entry, trailer)) {
            faulted = sharer.notePageFault(Cqe.counter(trailer));
            consumed++;
            freeSlots(consumed);
            repostFaulted();
            return;
        }
        // An entry with no ring is of a queue that was made through a native pointer.
        int taken = ring != null && read(entry, trailer, ring, into, into.filled, first) ? 1 : 0;
        into.filled += taken * into.stride;
        consumed++;
        freeSlots(consumed);
    }

    private void repostFaulted() {
        if (faulted != null) {
            faulted.repostFaulted();
            faulted = null;
        }
    }

    /** Returns whether the entry ends a request. Taking that request comes last, since it cannot be repeated. */
    private boolean read(long entry, long trailer, Ring ring, Completions into, int at, boolean first) {
        long[] words = into.words;
        int opcode = Cqe.opcode(trailer);
        int counter = Cqe.counter(trailer);
        if (into.stride != Completions.PLAIN_WORDS) {
            if (clock != null && first) {
                clock.refresh();
            }
            Cqe.readOptional(entry, trailer, clock, words, at);
        }
        if (opcode == Cqe.SENT) {
            long id = ring.take(counter);
            Cqe.readSent(entry, trailer, ring, RequestId.opcode(id), words, at);
            words[at + Completions.ID] = id;
            return true;
        }
        if (opcode <= Cqe.RECEIVED_INVALIDATE) {
            Cqe.readReceived(entry, trailer, ring, words, at);
        } else if (opcode == Cqe.SEND_FAILED || opcode == Cqe.RECEIVE_FAILED) {
            Cqe.readFailed(entry, trailer, words, at);
        } else {
            return false;
        }
        words[at + Completions.ID] = ring.take(counter);
        return true;
    }

    private static long keyOf(int userIndex, boolean sends) {
        return 2L * userIndex + (sends ? 1 : 0);
    }

    /** Negative, as no other key is, and with the address's varying bits at the bottom. */
    private static long keyOfShared(long handle) {
        return -(handle >>> 3);
    }

    private long keyOf(NativeQueue queue) {
        return queue.kind() == NativeQueue.Kind.SHARED_RECEIVES
                ? keyOfShared(queue.handle())
                : keyOf(ProviderFields.userIndex(queue, card), queue.kind() == NativeQueue.Kind.SENDS);
    }

    /** The device ignores an arming whose sequence number has fired already. */
    @Override
    public int arm(boolean solicitedOnly, int events) {
        int word = ((events & 3) << SEQUENCE_SHIFT)
                | (solicitedOnly ? SOLICITED_ONLY : 0)
                | (consumed & Ranges.MAX_24_BITS);
        Doorbells.announce(record + ARM_RECORD, word);
        Doorbells.ring(register, Long.reverseBytes(Requests.pair(word, number)));
        return 0;
    }

    /** libmlx5 moves the unread entries to the new ring, starting at its own index, and frees the old one. */
    @Override
    public int resize(int capacity) {
        if (resizedIndex != 0) {
            followResize();
        }
        long index = ProviderFields.consumerIndex(handle, number, record, card);
        Memory.putInt(index, consumed);
        resizedIndex = index;
        int result = Ibv.resizeCq(handle, capacity);
        followResize();
        return result;
    }

    private void followResize() {
        locate(describe());
        consumed = Memory.getInt(resizedIndex);
        freeSlots(consumed);
        resizedIndex = 0;
    }

    @Override
    public boolean hasStaleEntriesFor(NativeQueue queue) {
        return rings.get(keyOf(queue)) != null;
    }

    @Override
    public RequestWriter writerFor(NativeQueue queue) {
        long key = keyOf(queue);
        Ring ring = switch (queue.kind()) {
            case SENDS -> new SendRing(rings, key, queue, describePair(queue), card);
            case EXTENDED_SENDS, SRD_SENDS, SRD_RECEIVES ->
                throw new IllegalArgumentException("The direct path has no queues of " + queue.kind());
            case RECEIVES -> receivesOfPair(key, queue);
            case SHARED_RECEIVES ->
                new SharedReceiveRing(
                        rings, key, card.describe(Mlx5.Kind.SHARED_RECEIVE_QUEUE, queue.handle(), mlx5dv_srq.layout()));
            case WORK_QUEUE -> workQueue(key, card.describe(Mlx5.Kind.WORK_QUEUE, queue.handle(), mlx5dv_rwq.layout()));
        };
        rings.add(ring);
        return ring;
    }

    private MemorySegment describePair(NativeQueue queue) {
        return card.describe(Mlx5.Kind.QUEUE_PAIR, queue.handle(), mlx5dv_qp.layout());
    }

    private Ring receivesOfPair(long key, NativeQueue queue) {
        if (rings.get(keyOfShared(queue.sharedReceives())) instanceof SharedReceiveRing shared
                && queue.sharedReceives() != 0) {
            return shared.new Sharer(rings, key);
        }
        MemorySegment description = describePair(queue);
        MemorySegment receives = mlx5dv_qp.rq(description);
        boolean frames = queue.queuePairType() == IBV_QPT_RAW_PACKET();
        Ring ring = new ReceiveRing(
                rings,
                key,
                mlx5dv_qp.rq.buf(receives).address(),
                mlx5dv_qp.rq.wqe_cnt(receives),
                mlx5dv_qp.rq.stride(receives),
                mlx5dv_qp.dbrec(description).address(),
                frames);
        ring.checksumFlag = frames && card.checksums() ? IBV_WC_IP_CSUM_OK() : 0;
        return ring;
    }

    private Ring workQueue(long key, MemorySegment description) {
        return new ReceiveRing(
                rings,
                key,
                mlx5dv_rwq.buf(description).address(),
                mlx5dv_rwq.wqe_cnt(description),
                mlx5dv_rwq.stride(description),
                mlx5dv_rwq.dbrec(description).address(),
                false);
    }
}
