package io.github.verbs4j.rss;

import io.github.verbs4j.Completion;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.QueuePairState;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.UdQueuePair;
import java.util.List;
import java.util.OptionalLong;

/**
 * One queue pair for all queues. Each queue owns as many buffers as its depth, and gets a packet only in exchange for a
 * free one. So the queue pair never runs short, a stalled queue drops only its own packets, and no step looks at more
 * than one queue.
 */
final class SoftwareFeed extends Feed {
    private final QueuePair pair;
    private final Steering steering;
    private final Inbox[] inboxes;

    SoftwareFeed(
            Plan plan,
            ResourceGroup resources,
            QueuePair pair,
            Buffers buffers,
            Steering steering,
            List<Inbox> inboxes) {
        super(plan, resources, pair, buffers, plan.parentDepth());
        this.pair = pair;
        this.steering = steering;
        this.inboxes = inboxes.toArray(Inbox[]::new);
        int slot = plan.parentDepth();
        for (Inbox inbox : inboxes) {
            for (int i = 0; i < inbox.options.depth; i++) {
                inbox.finished.add(slot++);
            }
        }
    }

    @Override
    void dispatch(int slot, Completion received) {
        int length = buffers.record(slot, received);
        int verdict = buffers.header == 0
                ? steering.queueForFrame(buffers.memory, buffers.start(slot), length)
                : steering.queueForDatagram(buffers.memory, buffers.start(slot), received);
        Inbox inbox = inboxes[verdict & ~Steering.MALFORMED];
        if (verdict >= Steering.MALFORMED) {
            inbox.malformed++;
        }
        long exchange = length > inbox.bufferSize || inbox.stopped ? Ring.NONE : inbox.takeFree();
        if (exchange == Ring.NONE) {
            inbox.dropped++;
            inbox.oversized += length > inbox.bufferSize ? 1 : 0;
            spare.add(slot);
        } else {
            inbox.add(slot, length);
            spare.add(exchange);
        }
    }

    /** The device kept none of the frame, so its queue is not known. */
    @Override
    void countOversized() {
        Inbox first = inboxes[plan.table().queueFor(0)];
        first.dropped++;
        first.oversized++;
    }

    @Override
    void pump(Delivery delivery, int limit) {
        if (completions.poll(this, BURST) > 0) {
            settle();
        }
    }

    @Override
    void freed() {}

    @Override
    void resetSource() {
        pair.reset();
    }

    @Override
    void activateSource() {
        activate(pair);
    }

    static void activate(QueuePair pair) {
        if (pair instanceof UdQueuePair datagrams) {
            datagrams.activate();
        } else {
            ((RawPacketQueuePair) pair).activate();
        }
    }

    @Override
    int sourceNumber() {
        return pair.number();
    }

    @Override
    void stop(Inbox inbox) {}

    @Override
    void reset(Inbox inbox) {
        if (hasFailed() || pair.state() == QueuePairState.ERROR) {
            restart();
        }
    }

    @Override
    OptionalLong dropped(Inbox inbox) {
        return OptionalLong.of(inbox.dropped);
    }
}
