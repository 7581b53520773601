package io.github.verbs4j.blocks;

import io.github.verbs4j.error.ResourceClosedException;
import java.util.concurrent.CancellationException;

/**
 * Hears how a {@link PollingBlockClient}'s transfer to or from a region has ended. Exactly one of its methods is
 * called, once the device is done with the region.
 */
@FunctionalInterface
public interface TransferHandler {
    /** All the bytes are in the region, or for a put in the server's memory. */
    void onSuccess(long id);

    /**
     * The transfer has failed, and what is in its target must not be used. Unless this is overridden, the failure is
     * thrown from the call that polled.
     *
     * @param failure a {@link BlockException} for what lies with the server, a {@link ResourceClosedException} if the
     *     client or the region was closed, or a {@link CancellationException}
     */
    default void onFailure(long id, RuntimeException failure) {
        throw failure;
    }
}
