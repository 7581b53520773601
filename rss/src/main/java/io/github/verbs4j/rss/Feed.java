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
import java.util.OptionalLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * One receive queue of the device, and the inboxes that it fills: one in the hardware engine, all in the software
 * engine.
 *
 * <p>Whichever queue polls dispatches. A completion queue lets in one poll at a time, so that is the only lock that
 * dispatching needs. A dispatcher for several queues is done before any caller's handler runs. The lock here covers
 * posting, restarting and waiting.
 */
abstract sealed class Feed implements CompletionHandler permits HardwareFeed, SoftwareFeed {
    static final int BURST = 64;

    private static final int EIO = 5;

    final Buffers buffers;
    final Plan plan;
    final CompletionQueue completions;
    final ResourceGroup resources;
    final ReentrantLock lock = new ReentrantLock();

    /** Slots that the dispatcher has found for the device. */
    final Ring spare;

    private final RequestQueue source;

    private final ReceiveBatch batch;
    private final int batchSize;
    private final Waiters waiters;

    /** While set, nothing is posted. */
    private volatile boolean halted;

    /**
     * Counts the halts, and is the upper half of each receive's id: one from before the last halt is no surprise when
     * it comes back flushed.
     */
    volatile int epoch;

    private volatile boolean restartNeeded;
    private volatile @Nullable CompletionStatus failure;

    Feed(Plan plan, ResourceGroup resources, RequestQueue source, Buffers buffers, int depth) {
        this.plan = plan;
        this.resources = resources;
        this.source = source;
        this.buffers = buffers;
        completions = source.receiveCompletions();
        batchSize = Math.min(BURST, depth);
        batch = source.newReceiveBatch(batchSize);
        waiters = new Waiters(lock, completions);
        spare = new Ring(depth);
        for (int slot = 0; slot < depth; slot++) {
            spare.add(slot);
        }
    }

    /** Takes a packet to its inbox, and leaves in {@link #spare} any slot that can be posted in its place. */
    abstract void dispatch(int slot, Completion received);

    /** Counts a packet that did not fit in the buffer that it was given. */
    abstract void countOversized();

    /** Takes what the device has to the inboxes, or up to {@code limit} of it to {@code delivery}. It never blocks. */
    abstract void pump(Delivery delivery, int limit);

    /** Takes up the slots that a queue has just freed. */
    abstract void freed();

    /** Moves the device's queue to RESET, which flushes it. */
    abstract void resetSource();

    abstract void activateSource();

    abstract int sourceNumber();

    /** Makes an inbox take no more packets. */
    abstract void stop(Inbox inbox);

    /** Makes an inbox take packets again, after a stop or a failure. */
    abstract void reset(Inbox inbox);

    /** Nothing if the device does not tell. */
    abstract OptionalLong dropped(Inbox inbox);

    /** Under the lock: posts every slot that is free for the device. */
    void refill() {
        post(spare);
    }

    @Override
    public final void onCompletion(Completion completion) {
        long id = completion.id();
        if (completion.isSuccess()) {
            dispatch((int) id, completion);
        } else {
            fail(id, completion.status());
        }
    }

    private void fail(long id, CompletionStatus status) {
        boolean current = (int) (id >>> Integer.SIZE) == epoch;
        if (status == CompletionStatus.LOCAL_LENGTH_ERROR) {
            // The device fails the whole queue for it. A peer must not be able to do that for good.
            countOversized();
            if (current) {
                restartNeeded = true;
            }
        } else if (current && !restartNeeded && failure == null) {
            failure = status;
        }
        int slot = (int) id;
        spare.add(slot);
    }

    /** Posts what is free, restarts the queue if a packet has failed it, and wakes those that have a reason to. */
    final void settle() {
        lock.lock();
        try {
            if (restartNeeded && !halted) {
                restart();
            }
            refill();
            waiters.wakeThose(failure != null);
        } finally {
            lock.unlock();
        }
    }

    /** Under the lock. */
    final void post(Ring slots) {
        if (slots.size() == 0 || halted || failure != null || !resources.isOpen()) {
            return;
        }
        try {
            long upper = (long) epoch << Integer.SIZE;
            for (int count = Math.min(slots.size(), batchSize); count > 0; count = Math.min(slots.size(), batchSize)) {
                for (int i = 0; i < count; i++) {
                    buffers.addReceive(batch, upper | slots.peek(i));
                }
                batch.post();
                slots.skip(count);
            }
        } catch (ResourceClosedException closing) {
            // A handler or another thread has closed the group, which the next poll reports.
        } finally {
            batch.clear();
            batch.disown();
        }
    }

    /** Under the lock: stops receiving, and takes back every buffer that the device had. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    final void halt() {
        halted = true;
        epoch = epoch + 1;
        resetSource();
        drain();
        waiters.wakeThose(false);
    }

    /** Dispatches all that the device has. If another poll is in progress, that one gets the rest, and posts them. */
    final void drain() {
        int taken;
        do {
            taken = completions.poll(this, BURST);
        } while (taken > 0);
    }

    /** Under the lock. */
    final void restart() {
        halt();
        activateSource();
        restartNeeded = false;
        failure = null;
        halted = false;
        refill();
    }

    final boolean hasFailed() {
        return failure != null;
    }

    final void requireHealthy(Object queue) {
        CompletionStatus status = failure;
        if (!resources.isOpen()) {
            throw new ResourceClosedException(queue);
        }
        if (status != null) {
            throw new VerbsException(
                    "ibv_poll_cq",
                    EIO,
                    queue + " has failed: a receive on " + source + " ended with " + status
                            + ". Call reset() to restart it.");
        }
    }

    /** Waits until there is a reason to poll {@code inbox}. Returns false once woken or out of time. */
    final boolean await(Inbox inbox, long deadline) throws InterruptedException {
        return waiters.await(inbox, deadline, () -> failure != null || !resources.isOpen(), timeout -> {
            if (completions.await(this, BURST, timeout) > 0) {
                settle();
            }
        });
    }

    final void wake(Inbox inbox) {
        waiters.wake(inbox);
    }
}
