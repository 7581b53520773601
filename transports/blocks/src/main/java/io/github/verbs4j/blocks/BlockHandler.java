package io.github.verbs4j.blocks;

/** Takes the {@link Block} that a {@link PollingBlockClient} has fetched. Exactly one of its methods is called. */
@FunctionalInterface
public interface BlockHandler {
    /** The block is the handler's to close, now or later. If this method throws, the client closes it. */
    void onBlock(long id, Block block);

    /**
     * As {@link TransferHandler#onFailure}. A block that is larger than the whole budget fails with an
     * {@link IllegalArgumentException}.
     */
    default void onFailure(long id, RuntimeException failure) {
        throw failure;
    }
}
