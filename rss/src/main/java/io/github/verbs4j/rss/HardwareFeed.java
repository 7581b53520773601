package io.github.verbs4j.rss;

import io.github.verbs4j.Completion;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.WorkQueue;
import java.util.OptionalLong;

/** A work queue, which the adapter has steered one queue's packets to already. */
final class HardwareFeed extends Feed {
    final WorkQueue queue;
    final Inbox inbox;

    HardwareFeed(Plan plan, ResourceGroup resources, WorkQueue queue, Inbox inbox) {
        super(
                plan,
                resources,
                queue,
                new Buffers(plan, resources, inbox.options.depth, inbox.options.pieces),
                inbox.options.depth);
        this.queue = queue;
        this.inbox = inbox;
    }

    @Override
    void dispatch(int slot, Completion received) {
        inbox.add(slot, buffers.record(slot, received));
    }

    @Override
    void countOversized() {
        inbox.oversized++;
    }

    @Override
    void pump(Delivery delivery, int limit) {
        int before = epoch;
        completions.poll(delivery, limit);
        if ((epoch != before || spare.size() > 0) && resources.isOpen()) {
            // A halt that met a poll could not take the buffers back, and a poll takes only up to its limit.
            drain();
        }
        if (spare.size() > 0) {
            settle();
        }
    }

    @Override
    void freed() {
        lock.lock();
        try {
            refill();
        } finally {
            lock.unlock();
        }
    }

    @Override
    void refill() {
        super.refill();
        post(inbox.finished);
        post(inbox.released);
    }

    @Override
    void resetSource() {
        queue.modify(WorkQueue.State.RESET);
    }

    @Override
    void activateSource() {
        queue.modify(WorkQueue.State.READY);
    }

    @Override
    int sourceNumber() {
        return queue.number();
    }

    @Override
    void stop(Inbox own) {
        halt();
    }

    @Override
    void reset(Inbox own) {
        restart();
    }

    @Override
    OptionalLong dropped(Inbox own) {
        return OptionalLong.empty();
    }
}
