package io.github.verbs4j.stream.internal;

import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Undo;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * The end of a stream: waiting for its last bytes to leave, and then freeing it. Its methods are called under the
 * stream's lock.
 */
final class Closing {
    /** How long the peer may go without taking a byte. */
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    /**
     * On iWARP a request is complete once TCP has it, and disconnecting may drop what TCP has yet to deliver. So the
     * peer is given this long to disconnect first.
     */
    private static final Duration IWARP_GRACE = Duration.ofSeconds(2);

    private final CompletableFuture<Boolean> outcome = new CompletableFuture<>();
    private final Protocol protocol;
    private final Wire wire;
    private final Runnable afterwards;
    private @Nullable Future<?> timer;
    private int lastRoom = -1;
    private boolean inGrace;
    private boolean released;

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

    void begin() {
        if (!protocol.closing) {
            ExitHook.await(outcome);
            protocol.discardsInput = true;
            protocol.outputShut = true;
            protocol.closing = true;
        }
    }

    /** After anything has changed: frees the stream if it is time, or else makes sure that the time will come. */
    void check() {
        if (released) {
            return;
        }
        if (protocol.isOver() || (protocol.saidGoodbye && !wire.isIwarp)) {
            release();
        } else if (protocol.saidGoodbye && !inGrace) {
            inGrace = true;
            releaseAfter(IWARP_GRACE);
        } else if (!inGrace && protocol.out.room() != lastRoom) {
            lastRoom = protocol.out.room();
            releaseAfter(PATIENCE);
        }
    }

    private void releaseAfter(Duration delay) {
        cancelTimer();
        timer = Background.after(delay, () -> {
            synchronized (protocol) {
                release();
            }
        });
    }

    private void cancelTimer() {
        if (timer != null) {
            timer.cancel(false);
        }
    }

    void release() {
        if (!released) {
            boolean delivered = protocol.hasDelivered();
            cancelTimer();
            Background.commands().execute(() -> Background.persist(() -> free(delivered)));
            released = true;
        }
    }

    private void free(boolean delivered) {
        synchronized (protocol) {
            released = true;
        }
        try (Undo last = new Undo()) {
            last.add(afterwards);
            wire.close();
        } catch (RuntimeException failure) {
            Background.report("Closing a stream", failure);
        }
        outcome.complete(delivered);
    }
}
