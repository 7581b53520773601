package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;

/**
 * Completions between their source and their handler. Places in it run {@code next <= end <= retired <= filled}: those
 * up to {@code end} wait for a handler, and those from {@code retired} on have yet to be taken off their ledgers.
 */
public final class CompletionBuffer extends Completions {
    public final int capacity;
    public int next;

    private final PollerOwner owner;

    CompletionBuffer(PollerOwner owner, int capacity, int stride) {
        super(capacity, stride);
        this.owner = owner;
        this.capacity = capacity;
    }

    /** Whether no completion waits for a handler. */
    boolean isEmpty() {
        return next == end;
    }

    /** Starts again at the beginning. Nothing may be left in it. */
    void rewind() {
        next = 0;
        end = 0;
        retired = 0;
        filled = 0;
    }

    /**
     * Retires what the source has given, and leaves out what no handler is to see. Each step ends by moving
     * {@code retired}, so that after an {@link Error} it can go on from there.
     */
    void retire(LedgerTable table, DueHolds due) {
        while (retired != filled) {
            int start = retired;
            Ledger ledger = table.at(words[start + ID]);
            if (end == start && ledger instanceof OrderedLedger ordered) {
                retired = ordered.retireUsual(this, start);
                end = retired;
            } else if (end == start && ledger instanceof SrdLedger unordered) {
                retired = unordered.retireUsual(this, start);
                end = retired;
            }
            if (retired == start) {
                retireOne(table);
            }
            if (ledger != null) {
                ledger.collectDue(due);
            }
        }
    }

    private void retireOne(LedgerTable table) {
        long id = words[retired + ID];
        Ledger ledger = table.ownerOf(id);
        if (ledger == null) {
            retired += stride;
            return;
        }
        int ticket = RequestId.ticket(id);
        long callersId = ledger.callersId(ticket);
        boolean failed = (int) words[retired + STATUS] != SUCCESS;
        boolean reported = failed || RequestId.isSignalled(id);
        long shown =
                ledger instanceof SharedLedger ? table.through(id, Requests.upper(words[retired + IMMEDIATE])) : id;
        if (failed) {
            ledger.noteFailure();
            owner.requestFailed(
                    ledger.queue.owner, callersId, RequestId.opcode(id), (int) words[retired + STATUS], (int)
                            words[retired + BYTES]);
        }
        ledger.retire(ticket);
        if (reported) {
            // Of a failure, only the status and the vendor's error are valid.
            for (int word = STATUS; word < stride; word++) {
                long value = words[retired + word];
                words[end + word] = !failed ? value : word <= BYTES ? value & 0xffffffffL : 0;
            }
            words[end + ID] = shown;
            words[end + CALLERS_ID] = callersId;
            end += stride;
            ledger.failures += failed ? 1 : 0;
        }
        retired += stride;
    }
}
