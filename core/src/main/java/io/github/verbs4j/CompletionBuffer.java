package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_SUCCESS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WR_FLUSH_ERR;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_wc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Queue;

/**
 * Completions between a native poll and their handler: an array of {@code ibv_wc}, each followed by any optional
 * fields.
 *
 * <p>Once its request is retired, an entry is {@linkplain #finish finished} in place, so that it needs nothing else:
 * {@code wr_id} becomes the caller's id, and {@code qp_num} the upper half of the {@link RequestId}.
 */
final class CompletionBuffer {
    static final int MAX_ENTRIES = 64;

    private static final long ID = ibv_wc.wr_id$offset();
    private static final long STATUS = ibv_wc.status$offset();
    private static final long OWNER = ibv_wc.qp_num$offset();

    final int capacity;
    final long first;
    final long stride;

    /** The entries from {@code next} up to {@code end} are those that a handler has yet to see. */
    long next;

    long end;

    /** The collector frees it, since a handler may go on reading after its queue is closed. */
    private final MemorySegment memory;

    CompletionBuffer(int capacity, long stride) {
        this.capacity = capacity;
        this.stride = stride;
        memory = Arena.ofAuto().allocate(capacity * stride, 64);
        first = memory.address();
    }

    boolean isEmpty() {
        return next == end;
    }

    /** The {@link RequestId} until the entry is finished, and then the caller's id. */
    static long id(long entry) {
        return Memory.getLong(entry, ID);
    }

    static boolean isSuccess(long entry) {
        return Memory.getInt(entry, STATUS) == IBV_WC_SUCCESS();
    }

    /** Until the entry is finished. */
    static int queuePairNumber(long entry) {
        return Memory.getInt(entry, OWNER);
    }

    /** The {@link RequestId} of a finished entry, without its ticket. */
    static long owner(long entry) {
        return (long) Memory.getInt(entry, OWNER) << Integer.SIZE;
    }

    static void finish(long entry, long callersId, long nativeId) {
        Memory.putLong(entry, ID, callersId);
        Memory.putInt(entry, OWNER, (int) (nativeId >>> Integer.SIZE));
    }

    /** Moves an entry down over those that no handler is to see. Of a failure, it keeps only what is valid. */
    void keep(long entry, long at) {
        int status = Memory.getInt(entry, STATUS);
        int vendorError = Memory.getInt(entry, ibv_wc.vendor_err$offset());
        for (long word = 0; word < stride; word += Long.BYTES) {
            Memory.putLong(at, word, status == IBV_WC_SUCCESS() ? Memory.getLong(entry, word) : 0);
        }
        Memory.putInt(at, STATUS, status);
        Memory.putInt(at, ibv_wc.vendor_err$offset(), vendorError);
    }

    /** Makes this buffer, which is empty, hold what a device gives for a request that it never started. */
    void holdFlushed(long callersId, long nativeId) {
        memory.asSlice(0, stride).fill((byte) 0);
        ibv_wc.status(memory, IBV_WC_WR_FLUSH_ERR());
        finish(first, callersId, nativeId);
        next = first;
        end = first + stride;
    }

    /** Moves the entries to the end of {@code backlog}. */
    void saveTo(Queue<long[]> backlog) {
        for (; !isEmpty(); next += stride) {
            backlog.add(memory.asSlice(next - first, stride).toArray(JAVA_LONG));
        }
    }

    /** Moves as many as fit from the start of {@code backlog} to this buffer, which is empty. */
    void restoreFrom(Queue<long[]> backlog) {
        next = first;
        for (end = first; end < first + memory.byteSize() && !backlog.isEmpty(); end += stride) {
            long[] words = backlog.remove();
            MemorySegment.copy(words, 0, memory, JAVA_LONG, end - first, words.length);
        }
    }
}
