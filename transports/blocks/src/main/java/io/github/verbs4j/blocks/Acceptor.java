package io.github.verbs4j.blocks;

import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.cm.ConnectionRequest;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Deadline;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A server's thread. It passes on requests, drops the clients that have fallen silent, and notices when it must end.
 */
final class Acceptor {
    private static final Duration SWEEP_INTERVAL = Duration.ofMillis(250);

    private final Listener listener;
    private final Sessions sessions;
    private final DeviceWatch device;
    private final Consumer<RuntimeException> onEnd;

    private Deadline sweep = Deadline.after(SWEEP_INTERVAL);
    private @Nullable RuntimeException ending;

    /** A request that has been taken from the listener, and after an {@link Error} is still to be passed on. */
    private Optional<ConnectionRequest> taken = Optional.empty();

    /** {@code onEnd} is told why no more clients can be served, and must bear being repeated. */
    Acceptor(Listener listener, ResourceGroup exports, Sessions sessions, Consumer<RuntimeException> onEnd) {
        this.listener = listener;
        this.sessions = sessions;
        this.onEnd = onEnd;
        device = new DeviceWatch(exports);
    }

    void start() {
        Runnable run = this::run;
        Thread _ = Background.onOwnThread("verbs4j-block-server", () -> Background.persist(run));
    }

    private void run() {
        while (ending == null) {
            try {
                turn();
            } catch (RuntimeException failure) {
                Background.rethrowIfShortage(failure);
                ending = hasDeviceFailed() ? device.failure() : failure;
            } catch (InterruptedException unasked) {
                // Only closing the server ends this thread.
            }
        }
        onEnd.accept(ending);
    }

    private boolean hasDeviceFailed() {
        try {
            return device.hasFailed();
        } catch (ResourceClosedException closed) {
            return false;
        }
    }

    private void turn() throws InterruptedException {
        if (taken.isEmpty()) {
            taken = listener.requests().await(sweep.remaining());
        }
        if (taken.isPresent()) {
            ConnectionRequest request = taken.get();
            Optional<ConnectionRequest> none = Optional.empty();
            Callbacks.add(() -> sessions.answer(request));
            taken = none;
            Callbacks.dispatch();
        }
        if (sweep.remainingNanos() <= 0) {
            sweep = Deadline.after(SWEEP_INTERVAL);
            if (device.hasFailed()) {
                throw device.failure();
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
