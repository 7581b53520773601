package io.github.verbs4j;

import io.github.verbs4j.bindings.FastPath;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.generated.ibv_context_ops;
import io.github.verbs4j.bindings.generated.ibv_wc;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.Guard;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Fields;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Takes completions from a provider, retires their requests, and gives them to a handler.
 *
 * <p>A poll costs one compare-and-set, from IDLE to NATIVE. It moves on to HANDLING before any handler runs. Rare work
 * (closing, resetting, resizing) takes the lock, raises {@code attention}, and waits only for NATIVE to pass; a poll
 * that sees {@code attention} goes on only if it can get the lock. So neither ever waits for a handler.
 */
final class Poller {
    /** From {@link #poll}: another thread is at the queue. */
    static final int BUSY = -1;

    /** From {@link #poll}: there were completions, but none for a handler. */
    static final int ONLY_ROOM = -2;

    /** From {@link #poll}: the queue has closed or failed, and holds nothing more. */
    static final int ENDED = -3;

    private static final int IDLE = 0;
    private static final int NATIVE = 1;
    private static final int HANDLING = 2;
    private static final VarHandle STATE = Fields.handle(MethodHandles.lookup(), "state", int.class);

    private final CompletionQueue owner;
    private final long handle;
    private final MemorySegment pollFunction;
    private final @Nullable ExtendedReader extended;
    private final CompletionBuffer buffer;
    private final Completion completion;
    private final LedgerTable table = new LedgerTable();

    private volatile int state;
    private volatile boolean attention;

    private final ReentrantLock lock = new ReentrantLock();
    private final ArrayDeque<long[]> backlog = new ArrayDeque<>(0);
    private final Holds holds = new Holds();

    /** The provider is not polled once this is set. */
    private boolean ended;

    Poller(CompletionQueue owner, Context context, int capacity, Set<CompletionField> fields) {
        this.owner = owner;
        handle = owner.handle;
        pollFunction = InlineVerbs.operation(context.handle, ibv_context_ops.poll_cq$offset());
        extended = fields.isEmpty() ? null : new ExtendedReader(context, handle, fields);
        buffer = new CompletionBuffer(
                Math.clamp(capacity, 16, CompletionBuffer.MAX_ENTRIES),
                extended == null ? ibv_wc.sizeof() : ExtendedReader.STRIDE);
        completion = new Completion(this, fields, Quirks.of(context));
    }

    /**
     * Returns how many completions were handled, or one of the codes above. With {@code arm}, first asks for an event.
     */
    int poll(CompletionHandler handler, int limit, boolean arm) {
        if (!STATE.compareAndSet(this, IDLE, NATIVE)) {
            return BUSY;
        }
        try {
            int found = attention ? fillCarefully(limit, arm) : fill(limit, arm);
            if (buffer.isEmpty() || found == BUSY) {
                return found > 0 ? ONLY_ROOM : found;
            }
            STATE.setRelease(this, HANDLING);
            return handle(handler, limit);
        } finally {
            STATE.setRelease(this, IDLE);
        }
    }

    private int handle(CompletionHandler handler, int limit) {
        int handled = 0;
        long entry = buffer.next;
        try {
            do {
                completion.current = entry;
                entry += buffer.stride;
                handler.onCompletion(completion);
            } while (++handled < limit && entry != buffer.end);
            return handled;
        } finally {
            // If the handler has thrown, the next poll goes on from here.
            buffer.next = entry;
            completion.current = 0;
        }
    }

    private int fill(int limit, boolean arm) {
        if (arm) {
            owner.requestNotification();
        }
        if (!buffer.isEmpty()) {
            return 0;
        }
        int found = fetch(buffer, Math.min(limit, buffer.capacity));
        if (found < 0) {
            throw pollFailure(found);
        }
        return found;
    }

    private RuntimeException pollFailure(int result) {
        return Errors.failure(
                -Errno.EIO.value(), "ibv_poll_cq", owner, "the provider returned " + result + ". Close the queue.");
    }

    private int fillCarefully(int limit, boolean arm) {
        if (!lock.tryLock()) {
            return BUSY;
        }
        try {
            if (buffer.isEmpty()) {
                buffer.restoreFrom(backlog);
            }
            if (!buffer.isEmpty()) {
                return 0;
            }
            if (ended) {
                return ENDED;
            }
            table.reclaim();
            int found = fill(limit, arm);
            if (found > 0) {
                holds.releaseFinished();
            }
            attention = !holds.isEmpty();
            return found;
        } finally {
            lock.unlock();
        }
    }

