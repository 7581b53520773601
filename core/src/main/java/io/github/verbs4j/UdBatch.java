package io.github.verbs4j;

/** Datagrams that are posted together. Get one from {@link UdQueuePair#newBatch}. */
public final class UdBatch extends SendBatch<UdBatch> {
    UdBatch(UdQueuePair pair, int capacity) {
        super(pair, capacity);
    }

    /** Adds a signalled {@link UdQueuePair#send}. */
    public UdBatch send(long id, MemoryRegion source, long offset, int length, Destination to) {
        return send(id, source, offset, length, to, SendFlags.NONE);
    }

    /** Adds a {@link UdQueuePair#send}. */
    public UdBatch send(long id, MemoryRegion source, long offset, int length, Destination to, SendFlags flags) {
        sends().addDatagram(id, Opcode.SEND, source, offset, length, to, 0, flags);
        return this;
    }

    /** Adds a {@link UdQueuePair#sendWithImmediate}. */
    public UdBatch sendWithImmediate(
            long id, MemoryRegion source, long offset, int length, Destination to, int immediate, SendFlags flags) {
        sends().addDatagram(id, Opcode.SEND_IMMEDIATE, source, offset, length, to, Opcode.immediate(immediate), flags);
        return this;
    }
}
