package io.github.verbs4j;

import io.github.verbs4j.internal.path.Opcode;

/** Sends from one region. Get it from {@link ConnectedQueuePair#prepareSends}. */
public final class PreparedSends extends PreparedRequests {
    PreparedSends(QueuePair pair, MemoryRegion source, SendFlags flags) {
        super(pair, source, Opcode.SEND, flags);
    }

    /**
     * Adds a {@link ConnectedQueuePair#send}.
     *
     * @return false, with nothing added, if the send queue is full. Submit, and poll to make room.
     */
    public boolean add(long id, long offset, int length) {
        return queue.add(id, header, region, locate(offset, length), length, 0, 0);
    }

    /** As {@link #add}, for a {@link ConnectedQueuePair#sendWithImmediate}. */
    public boolean addWithImmediate(long id, long offset, int length, int immediate) {
        return queue.add(
                id, headerWith(Opcode.SEND_IMMEDIATE, immediate), region, locate(offset, length), length, 0, 0);
    }
}
