package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WR_FLUSH_ERR;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_wc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Queue;

/**
 * Completions between a native poll and their handler: an array of {@code ibv_wc}, each followed by any optional
 * fields.
 */
final class CompletionBuffer {
    /** One for each bit of {@link #pending}. */
    static final int MAX_ENTRIES = Long.SIZE;

    /** A completion that is kept on the heap until a poll has room for it. */
    @SuppressWarnings("ArrayRecordComponent")
    record Saved(long id, long[] words) {}

    final long first;
    final long stride;

    /** The callers' ids of the entries. */
    final long[] ids;

    /** The entries that a handler has yet to see. */
    long pending;

    /** The collector frees it, since a handler may go on reading after its queue is closed. */
    private final MemorySegment memory;

    CompletionBuffer(int entries, long stride) {
        this.stride = stride;
        ids = new long[entries];
        memory = Arena.ofAuto().allocate(entries * stride, 64);
        first = memory.address();
    }

    long entry(int index) {
        return first + index * stride;
    }

    int intAt(long address) {
        int value = Memory.getInt(address);
        Reference.reachabilityFence(memory);
        return value;
    }

    long longAt(long address) {
        long value = Memory.getLong(address);
        Reference.reachabilityFence(memory);
        return value;
    }

    /** Moves the pending entries to the end of {@code backlog}. */
    void saveTo(Queue<Saved> backlog) {
        for (; pending != 0; pending &= pending - 1) {
            int index = Long.numberOfTrailingZeros(pending);
            backlog.add(
                    new Saved(ids[index], memory.asSlice(index * stride, stride).toArray(JAVA_LONG)));
        }
    }

    /** Moves as many as fit from the start of {@code backlog} to this buffer, which is empty. */
    void restoreFrom(Queue<Saved> backlog) {
        for (int index = 0; index < ids.length && !backlog.isEmpty(); index++) {
            Saved saved = backlog.remove();
            ids[index] = saved.id();
            MemorySegment.copy(saved.words(), 0, memory, JAVA_LONG, index * stride, saved.words().length);
            pending |= 1L << index;
        }
    }

    /** The completion that a device gives for a request that it never started. */
    Saved flushed(long id, long nativeId) {
        long[] words = new long[(int) (stride / Long.BYTES)];
        MemorySegment entry = MemorySegment.ofArray(words);
        ibv_wc.wr_id(entry, nativeId);
        ibv_wc.status(entry, IBV_WC_WR_FLUSH_ERR());
        return new Saved(id, words);
    }
}
