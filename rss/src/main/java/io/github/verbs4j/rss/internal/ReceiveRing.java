package io.github.verbs4j.rss.internal;

import io.github.verbs4j.CloseHook;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.PreparedReceives;
import io.github.verbs4j.RequestQueue;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.Worker;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Guard;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One receive queue of the device, and the worker that keeps it full of buffers: a work queue for each RSS queue in the
 * hardware engine, and one queue pair for all in the software engine.
 *
 * <p>Only the holder of its guard polls the worker. An {@link Error} under the guard may have hidden a completion that
 * failed, so it makes the next poll restart the device's queue.
 */
public abstract sealed class ReceiveRing extends Guard implements CompletionHandler permits DedicatedRing, SharedRing {
    /** The most packets that one poll gives. */
    public static final int BURST = 64;

    private record Failure(String verb, int errno, String reason) {}

    public final Buffers buffers;

    final Worker worker;
    final PreparedReceives receives;
    final List<Inbox> inboxes;
    final Waiters waiters = new Waiters(this);
    final int depth;

    volatile boolean restartDue;

    /** Whether the device's queue is being reset or stays so, and flushed receives are therefore no failure. */
    volatile boolean halted;

    /** Whether the device may ever have had a packet for this ring and no buffer. */
    volatile boolean mayHaveLost;

    /** Set as the group closes, for a poll whose own handler closes it. Another thread may see it late. */
    boolean closed;

    // The rest belongs to the holder of the guard.
    /** Whether what the worker's poll is throwing came from the user's handler. */
    boolean handlerThrew;

    /** How many receives had been posted when the device last had no completion. It may run short at that many. */
    long postedWhenEmpty;

    /** How many frames were too long even for the overflow entry, and so failed their receives. */
    long lengthErrors;

    private final ResourceGroup resources;
    private final RequestQueue source;
    private volatile @Nullable Failure failure;

    /** Posts the buffers, of which {@code source} takes {@code depth} at a time. */
    ReceiveRing(
            ResourceGroup resources,
            Worker worker,
            RequestQueue source,
            int depth,
            Buffers buffers,
            List<Inbox> inboxes) {
        this.resources = resources;
        this.worker = worker;
        this.source = source;
        this.depth = depth;
        this.buffers = buffers;
        this.inboxes = inboxes;
        postedWhenEmpty = depth;
        receives = source.receiveInto(buffers.region, buffers.count, buffers.pieces, this);
        CloseHook _ = CloseHook.before(List.of(resources, source), () -> this::beforeClosing);
    }

    void beforeClosing() {
        closed = true;
        waiters.close();
    }

    /** Under the guard: how many packets the worker has handed out. */
    abstract long completed();

    /** Gives a queue's handler up to {@code limit} packets, and returns how many. */
    abstract <H> int poll(QueuePoller<H> queue, H handler, int limit);

    /** Makes a queue drop, or take, the packets that arrive from now on. */
    public abstract void setStopped(Inbox inbox, boolean stopped);

    /** The number that the device knows the receive queue by. */
    public abstract int sourceNumber();

    /** Whether the device's queue is meant to stay in RESET. */
    abstract boolean isStopped();

    /** Moves the device's queue to RESET, which flushes it. */
    abstract void resetSource();

    abstract void activateSource();

    /** Makes the one poller of the group's queue with this index, which this ring must feed. */
    public final <H> QueuePoller<H> newPoller(int index, HandlerCall<H> call) {
        QueuePoller<H> poller = new QueuePoller<>(inboxes.get(index - inboxes.getFirst().index), this, call);
        waiters.register(poller.interest);
        return poller;
    }

    /** Whether the holder of the guard is calling the user's handler, which may take any time. */
    boolean isInHandler() {
        return false;
    }

    /** Waits while another thread holds the guard. Returns false, at once, if that one is in the user's handler. */
    final boolean awaitGuard() {
        for (int attempt = 0; held != FREE; attempt = backOff(attempt)) {
            if (isInHandler()) {
                return false;
            }
        }
        return true;
    }

    /** Moves the packets that have arrived to the inboxes, unless a handler is in the way. */
    final void collect() {
        collectThen(null);
    }

    /** As {@link #collect}, and then runs {@code action} under the guard. Returns false if it did neither. */
    final boolean collectThen(@Nullable Runnable action) {
        while (!tryCollectThen(action)) {
            if (!awaitGuard()) {
                return false;
            }
        }
        return true;
    }

    /** The same, unless any other thread holds the guard. */
    final boolean tryCollectThen(@Nullable Runnable action) {
        if (!tryEnter()) {
            return false;
        }
        try {
            boolean found = takeAll();
            if (action != null) {
                action.run();
            }
            if (found || action != null || restartDue) {
                settle();
            }
            exit();
            return true;
        } catch (Throwable thrown) {
            restartDue = true;
            held = FREE;
            throw thrown;
        }
    }

