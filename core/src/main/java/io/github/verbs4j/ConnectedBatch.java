package io.github.verbs4j;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.internal.path.Opcode;

/**
 * Sends and writes that are posted together.
 *
 * @param <B> the kind of batch, for chaining
 */
public abstract class ConnectedBatch<B extends ConnectedBatch<B>> extends SendBatch<B> {
    ConnectedBatch(QueuePair pair, int capacity, int sharedQueue) {
        super(pair, capacity, sharedQueue);
    }

    /** Adds a signalled {@link ConnectedQueuePair#send}. */
    public final B send(long id, MemoryRegion source, long offset, int length) {
        return send(id, source, offset, length, SendFlags.NONE);
    }

    /** Adds a {@link ConnectedQueuePair#send}. */
    public final B send(long id, MemoryRegion source, long offset, int length, SendFlags flags) {
        sends().addSend(id, SendBits.header(Opcode.SEND, flags, 0), source.registration, offset, length);
        return self();
    }

    /** Adds a {@link ConnectedQueuePair#sendWithImmediate}. */
    public final B sendWithImmediate(
            long id, MemoryRegion source, long offset, int length, int immediate, SendFlags flags) {
        sends().addSend(
                        id,
                        SendBits.header(Opcode.SEND_IMMEDIATE, flags, Opcode.immediate(immediate)),
                        source.registration,
                        offset,
                        length);
        return self();
    }

    /** Adds a signalled {@link ConnectedQueuePair#write}. */
    public final B write(
            long id, MemoryRegion source, long offset, int length, RemoteBuffer target, long targetOffset) {
        return write(id, source, offset, length, target, targetOffset, SendFlags.NONE);
    }

    /** Adds a {@link ConnectedQueuePair#write}. */
    public final B write(
            long id,
            MemoryRegion source,
            long offset,
            int length,
            RemoteBuffer target,
            long targetOffset,
            SendFlags flags) {
        sends().addRdma(
                        id,
                        SendBits.header(Opcode.WRITE, flags, 0),
                        source.registration,
                        offset,
                        length,
                        target,
                        targetOffset);
        return self();
    }

    /** Adds a {@link ConnectedQueuePair#writeWithImmediate}. */
    public final B writeWithImmediate(
            long id,
            MemoryRegion source,
            long offset,
            int length,
            RemoteBuffer target,
            long targetOffset,
            int immediate,
            SendFlags flags) {
        sends().addRdma(
                        id,
                        SendBits.header(Opcode.WRITE_IMMEDIATE, flags, Opcode.immediate(immediate)),
                        source.registration,
                        offset,
                        length,
                        target,
                        targetOffset);
        return self();
    }
}
