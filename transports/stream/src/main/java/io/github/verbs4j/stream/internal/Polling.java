package io.github.verbs4j.stream.internal;

import io.github.verbs4j.Worker;
import io.github.verbs4j.WorkerSelector;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Sees to it that somebody polls a stream: its user's threads or its event loop while they are present, and otherwise
 * the {@link BackgroundPoller}. The peer's writes depend on that, since it is polling that returns credits and room.
 *
 * <p>An event wakes every selector that has the worker, so the background thread's has it only while the user is away.
 * Methods that do not take the stream's lock are called under it.
 */
final class Polling {
    private final Worker worker;
    private final Protocol protocol;
    private final Closing closing;
    private final Runnable react;
    private final Presence user = new Presence(1, this::userHasLeft);
    private final BackgroundPoller.Task handOver = BackgroundPoller.atOnce(this::moveToBackground);
    private final BackgroundPoller.Task roomCheck = BackgroundPoller.inNextRound(this::checkRoom);

    /** How many {@link StreamSelector}s it is in. Each notices for all its streams when its thread is away. */
    private int eventLoops;

    private boolean inBackground;

    /** In the background thread's selector. It outlasts {@link #inBackground} if an Error cuts its cancelling short. */
    private WorkerSelector.@Nullable Key key;

    private long offersAtLastCheck;

    /** {@code react} is run under the lock when polling may have found a failure or finished a close. */
    Polling(Worker worker, Protocol protocol, Closing closing, Runnable react) {
        this.worker = worker;
        this.protocol = protocol;
        this.closing = closing;
        this.react = react;
    }

    /** The background thread takes the stream unless a user soon polls it. */
    void leaveEventLoop() {
        user.note();
        eventLoops--;
    }

    void joinEventLoop() {
        eventLoops++;
    }

    /** For any call of the user's. */
    void poll() {
        noteUser();
        advance();
    }

    /** For the event loop's turn. */
    void pollInEventLoop() {
        takeFromBackground();
        if (closing.hasReleased()) {
            protocol.discardCompletions();
        }
        advance();
    }

    /** Polls, whoever the caller is. */
    void advance() {
        if (!closing.hasReleased() && (protocol.advance() || protocol.failure() != null)) {
            scheduleRoomCheck();
            react.run();
            protocol.hasProgressed = false;
        }
    }

    /** The user has changed how much the stream holds, or may hold. */
    void afterRead() {
        noteUser();
        scheduleRoomCheck();
    }

    private void noteUser() {
        if (eventLoops == 0) {
            user.note();
            takeFromBackground();
        }
    }

    private void takeFromBackground() {
        if (inBackground && !protocol.end.closing) {
            inBackground = false;
            cancelKey();
        }
    }

    private void cancelKey() {
        if (key != null) {
            key.cancel();
            key = null;
        }
    }

    /** Waits, without the lock, for a condition that polls the stream and that holds once it has failed. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    boolean await(BooleanSupplier condition, long deadline) throws InterruptedException {
        synchronized (protocol) {
            user.waiters++;
        }
        try {
            return worker.awaitUntil(condition, deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
        } catch (VerbsException | ResourceClosedException deviceGone) {
            fail(deviceGone);
            return true;
        } finally {
            synchronized (protocol) {
                user.waiters--;
            }
            user.note();
        }
    }

    /** The worker cannot be waited for. */
    private void fail(RuntimeException cause) {
        synchronized (protocol) {
            protocol.fail(cause);
            react.run();
        }
    }

    /** No user will poll it again. */
    void afterClose() {
        if (!inBackground && !closing.hasReleased()) {
            handOver.schedule();
        }
    }

    private void userHasLeft() {
        synchronized (protocol) {
            if (eventLoops == 0) {
                moveToBackground();
            }
        }
    }

    /** For the library's own threads, which have the stack for it. */
    void moveToBackground() {
        synchronized (protocol) {
            if (inBackground || closing.hasReleased()) {
                return;
            }
            try {
                cancelKey();
                key = BackgroundPoller.SELECTOR.add(worker, this::pollInBackground);
                inBackground = true;
            } catch (VerbsException | ResourceClosedException refused) {
                fail(refused);
            }
        }
    }

    /** It reports no work, since the selector would then spin for more. */
    private int pollInBackground() {
        synchronized (protocol) {
            if (inBackground && !closing.hasReleased()) {
                advance();
                makeRoom();
            } else {
                // A selector does not sleep while a worker has completions, and closing the queue pair leaves some.
                cancelKey();
            }
            return 0;
        }
    }

    private void scheduleRoomCheck() {
        if (protocol.in.holdsPeerUp() && !protocol.isOver()) {
            roomCheck.schedule();
        }
    }

    /** A reader that gets through half of the ring in each round is left to itself, which spares it a copy. */
    private void checkRoom() {
        synchronized (protocol) {
            if (protocol.in.offers() == offersAtLastCheck) {
                makeRoom();
            }
            offersAtLastCheck = protocol.in.offers();
            scheduleRoomCheck();
        }
    }

    private void makeRoom() {
        if (protocol.in.holdsPeerUp() && !closing.hasReleased() && !protocol.isOver()) {
            protocol.moveToHeap();
            react.run();
        }
    }
}
