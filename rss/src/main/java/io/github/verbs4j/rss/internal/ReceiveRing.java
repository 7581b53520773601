package io.github.verbs4j.rss;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.ReceiveBatch;
import io.github.verbs4j.RequestQueue;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Guard;
import io.github.verbs4j.internal.support.Wakeups;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One receive queue of the device, kept full of buffers: a work queue for each RSS queue in the hardware engine, and
 * one queue pair for all in the software engine. It moves completions to inboxes, and free buffers back to the device.
 *
 * <p>All that happens under its guard, where no handler of the user's runs. Every method that does not take the guard
 * itself needs it, unless it says otherwise.
 *
 * <p>A step takes a buffer from one place before it puts it in the next. So an {@link Error} in between can lose a
 * buffer, but never leaves it in two places. Whatever is thrown under the guard asks for a restart, which takes every
 * buffer from the device and counts them anew.
 */
abstract sealed class ReceiveRing extends Guard implements CompletionHandler permits DedicatedRing, SharedRing {
    /** The most completions that one poll gives. */
    static final int BURST = 64;

    private record Failure(String verb, int errno, String reason) {}

    final ResourceGroup resources;
    final CompletionQueue completions;
    final Buffers buffers;
    final List<Inbox> inboxes;
    final int depth;
    final Waiters waiters = new Waiters(this);

    /** Free buffers that belong to no inbox. */
    final SlotQueue spare;

    volatile boolean restartNeeded;

    /** Whether the device may ever have had a packet for this ring and no buffer. */
    volatile boolean mayHaveLost;

    private final RequestQueue source;
    private final MovableBatch batch;
    private volatile @Nullable Failure failure;

    /** While set, nothing is posted, and flushed receives are no surprise. */
    private boolean halted;

    /** Receives that have been posted, and not yet seen to complete. */
    private int outstanding;

    /** What was outstanding when the completion queue was last seen empty, less what has completed since. */
    private int headroom;

    ReceiveRing(ResourceGroup resources, RequestQueue source, int depth, Buffers buffers, List<Inbox> inboxes) {
        this.resources = resources;
        this.source = source;
        this.depth = depth;
        this.buffers = buffers;
        this.inboxes = inboxes;
        completions = source.receiveCompletions();
        batch = new MovableBatch(source, Math.min(BURST, depth));
        spare = new SlotQueue(depth);
    }

    /** Takes the guard: brings {@code inbox} what the device has for it, or at least {@code limit} of that. */
    abstract void receive(Inbox inbox, int limit);

    /** Takes the guard if need be: a poll has finished with buffers. */
    abstract void afterFreeing();

    /** Takes the guard if need be: releases a retained packet. */
    abstract void release(Inbox inbox, long ticket);

    /** Lets polls see the packets that have just been taken. */
    abstract void publish();

    /** Posts every buffer that is free for the device. */
    abstract void refill();

    /** Makes an inbox drop, or take, the packets that arrive from now on. */
    abstract void setStopped(Inbox inbox, boolean stopped);

    /** Whether the device's queue is meant to stay in RESET. */
    abstract boolean isStopped();

    /** Moves the device's queue to RESET, which flushes it. */
    abstract void resetSource();

    abstract void activateSource();

    /** Needs no guard. */
    abstract int sourceNumber();

    /** Takes the guard: posts the first buffers. */
    final void start() {
        Wakeups.listen(completions, waiters::deviceHasNews);
        headroom = guarded(() -> {
            findSpareBuffers();
            refill();
            return outstanding;
        });
    }

    /** Takes the guard: runs {@code action} once all that has arrived so far is in the inboxes. */
    final void exclusively(Runnable action) {
        enter();
        try {
            collect();
            action.run();
            settle();
            exit();
        } catch (Throwable thrown) {
            restartNeeded = true;
            held = FREE;
            throw thrown;
        }
    }

    /** Takes the guard: makes sure that the next completion tells the waiters. */
    final void arm() {
        enter();
        try {
            boolean changed = !waiters.armed || restartNeeded;
            for (int left = depth; !waiters.armed && left >= 0; left -= BURST) {
                waiters.armed = true;
                // A poll that finds completions may not have asked for an event.
                if (take(BURST, true) > 0) {
                    waiters.armed = false;
                    refill();
                }
            }
            // Otherwise two threads that wait while a third is in the handler would keep waking each other.
            if (changed) {
                settle();
            }
            exit();
        } catch (Throwable thrown) {
            waiters.armed = false;
            restartNeeded = true;
            held = FREE;
            throw thrown;
        }
        if (!waiters.armed) {
            waiters.deviceHasNews();
        }
    }

