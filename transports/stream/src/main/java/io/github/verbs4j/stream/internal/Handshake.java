package io.github.verbs4j.stream.internal;

import io.github.verbs4j.address.Transport;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.Endpoint;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Undo;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A stream in the making, at either end. Its steps follow one another on the library's command threads, as the
 * connection manager's futures complete, and it gives back all that they acquired unless a stream comes of them.
 */
final class Handshake {
    interface Step<T> {
        void take(T result) throws IOException;
    }

    final Undo undo = new Undo();

    private final Settings settings;
    private final Consumer<Stream> onSuccess;
    private final Consumer<Throwable> onFailure;
    private final Runnable giveUp = this::giveUp;
    private final Runnable cleanUp = this::cleanUp;

    // This object's lock guards the rest.
    private @Nullable Future<?> awaited;
    private @Nullable Stream stream;
    private @Nullable Throwable failure;
    private boolean cancelled;
    private boolean onIwarp;

    /** One of the two callbacks is run, on any thread. {@code onFailure} must bear being repeated. */
    Handshake(Settings settings, Consumer<Stream> onSuccess, Consumer<Throwable> onFailure) {
        this.settings = settings;
        this.onSuccess = onSuccess;
        this.onFailure = onFailure;
    }

    /** The options for a stage of the connection manager. */
    CmOptions options() {
        return settings.connection().withExecutor(Background.commands());
    }

    /** The same, with the greeting that tells the peer of {@code wire}. */
    CmOptions options(Wire wire, long password) {
        return options().withPrivateData(wire.greeting(password).toBytes());
    }

    /** Makes the queues and buffers, on the device that {@code endpoint} has. */
    Wire newWire(Endpoint endpoint) {
        Wire wire = undo.acquire(() -> new Wire(endpoint, settings), Wire::close);
        onIwarp = wire.pair.transport() == Transport.IWARP;
        return wire;
    }

    /** Runs a step here and now. If it throws, the handshake fails. */
    synchronized <T> void run(Step<T> step, T argument) {
        try {
            step.take(argument);
        } catch (IOException | RuntimeException | Error thrown) {
            fail(thrown);
        }
    }

    /** Within a step: starts a stage of the connection manager, whose result {@code next} takes. */
    <E extends Endpoint> void then(Supplier<CompletableFuture<E>> stage, Step<E> next) {
        CompletableFuture<E> future = undo.acquire(stage, Handshake::abandon);
        awaited = future;
        CompletableFuture<E> _ = future.whenComplete((endpoint, thrown) -> {
            if (thrown == null) {
                run(next, endpoint);
            } else {
                fail(thrown);
            }
        });
        if (cancelled) {
            future.cancel(true);
        }
    }

    private static void abandon(CompletableFuture<? extends Endpoint> stage) {
        if (!stage.cancel(true) && !stage.isCompletedExceptionally()) {
            stage.resultNow().close();
        }
    }

    /** The last step. {@code lease} is in the undo, and passes to the stream with all else that is. */
    void finish(
            Wire wire, Lease lease, Connection connection, InetSocketAddress remote, Greeting peer, boolean accepted) {
        Protocol protocol = new Protocol(wire, settings, peer, accepted);
        Stream made = new Stream(wire, protocol, connection, remote, settings, lease::close);
        stream = made;
        undo.keep(made).start();
        onSuccess.accept(made);
    }

    /** Gives the attempt up, unless it has ended. */
    synchronized void cancel() {
        cancelled = true;
        if (awaited != null) {
            awaited.cancel(true);
        }
    }

    private synchronized void fail(Throwable cause) {
        if (failure == null) {
            failure = cause;
            Background.persist(giveUp);
        }
    }

    private void giveUp() {
        if (stream != null) {
            stream.discard();
        }
        if (onIwarp) {
            // Closing the queue pair waits until the kernel too has given the attempt up, which can take many seconds.
            Background.onOwnThread("verbs4j-abandon", () -> Background.persist(cleanUp));
        } else {
            Background.submit(Background.commands(), cleanUp);
        }
        if (failure != null) {
            onFailure.accept(failure);
        }
    }

    /** No step adds to the undo after a failure. It has a lock of its own here, since closing may take long. */
    private void cleanUp() {
        synchronized (undo) {
            undo.close();
        }
    }
}