    /** Takes the completions that are there, and tells whether there were any. It does not keep up with later ones. */
    private boolean takeAll() {
        int total = 0;
        for (int taken = 1; taken > 0 && total <= depth; total += taken) {
            taken = take(BURST);
        }
        return total > 0;
    }

    /** Polls the worker once, and returns the number of completions. */
    final int take(int limit) {
        int posted = depth - source.receiveSpace();
        buffers.beginBurst();
        try {
            int count = worker.poll(limit);
            long total = completed();
            if (total >= postedWhenEmpty && !mayHaveLost) {
                mayHaveLost = true;
            }
            if (count == 0) {
                // With none posted, it has been found short already, or is closing.
                postedWhenEmpty = total + Math.max(1, posted);
            }
            return count;
        } catch (VerbsException | ResourceClosedException ended) {
            if (handlerThrew) {
                throw ended;
            }
            fail(ended);
            return 0;
        }
    }

    /** Takes note of a receive that failed. If its frame was too long, that counts against {@code inbox}. */
    final void noteFailure(Completion completion, Inbox inbox) {
        if (!isOpen()) {
            // Closing flushes the buffers that were never needed.
            return;
        }
        CompletionStatus status = completion.status();
        mayHaveLost = true;
        if (status == CompletionStatus.LOCAL_LENGTH_ERROR) {
            // The device fails the whole queue for it. A peer must not be able to do that for good.
            restartDue = true;
            lengthErrors++;
            inbox.dropped++;
            inbox.oversized++;
        } else if (!halted && !restartDue && failure == null) {
            failure = new Failure(
                    "ibv_poll_cq",
                    Errno.EIO.value(),
                    "a receive on " + source + " ended with " + status + ". Call reset() to restart it.");
        }
    }

    /** Under the guard: restarts the device's queue if that is due, and wakes those that have a reason to poll. */
    final void settle() {
        if (restartDue) {
            inboxes.forEach(Inbox::publish);
            if (failure == null) {
                restart();
            }
        }
        waiters.wakeThoseWithWork();
    }

    /** Under the guard: leaves the ring running, stopped or failed, as {@link #isStopped} and the device have it. */
    final synchronized void restart() {
        restartDue = true;
        mayHaveLost = true;
        halted = true;
        try {
            resetSource();
            failure = null;
            // The worker posts a flushed buffer again only after it has handed out its completion.
            boolean _ = takeAll();
            if (!isStopped()) {
                activateSource();
                halted = false;
            }
        } catch (VerbsException | ResourceClosedException refused) {
            fail(refused);
        }
        restartDue = false;
    }

    /** For any thread: as {@link PreparedReceives#release(int[], int, int)}. */
    final void release(int[] indexes, int from, int count) {
        try {
            receives.release(indexes, from, count);
        } catch (VerbsException refused) {
            fail(refused);
        } catch (Error cutShort) {
            // The buffers may be released and not posted, and a restart posts them.
            restartDue = true;
            throw cutShort;
        }
    }

    final void fail(RuntimeException cause) {
        if (isOpen()) {
            String reason = String.valueOf(cause.getMessage());
            mayHaveLost = true;
            failure = cause instanceof VerbsException refused
                    ? new Failure(refused.verb(), refused.errno(), reason)
                    : new Failure("ibv_post_recv", Errno.EIO.value(), reason);
            waiters.wakeThoseWithWork();
        }
    }

    /** Runs before a retained packet is released. */
    void beforeMakingRoom() {}

    /** Brings the counts up to date, and returns how many receives have succeeded; or -1 if a handler is in the way. */
    long received() {
        long[] count = {-1};
        collectThen(() -> count[0] = inboxes.stream().mapToLong(Inbox::arrivals).sum() - lengthErrors);
        return count[0];
    }

    /** How many packets the last count had to leave with the worker, since a handler was running. */
    public int leftWithWorker() {
        return 0;
    }

    /** A context that closes may take the worker and its queue before their group. */
    public final boolean isOpen() {
        return resources.isOpen() && source.isOpen() && worker.isOpen();
    }

    public final boolean hasFailed() {
        return failure != null;
    }

    /** Throws, in the name of {@code queue}, if it is closed or has failed. */
    public final void requireHealthy(Object queue) {
        Failure failed = failure;
        if (!isOpen()) {
            throw new ResourceClosedException(queue);
        }
        if (failed != null) {
            throw new VerbsException(failed.verb(), failed.errno(), queue + " has failed: " + failed.reason());
        }
    }

    public final DataPath dataPath() {
        return worker.completionQueue().dataPath();
    }
}
