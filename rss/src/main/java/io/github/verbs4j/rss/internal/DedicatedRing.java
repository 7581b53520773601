package io.github.verbs4j.rss.internal;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.Completion;
import io.github.verbs4j.QueueCounters;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.WorkQueue;
import io.github.verbs4j.Worker;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A work queue, which the adapter has steered one RSS queue's packets to already. A poll calls the user's handler from
 * the worker's. The inbox is only for packets that are found with no handler at hand, as by a wait or a reset.
 *
 * <p>So the user's handler runs under the guard, and no other thread waits for the guard while it does.
 */
final class DedicatedRing extends ReceiveRing {
    final WorkQueue queue;

    private final Inbox inbox;
    private volatile int leftWithWorker;

    // These belong to the holder of the guard.
    /** Whether completions go to the user's handler, and not to the inbox. */
    private boolean direct;

    /** The longest packet that can go to the handler with no further check or record; 0 while none can. */
    private int longestPlain;

    private @Nullable HandlerCall<?> call;

    /** The object in which the worker hands out each completion. */
    private @Nullable Completion current;

    DedicatedRing(ResourceGroup resources, Worker worker, WorkQueue queue, Buffers buffers, Inbox inbox) {
        super(resources, worker, queue, buffers.count, buffers, List.of(inbox));
        this.queue = queue;
        this.inbox = inbox;
    }

    @Override
    public void onCompletion(Completion completion) {
        // A receive that has failed has a length of 0.
        int length = completion.byteCount();
        if (length > 0 && length <= longestPlain) {
            give((int) completion.id(), length);
        } else {
            onOtherCompletion(completion, length);
        }
    }

    private void onOtherCompletion(Completion completion, int length) {
        if (!completion.isSuccess()) {
            noteFailure(completion, inbox);
            return;
        }
        int buffer = buffers.record(completion);
        if (length > inbox.bufferSize) {
            inbox.dropped++;
            inbox.oversized++;
        } else if (direct && !closed) {
            if (current == null) {
                current = completion;
            }
            give(buffer, length);
        } else {
            inbox.add(receives, completion, length);
            inbox.publish();
        }
    }

    private void give(int buffer, int length) {
        try {
            requireNonNull(call).give(buffer, length);
        } catch (Throwable thrown) {
            handlerThrew = true;
            if (thrown instanceof Error) {
                // It may have come on the way to the handler, and cost this packet.
                mayHaveLost = true;
            }
            throw thrown;
        }
    }

    @Override
    <H> int poll(QueuePoller<H> own, H handler, int limit) {
        int count = own.isInboxFinished() ? 0 : own.pollInbox(handler, limit);
        if (count < limit && enterUnlessInHandler()) {
            try {
                if (own.isInboxFinished() && isOpen()) {
                    count += pollDirectly(own.call, handler, limit - count);
                }
                if (restartDue || hasFailed()) {
                    settle();
                }
                exit();
            } catch (Throwable thrown) {
                if (!handlerThrew) {
                    restartDue = true;
                }
                handlerThrew = false;
                held = FREE;
                throw thrown;
            }
        }
        // A restart, or another thread, may have moved packets to the inbox meanwhile.
        return count > 0 || own.isInboxFinished() ? count : own.pollInbox(handler, limit);
    }

    private boolean enterUnlessInHandler() {
        while (awaitGuard()) {
            if (tryEnter()) {
                return true;
            }
        }
        return false;
    }

    private <H> int pollDirectly(HandlerCall<H> own, H handler, int limit) {
        if (call == null) {
            call = own;
        }
        own.setHandler(handler);
        long first = own.packets;
        long bypassedBefore = inbox.bypassed;
        int count = 0;
        direct = true;
        longestPlain = current == null || buffers.detailed ? 0 : inbox.bufferSize;
        try {
            // Frames that are too long do not count towards the limit. A flood of them must not hold the caller.
            for (int total = 0, taken = 1; count < limit && taken > 0 && total <= depth; total += taken) {
                taken = take(limit - count);
                count = (int) (own.packets - first);
                inbox.bypassed = bypassedBefore + count;
            }
        } finally {
            inbox.bypassed = bypassedBefore + own.packets - first;
            direct = false;
            longestPlain = 0;
            own.buffer = PacketRef.NONE;
        }
        return count;
    }

    @Override
    void beforeClosing() {
        longestPlain = 0;
        super.beforeClosing();
    }

    @Override
    long completed() {
        return inbox.arrivals();
    }

    /** Keeps the buffer of the packet that the handler has been given directly. */
    void keepCurrent() {
        int _ = receives.keep(requireNonNull(current));
    }

    @Override
    boolean isInHandler() {
        HandlerCall<?> own = call;
        return direct && own != null && own.buffer != PacketRef.NONE;
    }

    @Override
    public void setStopped(Inbox own, boolean stopped) {
        Runnable restart = () -> {
            restartDue = true;
            inbox.stopped = stopped;
            restart();
        };
        if (!collectThen(restart)) {
            setStoppedBesideHandler(stopped);
            waiters.wakeThoseWithWork();
        }
    }

    /** Flushed buffers come back only through a poll, so any restart is left to the poll that is in progress. */
    private synchronized void setStoppedBesideHandler(boolean stopped) {
        inbox.stopped = stopped;
        if (stopped || halted) {
            restartDue = true;
        }
        if (stopped) {
            halted = true;
            mayHaveLost = true;
            try {
                resetSource();
            } catch (VerbsException | ResourceClosedException refused) {
                fail(refused);
            }
        }
    }

    @Override
    long received() {
        long counted = super.received();
        if (counted >= 0) {
            leftWithWorker = 0;
            return counted;
        }
        worker.collect();
        // In this order a race makes the result too high, which never counts a drop that did not happen.
        long failed = queue.receiveCounters().failed();
        QueueCounters counters = queue.receiveCounters();
        long received = counters.posted() - counters.outstanding() - failed;
        long seen = requireNonNull(call).packets + inbox.dropped - lengthErrors;
        leftWithWorker = Math.clamp(received - seen, 0, depth);
        if (received >= postedWhenEmpty) {
            mayHaveLost = true;
        }
        return received;
    }

    @Override
    public int leftWithWorker() {
        return leftWithWorker;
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
    public int sourceNumber() {
        return queue.number();
    }
}
