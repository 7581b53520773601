package io.github.verbs4j.blocks.internal.futures;

import io.github.verbs4j.blocks.internal.SharedOutcome;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What lies behind the API's {@code Transfer}: its progress, and when the caller's memory is released. */
public final class TransferState {
    final CompletableFuture<@Nullable Void> future;

    private final SharedOutcome released = new SharedOutcome();
    private volatile long transferred;

    public TransferState(CompletableFuture<@Nullable Void> future) {
        this.future = future;
    }

    public long transferredBytes() {
        return transferred;
    }

    public CompletableFuture<@Nullable Void> released() {
        return released.future();
    }

    void advanceTo(long bytes) {
        transferred = bytes;
    }

    /** Completes the futures of {@link #released}, and then the transfer's own. */
    void end(@Nullable Throwable failure) {
        released.settle(null);
        released.awaitFutures();
        if (failure == null) {
            future.complete(null);
        } else {
            future.completeExceptionally(failure);
        }
    }
}
