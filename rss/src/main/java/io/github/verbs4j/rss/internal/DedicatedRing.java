package io.github.verbs4j.rss;

import io.github.verbs4j.Completion;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.WorkQueue;
import java.util.List;

/** A work queue, which the adapter has steered one queue's packets to already. */
final class DedicatedRing extends ReceiveRing {
    final WorkQueue queue;

    private final Inbox inbox;

    DedicatedRing(ResourceGroup resources, WorkQueue queue, Buffers buffers, Inbox inbox) {
        super(resources, queue, inbox.options.depth, buffers, List.of(inbox));
        this.queue = queue;
        this.inbox = inbox;
    }

    @Override
    public void onCompletion(Completion completion) {
        if (completion.isSuccess()) {
            long entry = buffers.record(completion);
            if (Slots.length(entry) <= inbox.bufferSize) {
                inbox.add(entry);
            } else {
                spare.add(entry);
                inbox.dropped++;
                inbox.oversized++;
            }
        } else if (noteFailure(completion)) {
            inbox.dropped++;
            inbox.oversized++;
        }
    }

    @Override
    void receive(Inbox own, int limit) {
        enter();
        try {
            if (take(limit, false) > 0 && spare.size() > 0) {
                // Some were too long, and the frames behind them take their place in this poll.
                refill();
                collect();
            }
            if (restartNeeded || waiters.any) {
                settle();
            }
            exit();
        } catch (Throwable thrown) {
            restartNeeded = true;
            held = FREE;
            throw thrown;
        }
    }

    @Override
    void publish() {
        inbox.publish();
    }

    @Override
    void afterFreeing() {
        enter();
        try {
            post(inbox.finished);
            if (inbox.released.size() > 0) {
                refill();
            }
            exit();
        } catch (Throwable thrown) {
            restartNeeded = true;
            held = FREE;
            throw thrown;
        }
    }

    @Override
    void release(Inbox own, long ticket) {
        inbox.retentions.remove(ticket);
        afterFreeing();
    }

    @Override
    void refill() {
        // Finished entries go first, which is what keeps them from being overwritten.
        post(inbox.finished);
        post(inbox.released);
        post(spare);
    }

    @Override
    void setStopped(Inbox own, boolean stopped) {
        restartNeeded = true;
        inbox.stopped = stopped;
        restart();
    }

    @Override
    boolean isStopped() {
        return inbox.stopped;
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
}
