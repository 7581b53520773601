package io.github.verbs4j;

import io.github.verbs4j.address.RemoteBuffer;

/** Sends, writes, reads and atomics that are posted together. Get one from {@link RcQueuePair#newBatch}. */
public final class RcBatch extends ConnectedBatch<RcBatch> {
    RcBatch(RcQueuePair pair, int capacity) {
        super(pair, capacity);
    }

    /** Adds a signalled {@link RcQueuePair#read}. */
    public RcBatch read(long id, MemoryRegion target, long offset, int length, RemoteBuffer source, long sourceOffset) {
        return read(id, target, offset, length, source, sourceOffset, SendFlags.NONE);
    }

    /** Adds a {@link RcQueuePair#read}. */
    public RcBatch read(
            long id,
            MemoryRegion target,
            long offset,
            int length,
            RemoteBuffer source,
            long sourceOffset,
            SendFlags flags) {
        sends().addRdma(id, Opcode.READ, target, offset, length, source, sourceOffset, 0, flags);
        return this;
    }

    /** Adds a {@link RcQueuePair#fetchAndAdd}. */
    public RcBatch fetchAndAdd(
            long id,
            MemoryRegion result,
            long offset,
            RemoteBuffer target,
            long targetOffset,
            long addend,
            SendFlags flags) {
        sends().addAtomic(id, Opcode.FETCH_AND_ADD, result, offset, target, targetOffset, addend, 0, flags);
        return this;
    }

    /** Adds a {@link RcQueuePair#compareAndSwap}. */
    public RcBatch compareAndSwap(
            long id,
            MemoryRegion result,
            long offset,
            RemoteBuffer target,
            long targetOffset,
            long expected,
            long replacement,
            SendFlags flags) {
        sends().addAtomic(
                        id,
                        Opcode.COMPARE_AND_SWAP,
                        result,
                        offset,
                        target,
                        targetOffset,
                        expected,
                        replacement,
                        flags);
        return this;
    }

    /** Adds a {@link RcQueuePair#sendWithInvalidate}. */
    public RcBatch sendWithInvalidate(
            long id, MemoryRegion source, long offset, int length, RemoteBuffer window, SendFlags flags) {
        sends().addSend(id, Opcode.SEND_INVALIDATE, source, offset, length, window.key(), flags);
        return this;
    }
}
