package io.github.verbs4j;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.internal.path.Opcode;

/**
 * Sends, writes, reads and atomics that are posted together. Get one from {@link RcQueuePair#newBatch} or
 * {@link XrcSendQueuePair#newBatch}.
 */
public final class RcBatch extends ConnectedBatch<RcBatch> {
    RcBatch(RcQueuePair pair, int capacity) {
        super(pair, capacity, 0);
    }

    RcBatch(XrcSendQueuePair pair, int capacity, int sharedQueue) {
        super(pair, capacity, sharedQueue);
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
        sends().addRdma(
                        id,
                        SendBits.header(Opcode.READ, flags, 0),
                        target.registration,
                        offset,
                        length,
                        source,
                        sourceOffset);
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
        sends().addAtomic(
                        id,
                        SendBits.header(Opcode.FETCH_AND_ADD, flags, 0),
                        result.registration,
                        offset,
                        target,
                        targetOffset,
                        addend,
                        0);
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
                        SendBits.header(Opcode.COMPARE_AND_SWAP, flags, 0),
                        result.registration,
                        offset,
                        target,
                        targetOffset,
                        expected,
                        replacement);
        return this;
    }

    /** Adds a {@link RcQueuePair#sendWithInvalidate}. */
    public RcBatch sendWithInvalidate(
            long id, MemoryRegion source, long offset, int length, RemoteBuffer window, SendFlags flags) {
        sends().addSend(
                        id,
                        SendBits.header(Opcode.SEND_INVALIDATE, flags, window.key()),
                        source.registration,
                        offset,
                        length);
        return this;
    }
}
