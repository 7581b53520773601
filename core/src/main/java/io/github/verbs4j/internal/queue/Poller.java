package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.path.CompletionSource;
import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.RequestWriter;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.path.Retirer;
import io.github.verbs4j.internal.support.Fields;
import io.github.verbs4j.internal.support.Guard;
import io.github.verbs4j.internal.support.Latch;
import io.github.verbs4j.internal.waiting.NativeChannel;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes completions from one {@link CompletionSource} and retires their requests, ready for a handler.
 *
 * <p>Fetching happens under its guard, and so does rare work: attaching, flushing and resizing. A poll leaves the guard
 * before any handler runs, and only {@link #handling} keeps other polls away meanwhile. So nobody waits for a handler.
 * A poll leaves freeing to the {@link Releaser}.
 */
public final class Poller extends Guard {
    /** From {@link #begin}: the {@link #buffer} has completions for a handler. */
    public static final int READY = 1;

    /** From {@link #begin}: there is nothing. */
    public static final int EMPTY = 0;

    /** From {@link #begin}: another thread is at the queue. */
    public static final int BUSY = -1;

    /** From {@link #begin}: there were completions, but none for a handler. */
    public static final int ONLY_ROOM = -2;

    /** From {@link #begin}: the queue has closed or failed, and holds nothing more. */
    public static final int ENDED = -3;

    private static final int MIN_BUFFER = 16;
    private static final VarHandle HANDLING = Fields.handle(MethodHandles.lookup(), "handling", boolean.class);

    public final CompletionBuffer buffer;
    public final LedgerTable table = new LedgerTable();

    /** What its channel tells of events. */
    public final NativeChannel.Member member = new NativeChannel.Member() {
        @Override
        public void notified() {
            armed = false;
            owner.wakeWaiters(true);
        }
    };

    /** Whether a thread has the {@link #buffer}. After anything is thrown that thread clears this with a store. */
    public volatile boolean handling;

    /** A worker's guards may be biased, its polls wait for its guard, and its capacity grows as queues attach. */
    final boolean isWorkers;

    private final PollerOwner owner;
    private final CompletionSource source;
    private final boolean solicitedOnly;
    private final DueHolds due = new DueHolds();
    private final Backlog backlog;

    private final Capacity capacity;

    /** Keeps polls away from the guard, so that a thread that keeps polling cannot starve rare work. */
    private volatile boolean excluded;

    /** Whether the next completion will raise an event, or one has been raised and not read. */
    private volatile boolean armed;

    private volatile @Nullable Supplier<RuntimeException> failure;

    /** Set by a fetch that an {@link Error} ended, until its work has been finished. */
    private volatile boolean cutShort;

    // The rest belongs to the thread that holds the guard.

    /** Whether the next fetch has more to look at than the source. */
    private boolean unusual;

    /** Once set, the source is not touched again. */
    private boolean ended;

    /**
     * Whether a thread with no handler has retired unsignalled requests, of which a waiter for room has yet to hear.
     */
    private boolean madeRoom;

    /** The {@code ibv_wc_flags} of a receive that has invalidated a key; 0 while nobody needs to know of those. */
    private int invalidationFlags;

    /** For polling while a handler has the {@link #buffer}. */
    private @Nullable CompletionBuffer spare;

    /**
     * @param stride the number of words in each of its {@link Completions}
     * @param growsTo for a worker, the most that its capacity may become; else 0
     */
    public Poller(
            PollerOwner owner, CompletionSource source, int capacity, int stride, boolean solicitedOnly, int growsTo) {
        super(growsTo != 0);
        isWorkers = growsTo != 0;
        this.owner = owner;
        this.source = source;
        this.capacity = new Capacity(source, owner, capacity, growsTo);
        this.solicitedOnly = solicitedOnly;
        buffer = new CompletionBuffer(owner, mostAtOnce(capacity), stride);
        backlog = new Backlog(stride);
    }

    /** The most completions that one poll of a new queue asks its source for. */
    public static int mostAtOnce(int capacity) {
        return Math.clamp(capacity, MIN_BUFFER, CompletionSource.MAX_POLL);
    }

    public int capacity() {
        return capacity.size;
    }

    /** Why it has failed, if it has. */
    public @Nullable Supplier<RuntimeException> failure() {
        return failure;
    }

    /**
     * Starts a poll: fills the buffer, unless it has completions left. With {@code arm}, first asks for an event.
     * Unless it returns {@link #BUSY} or throws, follow it with {@link #finish}.
     */
    public int begin(int limit, boolean arm) {
        Latch latch = enterToFetch();
        if (latch == null) {
            return BUSY;
        }
        int result = BUSY;
        try {
            if (!handling) {
                result = fetch(limit, arm);
                HANDLING.setOpaque(this, true);
            }
            latch.exit();
        } catch (Throwable thrown) {
            if (result != BUSY) {
                handling = false;
            }
            latch.held = FREE;
            throw thrown;
        }
        return result;
    }

    public void finish() {
        HANDLING.setRelease(this, false);
    }

    /** Makes sure that the next completion raises an event, and tells what {@link #begin} would find. */
    public int peek() {
        Latch latch = enterToFetch();
        if (latch == null) {
            return BUSY;
        }
        try {
            int result = handling ? BUSY : fetch(CompletionSource.MAX_POLL, !armed);
            latch.exit();
            return result;
        } catch (Throwable thrown) {
            latch.held = FREE;
            throw thrown;
        }
    }

    private @Nullable Latch enterToFetch() {
        if (!isWorkers) {
            return !excluded && tryEnter() ? this : null;
        }
        for (int attempt = 0; excluded; ) {
            attempt = backOff(attempt);
        }
        return enter();
    }

    private int fetch(int limit, boolean arm) {
        int result;
        try {
            result = unusual ? fetchUnusual(limit, arm) : fetchFromSource(limit, arm);
        } catch (Throwable thrown) {
            unusual = true;
            cutShort = true;
            throw thrown;
        }
        if (due.unannounced) {
            due.releaseInBackground();
        }
        return result;
    }

    private int fetchFromSource(int limit, boolean arm) {
        CompletionBuffer into = buffer;
        if (!into.isEmpty()) {
            return READY;
        }
        if (arm) {
            arm();
        }
        into.rewind();
        int failed = source.poll(into, Math.min(limit, into.capacity));
        if (into.filled == 0) {
            if (failed != 0) {
                throw source.failure(failed, owner);
            }
            return EMPTY;
        }
        retire(into);
        return into.isEmpty() ? ONLY_ROOM : READY;
    }

    private void retire(CompletionBuffer polled) {
        polled.retire(table, due);
        if (invalidationFlags != 0) {
            reportInvalidations(polled);
        }
    }

    private void reportInvalidations(CompletionBuffer polled) {
        long[] words = polled.words;
        for (int at = polled.next; at != polled.end; at += polled.stride) {
            long id = words[at + Completions.ID];
            if (RequestId.opcode(id) == Opcode.RECEIVE
                    && (Requests.upper(words[at + Completions.FLAGS]) & invalidationFlags) != 0) {
                owner.keyInvalidated(ownerOf(id), (int) words[at + Completions.IMMEDIATE]);
            }
        }
    }

    /** From now on tells its owner of each receive that has one of these {@code ibv_wc_flags}. */
    public void watchInvalidations(int flags) {
        exclusively(() -> invalidationFlags = flags);
    }

    /** Asks for an event. Unless the queue is being created, the caller is fetching. */
    public void arm() {
        armed = true;
        try {
            Errors.check(-Math.abs(source.arm(solicitedOnly, member.events)), "ibv_req_notify_cq", owner);
        } catch (Throwable thrown) {
            armed = false;
            throw thrown;
        }
    }

    private int fetchUnusual(int limit, boolean arm) {
        finishInterruptedWork();
        if (buffer.isEmpty()) {
            buffer.rewind();
            backlog.moveTo(buffer);
        }
        if (!buffer.isEmpty()) {
            madeRoom = false;
            return READY;
        }
        if (ended) {
            return ENDED;
        }
        if (failure != null) {
            // Whoever failed it is stopping its queues, and will then end it.
            return EMPTY;
        }
        table.reclaim();
        unusual = false;
        int result = fetchFromSource(limit, arm);
        boolean onlyRoom = madeRoom && result == EMPTY;
        madeRoom = false;
        return onlyRoom ? ONLY_ROOM : result;
    }

    /** Retires what was taken from the source by a fetch or a flush that an {@link Error} ended. */
    private void finishInterruptedWork() {
        if (cutShort) {
            if (!ended) {
                source.poll(buffer, 0);
            }
            retire(buffer);
            for (Ledger ledger : table.places()) {
                if (ledger != null) {
                    ledger.collectDue(due);
                }
            }
            cutShort = false;
        }
        if (spare != null) {
            saveSpare(spare);
        }
    }

    private void saveSpare(CompletionBuffer polled) {
        if (!ended) {
            source.poll(polled, 0);
        }
        retire(polled);
        madeRoom |= polled.end != polled.filled;
        backlog.addAll(polled);
        polled.rewind();
    }

    /** The owner of the queue that an id names. Its completion must not have been handled yet. */
    public Object ownerOf(long id) {
        Ledger ledger = table.at(id);
        if (ledger == null) {
            throw new IllegalStateException("A completion is valid only in its handler, and on that handler's thread");
        }
        return ledger.queue.owner;
    }

    /** Runs {@code action} while no poll is fetching. */
    synchronized void exclusively(Runnable action) {
        excluded = true;
        try {
            locked(() -> {
                unusual = true;
                finishInterruptedWork();
                action.run();
            });
        } finally {
            excluded = false;
        }
    }

    /** Gives a queue its writer, its tag and its room. */
    void attach(SubmissionQueue queue, NativeQueue target) {
        int depth = queue.ledger.depth;
        exclusively(() -> {
            Supplier<RuntimeException> failed = failure;
            if (failed != null) {
                throw failed.get();
            }
            capacity.makeRoom(depth);
            if (!hasUnhandled()) {
                table.reclaim();
            }
            if (table.size() >= RequestId.MAX_LEDGERS / 2) {
                throw new IllegalStateException(owner + " serves " + RequestId.MAX_LEDGERS / 2
                        + " queues, counting closed ones that it has not been polled for");
            }
            if (source.hasStaleEntriesFor(target)) {
                drainSource();
            }
            RequestWriter writer = source.writerFor(target);
            queue.writer = writer.canFence(Opcode.READ) ? writer : new SoftwareFence(queue, this, writer);
            queue.writer.retirer = queue.ledger instanceof Retirer retirer ? retirer : null;
            queue.writer.guard = queue;
            queue.writer.admit(1);
            table.attach(queue.ledger);
            capacity.reserved += depth;
            queue.attached = true;
        });
        wakeForBacklog();
    }

    /** The queue has been destroyed, and its requests ended. */
    void detach(SubmissionQueue queue) {
        exclusively(() -> {
            queue.writer.close();
            if (queue.attached) {
                table.detach(queue.ledger);
                capacity.reserved -= queue.ledger.depth;
                queue.attached = false;
            }
        });
    }

    /** Whether a handler has yet to finish with a completion. No poll may be fetching. */
    private boolean hasUnhandled() {
        return handling || !buffer.isEmpty() || !backlog.isEmpty();
    }

    /** Whether it has ended, and nothing is left for a handler. */
    public synchronized boolean isSpent() {
        return ended && !hasUnhandled();
    }

    /** Changes the capacity, to no less than its queues have reserved. */
    public void resize(int newCapacity, Object device) {
        exclusively(() -> capacity.resize(newCapacity, device));
    }

    /** Whether a poll was cut short, and may have left the provider's lock held. {@link #collect} frees that. */
    boolean wasCutShort() {
        return cutShort;
    }

    /** Moves what the source has into the backlog. */
    public void collect() {
        exclusively(this::drainSource);
        announce();
    }

    /**
     * As {@link #collect}. Then, under the queue's guard, ends its outstanding requests as flushed if a test says so.
     */
    void collectAndFlushIf(SubmissionQueue queue, BooleanSupplier test) {
        exclusively(() -> {
            drainSource();
            queue.locked(() -> {
                if (test.getAsBoolean()) {
                    backlog.flush(queue.ledger);
                    queue.ledger.collectDue(due);
                }
            });
        });
        announce();
    }

    /** Ends every outstanding request of a queue that the device has let go of: as the source tells, or as flushed. */
    void flush(SubmissionQueue queue) {
        exclusively(() -> {
            if (queue.ledger.outstanding() > 0 || queue.sharerNumber >= 0) {
                drainSource();
                backlog.flush(queue.ledger);
            }
            queue.ledger.collectDue(due);
            queue.writer.reset();
        });
        announce();
    }

    private void announce() {
        wakeForBacklog();
        releaseDue();
    }

    /** Returns once all that polls have left to the {@link Releaser} is freed. */
    void releaseDue() {
        due.releaseAll();
    }

    private void wakeForBacklog() {
        if (!backlog.isEmpty() || madeRoom) {
            owner.wakeWaiters(false);
        }
    }

    private void drainSource() {
        if (ended) {
            return;
        }
        if (spare == null) {
            spare = new CompletionBuffer(owner, MIN_BUFFER, buffer.stride);
        }
        // Other queues may keep it filling, but what was there at the start is within one capacity.
        for (int left = capacity.size, found = 1; left > 0 && found > 0; left -= found) {
            source.poll(spare, spare.capacity);
            found = spare.filled / spare.stride;
            saveSpare(spare);
        }
    }

    /**
     * Refuses all further posts, and stops polling the source. It never waits for the device. The caller must go on to
     * stop the device's work on the queues, and then call {@link #end}.
     */
    public void fail(Supplier<RuntimeException> reason) {
        exclusively(() -> {
            failure = reason;
            for (Ledger ledger : table.places()) {
                if (ledger != null) {
                    ledger.queue.refuseForGood(reason);
                }
            }
        });
        owner.wakeWaiters(false);
    }

    /** Stops using the source for good, ending every request. The device must have let go of them. */
    public void end() {
        exclusively(() -> {
            boolean drained = false;
            for (Ledger ledger : table.places()) {
                if (ledger != null) {
                    if (!drained && ledger.outstanding() > 0) {
                        drainSource();
                        drained = true;
                    }
                    backlog.flush(ledger);
                    ledger.collectDue(due);
                }
            }
            ended = true;
        });
        owner.wakeWaiters(false);
        releaseDue();
    }
}
