package io.github.verbs4j;

import io.github.verbs4j.internal.path.Opcode;

/** Frames that are posted together. Get one from {@link RawPacketQueuePair#newBatch}. */
public final class RawPacketBatch extends SendBatch<RawPacketBatch> {
    private final RawPacketQueuePair pair;

    RawPacketBatch(RawPacketQueuePair pair, int capacity) {
        super(pair, capacity);
        this.pair = pair;
    }

    /** Adds a {@link RawPacketQueuePair#sendSegmented}. Further scatter entries add to its payload. */
    public RawPacketBatch sendSegmented(
            long id, MemoryRegion source, long offset, int length, int headerLength, int segmentSize, SendFlags flags) {
        long sizes = pair.checkSegments(length, headerLength, segmentSize);
        sends().addSegmented(
                        id,
                        SendBits.header(Opcode.SEND_SEGMENTED, flags, 0),
                        source.registration,
                        offset,
                        length,
                        sizes);
        return this;
    }

    /** Adds a signalled {@link RawPacketQueuePair#send}. */
    public RawPacketBatch send(long id, MemoryRegion source, long offset, int length) {
        return send(id, source, offset, length, SendFlags.NONE);
    }

    /** Adds a {@link RawPacketQueuePair#send}. Its first scatter entry holds the whole Ethernet header. */
    public RawPacketBatch send(long id, MemoryRegion source, long offset, int length, SendFlags flags) {
        sends().addSend(
                        id,
                        SendBits.header(Opcode.SEND, flags, 0),
                        source.registration,
                        offset,
                        RawPacketQueuePair.checkFrame(source, offset, length));
        return this;
    }
}
