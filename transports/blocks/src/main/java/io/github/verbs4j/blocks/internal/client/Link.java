package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.address.RemoteBuffer;

/**
 * Carries a {@link RequestWindow}'s requests to the server, in batches. Each request has its batch's id, and the ids
 * grow. Batches are done in order, and the first that fails ends the link's use.
 */
interface Link extends AutoCloseable {
    /** The most requests in a batch. A put's check takes two: the write of its entry, and the read of its stamp. */
    int MOST_REQUESTS = 2 * RequestWindow.BATCH + 1;

    boolean isConnected();

    boolean hasRoomForBatch();

    void write(long id, MemoryRegion source, long offset, int length, RemoteBuffer target, long targetOffset);

    /** The batch's last request must be a read with no {@link SendFlags#UNSIGNALLED}, or a {@link #confirm}. */
    void read(
            long id,
            MemoryRegion target,
            long offset,
            int length,
            RemoteBuffer source,
            long sourceOffset,
            SendFlags flags);

    /** A {@link #read} of a word, which starts when the writes of its batch have landed. Only those may follow it. */
    void readStamp(long id, MemoryRegion target, long offset, RemoteBuffer stamp, SendFlags flags);

    /**
     * Ends a batch that has no read, so that it is done only when the server has answered, and its writes have landed.
     * On RC that takes the read of a word.
     */
    default void confirm(long id, MemoryRegion target, long offset, RemoteBuffer source, long sourceOffset) {
        read(id, target, offset, Long.BYTES, source, sourceOffset, SendFlags.NONE);
    }

    /** Shows the server that this client lives. The word at {@code offset} has changed since the last time. */
    void writeHeartbeat(long id, MemoryRegion source, long offset, RemoteBuffer page);

    /** The next batch may be built by another thread. */
    void post();

    void onCompletion(CompletionHandler handler);

    /** Takes a completion, and returns the id of the last batch that is done. */
    long complete(Completion completion);

    /** Throws the failure of the batch after that one, if it has failed and {@link #complete} has not thrown. */
    void throwIfFailed();

    /** When it returns, the device is done with the memory of every request. */
    @Override
    void close();
}
