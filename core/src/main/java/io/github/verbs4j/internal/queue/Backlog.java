package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.RequestId;
import org.jspecify.annotations.Nullable;

/**
 * Completions that were taken from the source, or made up for flushed requests, by a thread that had no handler for
 * them. Each moves in or out with stores alone, so an {@link Error} neither loses nor repeats one.
 */
final class Backlog {
    private static final class Entry {
        final long[] words;

        @Nullable
        Entry next;

        Entry(int stride) {
            words = new long[stride];
        }
    }

    private final int stride;

    /** The last entry that has been taken, or a blank. */
    private Entry taken = new Entry(0);

    private Entry last = taken;

    Backlog(int stride) {
        this.stride = stride;
    }

    boolean isEmpty() {
        return taken.next == null;
    }

    /** Takes over the completions that wait in {@code buffer}. */
    void addAll(CompletionBuffer buffer) {
        for (; buffer.next != buffer.end; buffer.next += stride) {
            Entry entry = new Entry(stride);
            System.arraycopy(buffer.words, buffer.next, entry.words, 0, stride);
            last.next = entry;
            last = entry;
        }
    }

    /** Ends every outstanding request of {@code ledger} as a device does one that it never started. */
    void flush(Ledger ledger) {
        while (ledger.outstanding() > 0) {
            ledger.noteFailure();
            long id = ledger.nextToFlush();
            int ticket = RequestId.ticket(id);
            // An unsignalled request that is still here may well have succeeded, so nothing is said of it.
            if (!RequestId.isSignalled(id)) {
                ledger.retire(ticket);
                continue;
            }
            Entry entry = new Entry(stride);
            entry.words[Completions.ID] = id;
            entry.words[Completions.STATUS] = Completions.FLUSHED;
            entry.words[Completions.CALLERS_ID] = ledger.callersId(ticket);
            ledger.retire(ticket);
            ledger.failures++;
            last.next = entry;
            last = entry;
        }
    }

    /** Moves as many as fit to {@code buffer}, which has been rewound. */
    void moveTo(CompletionBuffer buffer) {
        for (Entry entry = taken.next; entry != null && buffer.end < buffer.words.length; entry = taken.next) {
            System.arraycopy(entry.words, 0, buffer.words, buffer.end, stride);
            buffer.end += stride;
            buffer.retired = buffer.end;
            buffer.filled = buffer.end;
            taken = entry;
        }
    }
}
