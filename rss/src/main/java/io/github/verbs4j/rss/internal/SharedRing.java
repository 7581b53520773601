package io.github.verbs4j.rss;

import io.github.verbs4j.Completion;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.QueuePairState;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.rss.frame.FrameView;
import java.util.List;

/**
 * One queue pair for all queues. Each queue owns as many buffers as its depth, and gets a packet only in exchange for a
 * free one. So the queue pair never runs short while any queue is polled, and a stalled queue drops only its own
 * packets.
 *
 * <p>An adapter decides a packet's fate as it arrives. To decide alike, whatever gives a queue room or changes its
 * state first dispatches the packets that came before.
 */
final class SharedRing extends ReceiveRing {
    private final QueuePair pair;
    private final Inbox[] byIndex;
    private final FrameView frame = new FrameView();

    /** Set under the guard. */
    Steering steering;

    SharedRing(
            ResourceGroup resources, QueuePair pair, int depth, Buffers buffers, List<Inbox> inboxes, Steering first) {
        super(resources, pair, depth, buffers, inboxes);
        this.pair = pair;
        steering = first;
        byIndex = inboxes.toArray(Inbox[]::new);
        int slot = depth;
        for (Inbox inbox : inboxes) {
            for (int i = 0; i < inbox.options.depth; i++) {
                inbox.released.add(slot++);
            }
        }
    }

    @Override
    public void onCompletion(Completion completion) {
        if (completion.isSuccess()) {
            if (waiters.closed) {
                return;
            }
            long entry = buffers.record(completion);
            int queue = buffers.header == 0
                    ? steerFrame(entry)
                    : steering.queueForDatagram(buffers.memory, buffers.start(Slots.slot(entry)), completion);
            spare.add(admit(byIndex[queue], entry));
        } else if (noteFailure(completion)) {
            // The device kept none of the frame, so its queue is not known.
            Inbox first = byIndex[steering.table.queueFor(0)];
            first.dropped++;
            first.oversized++;
        }
    }

    private int steerFrame(long entry) {
        int slot = Slots.slot(entry);
        int length = Slots.length(entry);
        frame.wrap(buffers.memory, buffers.start(slot), Math.min(length, buffers.firstSize));
        int queue = steering.queueFor(frame, buffers, slot);
        if ((frame.isMalformed() || frame.isTruncated()) && length <= buffers.firstSize) {
            byIndex[queue].malformed++;
        }
        return queue;
    }

    /** Returns the buffer that the device gets in this one's place. */
    private long admit(Inbox inbox, long entry) {
        boolean fits = Slots.length(entry) <= inbox.bufferSize;
        long free = fits && !inbox.stopped ? inbox.exchange(entry) : Slots.NONE;
        if (free != Slots.NONE) {
            inbox.publish();
            return free;
        }
        // An adapter finds a packet too long only if it has a buffer to try.
        inbox.oversized += !fits && !inbox.stopped && inbox.hasRoom() ? 1 : 0;
        inbox.dropped++;
        return entry;
    }

    /** If another thread is dispatching, this one need not. */
    @Override
    void receive(Inbox inbox, int limit) {
        if (!tryEnter()) {
            return;
        }
        try {
            int taken = take(BURST, false);
            if (taken > 0) {
                refill();
                collect();
            }
            if (taken > 0 || restartNeeded || hasFailed()) {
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
    void publish() {}

    @Override
    void afterFreeing() {}

    @Override
    void release(Inbox inbox, long ticket) {
        receive(inbox, BURST);
        inbox.retentions.remove(ticket);
    }

    @Override
    void refill() {
        post(spare);
    }

    @Override
    void setStopped(Inbox inbox, boolean stopped) {
        // A failed send can end a UD queue pair. A raw one sends nothing, and ConnectX refuses to query it once failed.
        if (!stopped && (hasFailed() || (pair instanceof UdQueuePair && pair.state() == QueuePairState.ERROR))) {
            restart();
        }
        inbox.stopped = stopped;
    }

    @Override
    boolean isStopped() {
        return false;
    }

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
}
