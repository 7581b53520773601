package io.github.verbs4j;

import io.github.verbs4j.internal.path.Opcode;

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
        sends().addDatagram(
                        id, SendBits.header(Opcode.SEND, flags, 0), source.registration, offset, length, to.recipient);
        return this;
    }

    /** Adds a {@link UdQueuePair#sendWithImmediate}. */
    public UdBatch sendWithImmediate(
            long id, MemoryRegion source, long offset, int length, Destination to, int immediate, SendFlags flags) {
        sends().addDatagram(
                        id,
                        SendBits.header(Opcode.SEND_IMMEDIATE, flags, Opcode.immediate(immediate)),
                        source.registration,
                        offset,
                        length,
                        to.recipient);
        return this;
    }
}
