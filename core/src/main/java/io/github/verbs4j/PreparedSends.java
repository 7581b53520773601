package io.github.verbs4j;

import io.github.verbs4j.internal.path.Opcode;

/** Sends from one region. Get it from {@link ConnectedQueuePair#prepareSends}. */
public final class PreparedSends extends PreparedRequests {
    PreparedSends(QueuePair pair, MemoryRegion source, SendFlags flags) {
        super(pair, source, Opcode.SEND, flags, 0);
    }

    /**
     * Adds a {@link ConnectedQueuePair#send}.
     *
     * @return false, with nothing added, if the send queue is full. Submit, and poll to make room.
     */
    public boolean add(long id, long offset, int length) {
        return queue.add(stencil, id, region, locate(offset, length), length, 0, 0);
    }

    /**
     * Adds {@code count} messages of {@code length} bytes that lie one after another from {@code offset} on, with ids
     * that count up. That costs less than adding each.
     *
     * @return how many of the first of them the send queue had room for
     */
    public int addConsecutive(long firstId, long offset, int length, int count) {
        return queue.addConsecutive(stencil, firstId, region, locate(offset, length, count), length, 0, 0, count);
    }

    /** As {@link #add}, for a {@link ConnectedQueuePair#sendWithImmediate}. */
    public boolean addWithImmediate(long id, long offset, int length, int immediate) {
        return addImmediate(id, locate(offset, length), length, 0, immediate);
    }
}
