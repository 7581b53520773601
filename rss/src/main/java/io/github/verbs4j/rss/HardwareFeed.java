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
        buffers.record(slot, received);
        inbox.ready.add(slot);
    }

    @Override
    void countOversized() {
        inbox.oversized++;
    }

    @Override
    void freed(Inbox own) {
        post(own.free);
    }

    @Override
    void refill() {
        super.refill();
        post(inbox.free);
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
