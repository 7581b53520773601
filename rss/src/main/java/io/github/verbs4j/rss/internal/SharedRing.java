package io.github.verbs4j.rss.internal;

import io.github.verbs4j.Completion;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.QueuePairState;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.Worker;
import io.github.verbs4j.rss.frame.FrameView;
import java.util.List;

/**
 * One queue pair for all RSS queues, whose packets it steers to their inboxes. A queue keeps at most its depth of
 * buffers, and the pool has that many spares for each. So the queue pair never runs short while any queue is polled,
 * and a stalled queue drops only its own packets.
 *
 * <p>An adapter decides a packet's fate as it arrives. To decide alike, whatever gives a queue room or changes its
 * state first steers the packets that came before.
 */
final class SharedRing extends ReceiveRing {
    private final QueuePair pair;
    private final Inbox[] byIndex;
    private final FrameView frame = new FrameView();

    /** Set under the guard. */
    Steering steering;

    private long completed;

    SharedRing(
            ResourceGroup resources,
            Worker worker,
            QueuePair pair,
            Buffers buffers,
            List<Inbox> inboxes,
            Steering first) {
        super(resources, worker, pair, pair.receiveCounters().depth(), buffers, inboxes);
        this.pair = pair;
        steering = first;
        byIndex = inboxes.toArray(Inbox[]::new);
    }

    @Override
    public void onCompletion(Completion completion) {
        if (!completion.isSuccess()) {
            // The device kept none of the frame, so its queue is not known.
            noteFailure(completion, byIndex[steering.table.queueFor(0)]);
            return;
        }
        completed++;
        int buffer = buffers.record(completion);
        int length = completion.byteCount() - buffers.header;
        Inbox inbox;
        try {
            inbox = buffers.header == 0
                    ? steerFrame(buffer, length)
                    : byIndex[steering.queueForDatagram(buffers.memory, buffers.start(buffer), completion)];
        } catch (IllegalStateException revoked) {
            if (isOpen()) {
                throw revoked;
            }
            // The group has closed, and taken the buffer's memory with it.
            return;
        }
        boolean hasRoom = !inbox.stopped && inbox.hasRoom();
        if (hasRoom && length <= inbox.bufferSize) {
            inbox.add(receives, completion, length);
            inbox.publish();
        } else {
            inbox.dropped++;
            // An adapter finds a packet too long only if it has a buffer to try.
            inbox.oversized += hasRoom ? 1 : 0;
        }
    }

    private Inbox steerFrame(int buffer, int length) {
        frame.wrap(buffers.memory, buffers.start(buffer), Math.min(length, buffers.firstSize));
        Inbox inbox = byIndex[steering.queueFor(frame, buffers, buffer)];
        if ((frame.isMalformed() || frame.isTruncated()) && length <= buffers.firstSize) {
            inbox.malformed++;
        }
        return inbox;
    }

    @Override
    <H> int poll(QueuePoller<H> queue, H handler, int limit) {
        beforeMakingRoom();
        return queue.pollInbox(handler, limit);
    }

    /** If another thread is steering, this one need not. */
    @Override
    void beforeMakingRoom() {
        tryCollectThen(null);
    }

    @Override
    public void setStopped(Inbox inbox, boolean stopped) {
        collectThen(() -> {
            // A failed send can end a UD queue pair. A raw one sends nothing, and ConnectX refuses to query it once
            // failed.
            if (!stopped && (hasFailed() || (pair instanceof UdQueuePair && pair.state() == QueuePairState.ERROR))) {
                restart();
            }
            inbox.stopped = stopped;
        });
    }

    @Override
    long completed() {
        return completed;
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
        Engine.activate(pair);
    }

    @Override
    public int sourceNumber() {
        return pair.number();
    }
}
