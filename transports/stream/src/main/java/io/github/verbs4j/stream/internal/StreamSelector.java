package io.github.verbs4j.stream.internal;

import io.github.verbs4j.WorkerSelector;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Undo;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Lets an event loop serve many streams: a {@link WorkerSelector} whose turns report readiness. Only {@link #wakeUp}
 * and cancelling are for other threads.
 *
 * <p>If the loop is held up in a handler or a task, the {@link BackgroundPoller} takes its streams over. Each comes
 * back with its next turn.
 */
public final class StreamSelector {
    /** Handing over takes a system call for each stream, so a loop that has only lost its CPU is given some rounds. */
    private static final int PATIENCE_ROUNDS = 3;

    /** A stream's place in the selector. Readiness is level-triggered. */
    public final class Key {
        private final Stream stream;
        private final IntConsumer handler;
        private WorkerSelector.@Nullable Key workersKey;
        private int interest;

        private Key(Stream stream, IntConsumer handler) {
            this.stream = stream;
            this.handler = handler;
        }

        /** Sets the bits of {@link Stream}'s readiness for which the handler is called. */
        public void interest(int bits) {
            if (bits != interest) {
                expectTraffic();
                interest = bits;
            }
        }

        /** Has the stream polled for a while, which is cheaper than an event if an answer comes soon. */
        public void expectTraffic() {
            if (workersKey != null) {
                workersKey.expectWork();
            }
        }

        /** It bears being repeated. */
        public void cancel() {
            interest = 0;
            if (workersKey != null) {
                workersKey.cancel();
            }
            if (keys.remove(this)) {
                stream.leaveEventLoop();
            }
        }

        private int turn() {
            loop.note();
            int readiness = stream.pollInEventLoop();
            if ((readiness & interest) == 0) {
                return 0;
            }
            stopWaiting();
            handler.accept(readiness);
            return 1;
        }
    }

    private final WorkerSelector workers = new WorkerSelector();
    private final Presence loop = new Presence(PATIENCE_ROUNDS, this::handOver);
    private final Set<Key> keys = ConcurrentHashMap.newKeySet();

    /** {@code handler} is given the stream's readiness. */
    public Key register(Stream stream, IntConsumer handler) {
        try (Undo undo = new Undo()) {
            Key key = new Key(stream, handler);
            undo.add(key::cancel);
            loop.note();
            stream.joinEventLoop();
            keys.add(key);
            key.workersKey = workers.add(stream.worker, key::turn);
            return undo.keep(key);
        }
    }

    /** Makes the {@link #run} that is waiting, or else the next that would, return. */
    public void wakeUp() {
        workers.wake();
    }

    /**
     * Calls the handlers of the streams that are ready, and returns how many. It waits up to {@code nanos} for one. An
     * interrupt ends that wait, and is cleared.
     *
     * @param waitsAgain asked after a wait that has found nothing. A loop that returns may get stuck, so each return
     *     costs the background thread some rounds.
     */
    public int run(long nanos, BooleanSupplier waitsAgain) {
        try {
            if (nanos <= 0) {
                return workers.poll();
            }
            int handled;
            loop.waiters = 1;
            do {
                handled = workers.await(nanos, TimeUnit.NANOSECONDS);
            } while (handled == 0 && waitsAgain.getAsBoolean());
            return handled;
        } catch (InterruptedException | VerbsException cutShort) {
            // A device that refuses to arm a queue has failed, and the turns of its streams will report that.
            return 0;
        } finally {
            stopWaiting();
        }
    }

    /** As {@link #run}, without waiting. */
    public void poll() {
        int _ = run(0, () -> false);
    }

    /** As {@link #run} with one wait, which an interrupt ends by throwing. */
    public void await(long nanos) throws InterruptedException {
        try {
            loop.waiters = 1;
            int _ = workers.await(nanos, TimeUnit.NANOSECONDS);
        } catch (VerbsException cutShort) {
            // As in run.
        } finally {
            stopWaiting();
        }
    }

    /** From now on a {@link #run} that sleeps also returns while this descriptor is readable. */
    public void wakeOn(int descriptor) {
        workers.wakeOn(descriptor);
    }

    /**
     * For a loop that is about to sleep on something else: calls the handlers of the streams that are ready, and
     * returns whether it may sleep. An event then runs {@code wakeUp}. {@link #stopWaiting} must follow the sleep.
     */
    public boolean arm(Runnable wakeUp) {
        try {
            boolean maySleep = workers.arm(wakeUp);
            loop.waiters = maySleep ? 1 : 0;
            return maySleep;
        } catch (VerbsException cutShort) {
            return false;
        }
    }

    public boolean isEmpty() {
        return keys.isEmpty();
    }

    public void close() {
        keys.forEach(Key::cancel);
        workers.close();
    }

    /** The loop's thread is awake, and may be held up from now on. */
    public void stopWaiting() {
        if (loop.waiters != 0) {
            loop.waiters = 0;
        }
        if (!keys.isEmpty()) {
            loop.note();
        }
    }

    private void handOver() {
        for (Key key : keys) {
            if (loop.hasReturned()) {
                return;
            }
            key.stream.polling.moveToBackground();
        }
    }
}
