package io.github.verbs4j.blocks;

import io.github.verbs4j.blocks.internal.futures.TransferState;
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
    final TransferState state = new TransferState(this);

    Transfer() {}

    /** How many bytes have arrived so far. */
    public long transferredBytes() {
        return state.transferredBytes();
    }

    /**
     * Completes, always normally, once neither the device nor the library will touch the caller's memory or file again.
     * Unless the caller ended the transfer, that is before the transfer completes.
     */
    public CompletableFuture<@Nullable Void> released() {
        return state.released();
    }
}