    /** Polls the provider into an empty buffer, and retires what it gives. Returns as {@code ibv_poll_cq} does. */
    private int fetch(CompletionBuffer into, int limit) {
        int found =
                extended == null ? FastPath.poll(pollFunction, handle, limit, into.first) : extended.poll(into, limit);
        long end = into.first + Math.max(found, 0) * into.stride;
        long entry = into.first;
        while (entry != end) {
            Ledger ledger = table.at(CompletionBuffer.id(entry));
            long rest = ledger == null ? entry : ledger.retireUsual(entry, end, into.stride);
            if (rest == entry) {
                end = retireAny(into, entry, end);
                break;
            }
            entry = rest;
        }
        into.next = into.first;
        into.end = end;
        Reference.reachabilityFence(into);
        return found;
    }

    /** Retires entries of any kind, leaves out those that no handler is to see, and returns the new end. */
    private long retireAny(CompletionBuffer into, long start, long end) {
        long kept = start;
        for (long entry = start; entry != end; entry += into.stride) {
            long id = CompletionBuffer.id(entry);
            Ledger ledger = table.ownerOf(id);
            if (ledger == null) {
                continue;
            }
            long callersId = ledger.retire(RequestId.ticket(id));
            boolean failed = !CompletionBuffer.isSuccess(entry);
            ledger.failures += failed ? 1 : 0;
            if (failed || RequestId.isReported(id)) {
                long owner = ledger.isInOrder() ? id : table.retag(id, CompletionBuffer.queuePairNumber(entry));
                into.keep(entry, kept);
                CompletionBuffer.finish(kept, callersId, owner);
                kept += into.stride;
            }
        }
        return kept;
    }

    RequestQueue queueOf(long nativeId) {
        Ledger ledger = table.at(nativeId);
        if (ledger == null) {
            throw new IllegalStateException("A completion is valid only in its handler, and on that handler's thread");
        }
        return ledger.queue;
    }

    /** Runs {@code action} while no poll is in the provider or retiring requests. */
    void exclusively(Runnable action) {
        lock.lock();
        try {
            attention = true;
            for (int attempt = 0; state == NATIVE; ) {
                attempt = Guard.backOff(attempt);
            }
            action.run();
        } finally {
            lock.unlock();
        }
    }

    void attach(Ledger ledger) {
        exclusively(() -> {
            if (state != HANDLING && buffer.isEmpty() && backlog.isEmpty()) {
                table.reclaim();
            }
            table.attach(ledger);
        });
    }

    /** How many ledgers have a tag, including closed ones whose completions have not been handled. */
    int ledgerCount() {
        lock.lock();
        try {
            return table.size();
        } finally {
            lock.unlock();
        }
    }

    void detach(Ledger ledger) {
        exclusively(() -> table.detach(ledger));
        owner.unreserve(ledger.depth);
    }

    void hold(Loan loan, Ledger ledger, int[] tickets) {
        exclusively(() -> holds.add(loan, ledger, tickets));
    }

    /** Moves what the provider has into the backlog. */
    void collect() {
        flush(List.of());
    }

    /** Ends every outstanding request of {@code ledger}: as the provider tells, or else as flushed. */
    void flush(Ledger ledger) {
        if (ledger.outstanding() > 0) {
            flush(List.of(ledger));
        }
    }

    private void flush(List<Ledger> ledgers) {
        exclusively(() -> {
            drainProvider();
            ledgers.forEach(this::flushRemaining);
            holds.releaseFinished();
        });
        owner.notifyWaiters();
    }

    private void drainProvider() {
        if (ended) {
            return;
        }
        CompletionBuffer spare = new CompletionBuffer(buffer.capacity, buffer.stride);
        // Other queues may keep it filling, but what was there at the start is within one capacity.
        for (int left = owner.capacity(), found = 1; left > 0 && found > 0; left -= found) {
            found = fetch(spare, spare.capacity);
            spare.saveTo(backlog);
        }
    }

    private void flushRemaining(Ledger ledger) {
        CompletionBuffer spare = new CompletionBuffer(1, buffer.stride);
        for (int ticket : ledger.tickets(_ -> true)) {
            long nativeId = ledger.nativeId(ticket);
            long id = ledger.retire(ticket);
            // An unsignalled request that is still here may well have succeeded.
            if (RequestId.isReported(nativeId)) {
                ledger.failures++;
                spare.holdFlushed(id, nativeId);
                spare.saveTo(backlog);
            }
        }
    }

    /** Stops polling the provider for good, ending every request. Posts must be refused already. */
    void end() {
        exclusively(() -> {
            List<Ledger> ledgers = table.all();
            if (ledgers.stream().anyMatch(ledger -> ledger.outstanding() > 0)) {
                drainProvider();
                ledgers.forEach(this::flushRemaining);
                holds.releaseFinished();
            }
            ended = true;
        });
        owner.notifyWaiters();
    }
}
