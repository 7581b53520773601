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
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Fields;
import io.github.verbs4j.internal.support.Guard;
import io.github.verbs4j.internal.waiting.NativeChannel;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes completions from one {@link CompletionSource} and retires their requests, ready for a handler.
 *
 * <p>A poll costs one compare-and-set, from IDLE to FETCHING. It moves on to HANDLING before any handler runs. Rare
 * work (attaching, flushing, resizing) takes this object's monitor, sets {@code excluded}, and waits only for FETCHING
 * to pass; a poll that then starts sees {@code excluded} and gives up. So neither ever waits for a handler, and a poll
 * waits for neither. It leaves freeing to the {@link Releaser}.
 */
public final class Poller extends NativeChannel.Member {
    /** From {@link #fetch}: the {@link #buffer} has completions for a handler. */
    public static final int READY = 1;

    /** From {@link #fetch}: there is nothing. */
    public static final int EMPTY = 0;

    /** From {@link #fetch}: another thread is at the queue. */
    public static final int BUSY = -1;

    /** From {@link #fetch}: there were completions, but none for a handler. */
    public static final int ONLY_ROOM = -2;

    /** From {@link #fetch}: the queue has closed or failed, and holds nothing more. */
    public static final int ENDED = -3;

    public static final int IDLE = 0;

    private static final int FETCHING = 1;
    private static final int HANDLING = 2;
    private static final int MIN_BUFFER = 16;
    private static final VarHandle STATE = Fields.handle(MethodHandles.lookup(), "state", int.class);

    /** The completion queue of the API. Errors name it. */
    public interface Owner {
        /** Has its waiters look again, because of an event or because completions were left for them. */
        void wakeWaiters(boolean byEvent);

        /** Hears of a failed request as it is fetched. {@code status} is an {@code ibv_wc_status}. */
        default void requestFailed(Object queue, long callersId, int opcode, int status, int vendorError) {}

        /** Hears, perhaps more than once, that a message to {@code queue} has invalidated a window's key. */
        default void keyInvalidated(Object queue, int key) {}
    }

    public final CompletionBuffer buffer;

    /** After anything is thrown, the thread that entered stores IDLE here, as the holder of a {@link Guard} does. */
    public volatile int state;

    private final Owner owner;
    private final CompletionSource source;
    private final boolean solicitedOnly;
    private final LedgerTable table = new LedgerTable();
    private final DueHolds due = new DueHolds();
    private final Backlog backlog;

    private volatile boolean excluded;
    private volatile int capacity;
    private volatile @Nullable Supplier<RuntimeException> failure;

    /** Set by a fetch that an {@link Error} ended, until its work has been finished. */
    private volatile boolean cutShort;

    // The rest belongs to whichever thread is fetching or excludes the others.

    /** Whether the next fetch has more to look at than the source. */
    private boolean unusual;

    /** Once set, the source is not touched again. */
    private boolean ended;

    private int reserved;

    /**
     * Whether a thread with no handler has retired unsignalled requests, of which a waiter for room has yet to hear.
     */
    private boolean madeRoom;

    /** The {@code ibv_wc_flags} of a receive that has invalidated a key; 0 while nobody needs to know of those. */
    private int invalidationFlags;

    /** For polling while a handler has the {@link #buffer}. */
    private @Nullable CompletionBuffer spare;

    /** {@code stride} is the number of words in each of its {@link Completions}. */
    public Poller(Owner owner, CompletionSource source, int capacity, int stride, boolean solicitedOnly) {
        this.owner = owner;
        this.source = source;
        this.capacity = capacity;
        this.solicitedOnly = solicitedOnly;
        buffer = new CompletionBuffer(owner, mostAtOnce(capacity), stride);
        backlog = new Backlog(stride);
    }

    /** The most completions that one poll of a new queue asks its source for. */
    public static int mostAtOnce(int capacity) {
        return Math.clamp(capacity, MIN_BUFFER, CompletionSource.MAX_POLL);
    }

    public int capacity() {
        return capacity;
    }

