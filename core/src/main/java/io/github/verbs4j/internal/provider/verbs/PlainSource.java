package io.github.verbs4j.internal.provider.verbs;

import io.github.verbs4j.bindings.FastPath;
import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_context_ops;
import io.github.verbs4j.bindings.generated.ibv_wc;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.Provider;
import java.lang.foreign.MemorySegment;

/**
 * Polls with {@code ibv_poll_cq}. That also serves an extended queue with no optional field: it is one native call in
 * place of several for each completion.
 */
final class PlainSource extends VerbsSource {
    private static final long ENTRY_SIZE = ibv_wc.sizeof();

    private final MemorySegment poll;

    /** An array of {@code ibv_wc}. */
    private final long entries;

    // The entries from next up to end are those that the provider has given and that have not been copied.
    private int next;
    private int end;

    /** {@code lifetime} is the completion queue's, which is being created. A poll asks for at most {@code most}. */
    PlainSource(Lifetime lifetime, long handle, Provider provider, int most) {
        super(handle, provider);
        poll = operation(ibv_context_ops.poll_cq$offset());
        entries = lifetime.own(() -> Libc.allocate(most * ENTRY_SIZE), "free", Libc::free);
    }

    @Override
    public int poll(Completions into, int limit) {
        if (next == end) {
            int found = limit == 0 ? 0 : FastPath.poll(poll, handle, limit, entries);
            if (found <= 0) {
                return found;
            }
            next = 0;
            end = found;
        }
        int count = Math.min(limit, end - next);

        int filled = into.filled + count * Completions.PLAIN_WORDS;
        long entry = entries + next * ENTRY_SIZE;
        // C2 would guard a loop that ends with `<` by more checks than it takes to copy one entry.
        for (int at = into.filled; at != filled; at += Completions.PLAIN_WORDS, entry += ENTRY_SIZE) {
            copy(entry, into.words, at);
        }
        into.filled = filled;
        next += count;
        return 0;
    }

    private static void copy(long entry, long[] words, int at) {
        words[at + Completions.SOURCE] = Memory.getLong(entry, Completions.SOURCE * Long.BYTES);
        words[at + Completions.ID] = Memory.getLong(entry, Completions.ID * Long.BYTES);
        words[at + Completions.STATUS] = Memory.getLong(entry, Completions.STATUS * Long.BYTES);
        words[at + Completions.BYTES] = Memory.getLong(entry, Completions.BYTES * Long.BYTES);
        words[at + Completions.IMMEDIATE] = Memory.getLong(entry, Completions.IMMEDIATE * Long.BYTES);
        words[at + Completions.FLAGS] = Memory.getLong(entry, Completions.FLAGS * Long.BYTES);
    }
}
