package io.github.verbs4j.blocks;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The future of a fetch into the caller's memory or file, or of a put. If it fails, any part of the target may have
 * been changed, and what is there must not be used.
 *
 * <p>{@link #cancel} and {@link #orTimeout} end it at once, but cannot call back requests that the device has. After
 * those, leave the memory or file alone until {@link #released}.
 */
public final class Transfer extends CompletableFuture<@Nullable Void> {
    private final Outcome released = new Outcome();
    private volatile long transferred;

    Transfer() {}

    /** How many bytes have arrived so far. */
    public long transferredBytes() {
        return transferred;
    }

    /**
     * Completes, always normally, once neither the device nor the library will touch the caller's memory or file again.
     * Unless the caller ended the transfer, that is before the transfer completes.
     */
    public CompletableFuture<@Nullable Void> released() {
        return released.future();
    }

    void advanceTo(long bytes) {
        transferred = bytes;
    }

    /** Whether {@link #end} would run a stage or wake a thread. */
    boolean mayBlock() {
        return getNumberOfDependents() > 0;
    }

    void end(@Nullable Throwable failure) {
        released.settle(null);
        released.awaitFutures();
        if (failure == null) {
            complete(null);
        } else {
            completeExceptionally(failure);
        }
    }
}
