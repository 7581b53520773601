package io.github.verbs4j.stream.internal;

import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Undo;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Frees a closed stream once the peer's device has confirmed its last message. Its methods are called under the
 * stream's lock.
 */
final class Closing {
    /**
     * A device answers within microseconds, and its retries give up on a dead one well within this time. It bounds only
     * a peer that never posts a receive, and a connection that was told to retry for ever.
     */
    private static final Duration SILENT_DEVICE = Duration.ofSeconds(60);

    /**
     * A C peer on iWARP confirms nothing, and disconnecting may drop what TCP has yet to deliver. So it is given this
     * long to disconnect first.
     */
    private static final Duration IWARP_GRACE = Duration.ofSeconds(2);

    private final CompletableFuture<Boolean> outcome = new CompletableFuture<>();
    private final Protocol protocol;
    private final Wire wire;
    private final Runnable afterwards;
    private @Nullable Future<?> timer;
    private boolean inGrace;
    private boolean released;

    /** {@code afterwards} runs once the wire is closed, and must bear being repeated. */
    Closing(Protocol protocol, Wire wire, Runnable afterwards) {
        this.protocol = protocol;
        this.wire = wire;
        this.afterwards = afterwards;
    }

    /** Whether the wire must no longer be touched. */
    boolean hasReleased() {
        return released;
    }

    CompletableFuture<Boolean> outcome() {
        return outcome.copy();
    }

    /** After anything has changed: frees the stream if it is time, or else makes sure that the time will come. */
    void check() {
        if (released) {
            return;
        }
        boolean done = protocol.end.isDone();
        if (protocol.failure() != null
                || protocol.isMute()
                || (protocol.peerClosed && !protocol.unsent.isEmpty())
                || (done && (wire.confirmsArrival() || protocol.peerClosed))) {
            release();
        } else if (done && !inGrace) {
            releaseAfter(IWARP_GRACE);
            inGrace = true;
        } else if (timer == null) {
            releaseAfter(SILENT_DEVICE);
        }
    }

    private void releaseAfter(Duration delay) {
        cancelTimer();
        timer = Background.after(delay, () -> {
            synchronized (protocol) {
                timeIsUp();
            }
        });
    }

    /** Bytes that a write has taken wait for a peer that lives, however long it takes. A probe finds a dead one. */
    private void timeIsUp() {
        if (released || protocol.unsent.isEmpty() || protocol.isOver()) {
            release();
        } else {
            protocol.probe();
            releaseAfter(SILENT_DEVICE);
        }
    }

    private void cancelTimer() {
        if (timer != null) {
            timer.cancel(false);
        }
    }

    void release() {
        if (!released) {
            boolean delivered = protocol.hasDelivered();
            Background.submit(Background.commands(), () -> free(delivered));
            released = true;
        }
    }

    private void free(boolean delivered) {
        synchronized (protocol) {
            released = true;
            cancelTimer();
            protocol.unsent.discard();
        }
        try (Undo last = new Undo()) {
            last.add(afterwards);
            wire.close();
        } catch (RuntimeException failure) {
            Background.rethrowIfShortage(failure);
            Background.report("Closing a stream", failure);
        }
        outcome.complete(delivered);
    }
}
