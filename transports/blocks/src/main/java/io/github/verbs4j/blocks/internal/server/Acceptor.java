package io.github.verbs4j.blocks.internal.server;

import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.blocks.internal.CallbackQueue;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Errno;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A server's thread. It has connection requests answered, drops the clients whose heartbeat has stopped, and notices
 * when the device has failed or the domain has been closed.
 */
public final class Acceptor {
    private static final Duration SWEEP_INTERVAL = Duration.ofMillis(250);

    private final Entrance entrance;
    private final Sessions sessions;
    private final ResourceGroup exports;
    private final Consumer<RuntimeException> onEnd;

    private Deadline sweep = Deadline.after(SWEEP_INTERVAL);
    private @Nullable RuntimeException ending;

    /** A request that has been taken from the entrance, and after an {@link Error} is still to be passed on. */
    private Optional<Entrance.Request> taken = Optional.empty();

    /** {@code onEnd} is told why no more clients can be served, and is told again if an {@link Error} cuts it short. */
    public Acceptor(Entrance entrance, ResourceGroup exports, Sessions sessions, Consumer<RuntimeException> onEnd) {
        this.entrance = entrance;
        this.sessions = sessions;
        this.onEnd = onEnd;
        this.exports = exports;
    }

    public void start() {
        Runnable run = this::run;
        Thread _ = Background.onOwnThread("verbs4j-block-server", () -> Background.persist(run));
    }

    private void run() {
        while (ending == null) {
            try {
                turn();
            } catch (RuntimeException failure) {
                Background.rethrowIfShortage(failure);
                ending = exports.context().hasFailed() ? deviceFailure() : failure;
            } catch (InterruptedException unasked) {
                // Only closing the server ends this thread.
            }
        }
        onEnd.accept(ending);
    }

    private VerbsException deviceFailure() {
        return new VerbsException(
                "ibv_get_async_event",
                Errno.EIO.value(),
                "The device " + exports.context() + " has failed or been removed.");
    }

    private void turn() throws InterruptedException {
        if (taken.isEmpty()) {
            taken = entrance.await(sweep.remaining());
        }
        if (taken.isPresent()) {
            Entrance.Request request = taken.get();
            Optional<Entrance.Request> none = Optional.empty();
            CallbackQueue.add(() -> sessions.answer(request));
            taken = none;
            CallbackQueue.dispatch();
        }
        if (sweep.remainingNanos() <= 0) {
            sweep = Deadline.after(SWEEP_INTERVAL);
            if (exports.context().hasFailed() || !exports.isOpen()) {
                throw new ResourceClosedException(exports);
            }
            dropSilentClients();
        }
    }

    private void dropSilentClients() {
        try {
            sessions.endWhere(Session::hasFallenSilent);
        } catch (RuntimeException failure) {
            Background.report("Dropping a client of a block server", failure);
        }
    }
}