    /** Takes the completions that are there. It does not keep up with more that come meanwhile. */
    final void collect() {
        for (int left = depth + BURST; left > 0; ) {
            int taken = take(BURST, false);
            if (taken == 0) {
                return;
            }
            refill();
            left -= taken;
        }
    }

    /** Polls once, and returns the number of completions. */
    final int take(int limit, boolean arm) {
        int count;
        buffers.beginBurst();
        try {
            count = arm ? pollArmed() : completions.poll(this, limit);
        } catch (VerbsException | ResourceClosedException ended) {
            fail(ended);
            return 0;
        } catch (IllegalStateException revoked) {
            if (isOpen()) {
                throw revoked;
            }
            // A close has taken the buffers away while this was steering their packets.
            mayHaveLost = true;
            return 0;
        }
        outstanding -= count;
        headroom -= count;
        if (headroom <= 0 && !mayHaveLost) {
            mayHaveLost = true;
        }
        if (count < limit) {
            headroom = outstanding;
        }
        publish();
        return count;
    }

    /** A wait that takes no time asks for an event. An interrupt is left for the caller's own wait to find. */
    private int pollArmed() {
        try {
            return completions.await(this, BURST, Duration.ZERO);
        } catch (InterruptedException interrupt) {
            try {
                return pollArmed();
            } finally {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Takes note of a receive that failed. Returns whether it was for a packet that was too long. */
    final boolean noteFailure(Completion failed) {
        if (!isOpen()) {
            // Closing flushes the buffers that were never needed. They must not count as used up.
            outstanding++;
            headroom++;
            return false;
        }
        CompletionStatus status = failed.status();
        mayHaveLost = true;
        if (status == CompletionStatus.LOCAL_LENGTH_ERROR) {
            // The device fails the whole queue for it. A peer must not be able to do that for good.
            restartNeeded = true;
            return true;
        }
        if (!halted && !restartNeeded && failure == null) {
            failure = new Failure(
                    "ibv_poll_cq",
                    Errno.EIO.value(),
                    "a receive on " + source + " ended with " + status + ". Call reset() to restart it.");
        }
        return false;
    }

    final void post(SlotQueue slots) {
        if (halted || failure != null) {
            return;
        }
        try {
            for (int left = slots.size(); left > 0; left -= batch.capacity) {
                int count = Math.min(left, batch.capacity);
                long from = slots.taken;
                slots.taken = from + count;
                ReceiveBatch receives = batch.begin();
                buffers.addReceives(receives, slots.entries, (int) from, count);
                outstanding += receives.size();
                batch.post();
            }
        } catch (VerbsException | IllegalStateException refused) {
            fail(refused);
        }
    }

    /** Restarts the device's queue if need be, posts what is free, and wakes those that have a reason to poll. */
    final void settle() {
        if (restartNeeded && failure == null) {
            restart();
        }
        refill();
        waiters.wakeThoseWithWork();
    }

    /** Leaves the ring running, stopped or failed, as {@link #isStopped} and the device have it. */
    final void restart() {
        restartNeeded = true;
        mayHaveLost = true;
        halted = true;
        try {
            resetSource();
            failure = null;
            int taken;
            do {
                taken = take(BURST, false);
            } while (taken > 0);
            outstanding = 0;
            inboxes.forEach(Inbox::publish);
            if (!isStopped()) {
                findSpareBuffers();
                activateSource();
                halted = false;
            }
        } catch (VerbsException | ResourceClosedException refused) {
            fail(refused);
        }
        restartNeeded = false;
    }

    /** The device must have no buffer. */
    private void findSpareBuffers() {
        BitSet taken = new BitSet(buffers.count);
        inboxes.forEach(inbox -> inbox.markHeld(taken));
        spare.taken = spare.end();
        for (int slot = taken.nextClearBit(0); slot < buffers.count; slot = taken.nextClearBit(slot + 1)) {
            spare.add(slot);
        }
    }

    private void fail(RuntimeException cause) {
        if (isOpen()) {
            String reason = String.valueOf(cause.getMessage());
            mayHaveLost = true;
            failure = cause instanceof VerbsException refused
                    ? new Failure(refused.verb(), refused.errno(), reason)
                    : new Failure("ibv_post_recv", Errno.EIO.value(), reason);
        }
    }

    /** Needs no guard. A context that closes may take these queues before their group. */
    final boolean isOpen() {
        return resources.isOpen() && source.isOpen() && completions.isOpen();
    }

    /** Needs no guard. */
    final boolean hasFailed() {
        return failure != null;
    }

    /** Needs no guard. */
    final void requireHealthy(RssQueue queue) {
        Failure failed = failure;
        if (!isOpen()) {
            throw new ResourceClosedException(queue);
        }
        if (failed != null) {
            throw new VerbsException(failed.verb(), failed.errno(), queue + " has failed: " + failed.reason());
        }
    }
}