    /** Why it has failed, if it has. */
    public @Nullable Supplier<RuntimeException> failure() {
        return failure;
    }

    @Override
    protected void notified() {
        owner.wakeWaiters(true);
    }

    /** Starts a poll, unless one is in progress. Follow it with {@link #fetch} and {@link #exit}. */
    public boolean tryEnter() {
        return STATE.compareAndSet(this, IDLE, FETCHING);
    }

    public void exit() {
        STATE.setRelease(this, IDLE);
    }

    /** Fills the buffer, unless it has completions left. With {@code arm}, first asks for an event. */
    public int fetch(int limit, boolean arm) {
        if (excluded) {
            return BUSY;
        }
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
        STATE.setRelease(this, HANDLING);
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
                throw pollFailure(failed);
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
        Errors.check(-Math.abs(source.arm(solicitedOnly, events)), "ibv_req_notify_cq", owner);
    }

    private RuntimeException pollFailure(int result) {
        return Errors.failure(
                -Errno.EIO.value(), "ibv_poll_cq", owner, "the provider returned " + result + ". Close the queue.");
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
            for (int attempt = 0; state == FETCHING; ) {
                attempt = Guard.backOff(attempt);
            }
            unusual = true;
            finishInterruptedWork();
            action.run();
        } finally {
            excluded = false;
        }
    }

    /**
     * Gives a queue its writer, its tag and its room. Unsignalled requests complete too when they are flushed, so it
     * needs its whole depth.
     */
    void attach(SubmissionQueue queue, NativeQueue target) {
        int depth = queue.ledger.depth;
        exclusively(() -> {
            Supplier<RuntimeException> failed = failure;
            if (failed != null) {
                throw failed.get();
            }
            if (depth > capacity - reserved) {
                throw new IllegalArgumentException(
                        "A queue of depth " + depth + " could overrun " + owner + ", which has " + reserved
                                + " reserved already. Resize it to at least " + (reserved + depth) + ".");
            }
            if (!hasUnhandled()) {
                table.reclaim();
            }
            if (table.size() >= RequestId.MAX_LEDGERS / 2) {
                throw new IllegalStateException(owner + " serves " + RequestId.MAX_LEDGERS / 2
                        + " queues, counting closed ones that it has not been polled for");
            }
            if (source.couldMistake(target)) {
                drainSource();
            }
            RequestWriter writer = source.writerFor(target);
            queue.writer = writer.canFence(Opcode.READ) ? writer : new SoftwareFence(queue, this, writer);
            queue.writer.retirer = queue.ledger instanceof Retirer retirer ? retirer : null;
            queue.writer.guard = queue;
            queue.writer.admit(1);
            table.attach(queue.ledger);
            reserved += depth;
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
                reserved -= queue.ledger.depth;
                queue.attached = false;
            }
        });
    }

    /** Whether a handler has yet to finish with a completion. No poll may be fetching. */
    private boolean hasUnhandled() {
        return state != IDLE || !buffer.isEmpty() || !backlog.isEmpty();
    }

    /** Whether it has ended, and nothing is left for a handler. */
    public synchronized boolean isSpent() {
        return ended && !hasUnhandled();
    }

    /** Changes the capacity, to no less than its queues have reserved. */
    public void resize(int newCapacity, Object device) {
        exclusively(() -> {
            if (newCapacity < reserved) {
                throw new IllegalArgumentException(
                        "The queues of " + owner + " need room for " + reserved + " completions, not " + newCapacity);
            }
            Errors.check(source.resize(newCapacity), "ibv_resize_cq", device);
            capacity = newCapacity;
        });
    }

    /** Whether a poll was cut short, and may have left the provider's lock held. {@link #collect} frees that. */
    boolean wasCutShort() {
        return cutShort;
    }

    /** Moves what the source has into the backlog. */
    void collect() {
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
        for (int left = capacity, found = 1; left > 0 && found > 0; left -= found) {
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
                if (ledger != null && ledger.outstanding() > 0 && !drained) {
                    drainSource();
                    drained = true;
                }
                if (ledger != null) {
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
