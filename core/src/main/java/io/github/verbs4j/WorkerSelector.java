package io.github.verbs4j;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.path.CompletionSource;
import io.github.verbs4j.internal.queue.Poller;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Undo;
import io.github.verbs4j.internal.waiting.Rotation;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import java.util.function.Supplier;

/**
 * Lets one thread serve many {@link Worker}s, of any devices. A worker can be in several selectors, and can move
 * between them.
 *
 * <p>A worker with recent traffic is polled, which takes no system call and no interrupt. One that stays quiet is armed
 * and left alone until its event comes, so idle workers cost nothing. It sleeps as {@link Worker#awaitUntil} does.
 *
 * <p>Any thread may call it, but only one polls at a time. It holds descriptors only while it has an open worker.
 */
public final class WorkerSelector implements AutoCloseable {
    /** A worker's place in a selector. */
    public static final class Key {
        private final Rotation.Member member;

        private Key(Rotation.Member member) {
            this.member = member;
        }

        /**
         * Gives the worker a turn in the next poll, and keeps polling it for a while, as after posting a request. This
         * is for the selector's own thread. Others have {@link Worker#signal}.
         */
        public void expectWork() {
            member.expectWork();
        }

        /** Takes the worker out of the selector. On another thread than the selector's, one more turn may follow. */
        public void cancel() {
            member.cancel();
        }
    }

    /** The turn of a worker that was added with none. */
    private final class DefaultTurn implements IntSupplier {
        private final Worker worker;
        private boolean ended;

        DefaultTurn(Worker worker) {
            this.worker = worker;
        }

        @Override
        public int getAsInt() {
            int result = ended ? 0 : wakeForRoom(worker.tryPoll(CompletionSource.MAX_POLL));
            if (result == Poller.ENDED) {
                ended = true;
                if (worker.completionQueue().isOpen()) {
                    throw worker.completionQueue().ending();
                }
            }
            return Math.max(0, result);
        }

        Rotation.Readiness arm() {
            return readiness(wakeForRoom(worker.armAndPeek()));
        }

        /** No handler hears of room in a send queue, and the caller may be waiting for it. */
        private int wakeForRoom(int found) {
            if (found == Poller.ONLY_ROOM) {
                wake();
            }
            return found;
        }
    }

    private final Rotation rotation = new Rotation(toString());

    /** A selector with no workers. It needs no device. */
    public WorkerSelector() {}

    /**
     * Adds a worker, which is polled in each of its turns. It leaves once it is closed. If it fails, one poll of the
     * selector throws its {@link VerbsException}.
     */
    public Key add(Worker worker) {
        DefaultTurn turn = new DefaultTurn(worker);
        return join(worker, turn::arm, turn);
    }

    /**
     * Adds a worker whose turns are yours to run. {@code turn} must {@linkplain Worker#poll poll} it, under any lock of
     * yours that the handlers need, and returns how much work it did. It is called again for as long as that is above
     * 0, and after that at least for each event, signal, failure and close of the worker. It may add and cancel keys.
     *
     * @throws ResourceClosedException if the worker or the selector is closed
     */
    public Key add(Worker worker, IntSupplier turn) {
        return join(worker, () -> readiness(worker.armAndPeek()), requireNonNull(turn, "turn"));
    }

    private Key join(Worker worker, Supplier<Rotation.Readiness> arm, IntSupplier turn) {
        Rotation.Member member = rotation.new Member(worker.events, arm, turn);
        try (Undo undo = new Undo()) {
            Key key = new Key(member);
            undo.add(member::cancel);
            worker.lifetime.run(member::join);
            return undo.keep(key);
        }
    }

    private static Rotation.Readiness readiness(int found) {
        return switch (found) {
            case Poller.EMPTY, Poller.ENDED -> Rotation.Readiness.QUIET;
            case Poller.BUSY -> Rotation.Readiness.IN_OTHER_HANDS;
            default -> Rotation.Readiness.HAS_WORK;
        };
    }

    /**
     * Gives a turn to each worker that may have work, and never sleeps. If a turn throws, the next poll goes on with
     * the others.
     *
     * @return the sum of what the turns returned; 0 also if another poll is in progress
     */
    public int poll() {
        return rotation.poll();
    }

    /**
     * As {@link #poll}, but waits until a turn has done some work.
     *
     * @return the sum of what the turns returned; 0 after the timeout, after a {@link #wake}, or when unsignalled
     *     requests have made room on a worker that was added with no turn
     * @throws ResourceClosedException if the selector is or becomes closed
     */
    public int await(Duration timeout) throws InterruptedException {
        return rotation.await(Deadline.ofWait(timeout));
    }

    /** As {@link #await(Duration)}, for a timeout that differs each time and must make no garbage. */
    public int await(long timeout, TimeUnit unit) throws InterruptedException {
        return rotation.await(Deadline.ofWait(unit.toNanos(timeout)));
    }

    /**
     * From now on an {@link #await} that sleeps also returns while {@code descriptor} is readable. With that of an
     * epoll instance, one thread serves workers and sockets. Keep it open until the selector is closed.
     *
     * @throws IllegalStateException if it has been given one before
     */
    public void wakeOn(int descriptor) {
        rotation.wakeOn(Ranges.check("A descriptor", descriptor, 0, Integer.MAX_VALUE));
    }

    /**
     * For a thread that must sleep elsewhere, such as in a {@link java.nio.channels.Selector}: gives the workers a last
     * turn, and arms them. Until the next poll, any event then runs {@code wakeUp}, which must not block.
     *
     * <p>From the first call on, the library's watcher thread reads these workers' events, which costs each wake-up a
     * switch of threads. {@link #wakeOn} has no such cost.
     *
     * @return whether the thread may sleep; if not, it should poll
     */
    public boolean arm(Runnable wakeUp) {
        return rotation.arm(requireNonNull(wakeUp, "wakeUp"));
    }

    /** Makes one {@link #await} return: one that is waiting, or else the next that would. */
    public void wake() {
        rotation.wake();
    }

    /** Cancels every key, and leaves the workers open. */
    @Override
    public void close() {
        rotation.close();
    }

    @Override
    public String toString() {
        return "a selector of workers";
    }
}
