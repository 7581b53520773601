package io.github.verbs4j.cm;

import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.CallerFutures;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs the steps of an {@link Attempt} on the library's command threads, each when its event has come. Thousands can
 * wait for their peers at once, and a program whose virtual threads are all busy holds none of them up.
 */
final class AsyncAttempt<E extends Endpoint> {
    private final ConnectionManager manager;
    private final InetSocketAddress peer;
    private final Executor executor;
    private final Attempt<E> attempt;
    private final Consumer<Attempt<E>> first;
    private final CompletableFuture<E> outcome = new CompletableFuture<>();

    // These are allocated in advance, so that a thread that is out of memory can still run them.
    private final Runnable advance = this::advance;
    private final Runnable wake = this::advanceInBackground;

    // The attempt's progress, so that it can go on after an Error. This object's lock guards these fields.
    private boolean started;
    private @Nullable Future<?> timer;
    private @Nullable Identifier watched;
    private @Nullable Throwable failure;
    private @Nullable ConnectionEvent announcement;
    private boolean finished;

    AsyncAttempt(
            ConnectionManager manager,
            Attempt<E> attempt,
            Consumer<Attempt<E>> first,
            InetSocketAddress peer,
            Executor executor) {
        this.manager = manager;
        this.peer = peer;
        this.first = first;
        this.executor = executor;
        this.attempt = attempt;
    }

    /** Cancelling the future gives the attempt up, and closes whatever it has made. */
    CompletableFuture<E> start() {
        CompletableFuture<E> _ = outcome.whenComplete((_, thrown) -> {
            if (thrown != null) {
                wake.run();
            }
        });
        wake.run();
        return outcome;
    }

    private void advanceInBackground() {
        Background.commands().execute(() -> Background.persist(advance));
    }

    /** It may be called when there is nothing to do. */
    private synchronized void advance() {
        if (failure == null && attempt.result() == null) {
            try {
                runSteps();
            } catch (RuntimeException | Error thrown) {
                failure = thrown;
            }
        }
        if (!finished && (failure != null || attempt.result() != null)) {
            finish();
            finished = true;
        }
    }

    private void runSteps() {
        if (!started) {
            started = true;
            timer = Background.after(attempt.deadline.remaining(), advance);
            first.accept(attempt);
        }
        while (attempt.result() == null) {
            if (outcome.isDone()) {
                throw new CancellationException("Connecting to " + peer + " was given up");
            }
            watched = attempt.source();
            watched.onEvent(wake);
            Optional<CmEvent> event = watched.events.poll();
            if (event.isEmpty() && attempt.deadline.remainingNanos() > 0) {
                return;
            }
            attempt.take(event);
        }
    }

    /** Reports the outcome. It is safe to run again after an {@link Error}. */
    private void finish() {
        if (timer != null) {
            timer.cancel(false);
        }
        if (watched != null) {
            watched.onEvent(null);
        }
        E endpoint = attempt.result();
        if (failure != null) {
            fail(failure);
        } else if (endpoint != null) {
            succeed(endpoint);
        }
    }

    private void fail(Throwable cause) {
        attempt.endSpan(cause);
        try {
            attempt.undo.close();
        } catch (RuntimeException second) {
            cause.addSuppressed(second);
        }
        announce(ConnectionEvent.Kind.FAILED, null);
        Background.submit(executor, () -> outcome.completeExceptionally(cause));
    }

    private void succeed(E endpoint) {
        if (endpoint instanceof Connection connection) {
            announce(ConnectionEvent.Kind.ESTABLISHED, endpoint);
            connection.watched();
        } else {
            announce(ConnectionEvent.Kind.RESOLVED, endpoint);
        }
        Background.submit(executor, () -> CallerFutures.completeOrClose(outcome, endpoint, Endpoint::close));
    }

    /** A retry publishes the same event object, which a subscription that has it already ignores. */
    private void announce(ConnectionEvent.Kind kind, @Nullable Endpoint endpoint) {
        if (announcement == null) {
            announcement = new ConnectionEvent(kind, peer, endpoint, failure);
        }
        manager.announce(announcement);
    }
}
