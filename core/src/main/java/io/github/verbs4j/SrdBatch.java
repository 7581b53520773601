package io.github.verbs4j;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.queue.SrdList;
import io.github.verbs4j.internal.queue.SrdSendQueue;

/**
 * Requests on SRD that are posted together, and may be carried out in any order. Get one from
 * {@link SrdQueuePair#newBatch}.
 */
public final class SrdBatch extends Batch<SrdBatch> {
    private final SrdList list;

    SrdBatch(SrdSendQueue queue, SrdList list) {
        super(queue, list);
        this.list = list;
    }

    private SrdList list() {
        requireOwner();
        return list;
    }

    /** Adds a {@link SrdQueuePair#send}. */
    public SrdBatch send(long id, MemoryRegion source, long offset, int length, Destination to) {
        return send(id, source, offset, length, to, SendFlags.NONE);
    }

    /** The same, with the one flag that SRD has: {@link SendFlags#INLINE}. */
    public SrdBatch send(long id, MemoryRegion source, long offset, int length, Destination to, SendFlags flags) {
        long header = SendBits.header(Opcode.SEND, flags, 0);
        list().add(id, header, source.registration, offset, length, to.recipient, null, 0);
        return this;
    }

    /** Adds a {@link SrdQueuePair#sendWithImmediate}. */
    public SrdBatch sendWithImmediate(
            long id, MemoryRegion source, long offset, int length, Destination to, int immediate, SendFlags flags) {
        long header = SendBits.header(Opcode.SEND_IMMEDIATE, flags, Opcode.immediate(immediate));
        list().add(id, header, source.registration, offset, length, to.recipient, null, 0);
        return this;
    }

    /** Adds a {@link SrdQueuePair#read}. */
    public SrdBatch read(
            long id,
            MemoryRegion target,
            long offset,
            int length,
            Destination from,
            RemoteBuffer source,
            long sourceOffset) {
        long header = SendBits.header(Opcode.READ, SendFlags.NONE, 0);
        list().add(
                        id,
                        header,
                        target.registration,
                        offset,
                        length,
                        from.recipient,
                        requireNonNull(source),
                        sourceOffset);
        return this;
    }

    /** Adds a {@link SrdQueuePair#write}. */
    public SrdBatch write(
            long id,
            MemoryRegion source,
            long offset,
            int length,
            Destination to,
            RemoteBuffer target,
            long targetOffset) {
        long header = SendBits.header(Opcode.WRITE, SendFlags.NONE, 0);
        list().add(id, header, source.registration, offset, length, to.recipient, requireNonNull(target), targetOffset);
        return this;
    }

    /** Adds a {@link SrdQueuePair#writeWithImmediate}. */
    public SrdBatch writeWithImmediate(
            long id,
            MemoryRegion source,
            long offset,
            int length,
            Destination to,
            RemoteBuffer target,
            long targetOffset,
            int immediate) {
        long header = SendBits.header(Opcode.WRITE_IMMEDIATE, SendFlags.NONE, Opcode.immediate(immediate));
        list().add(id, header, source.registration, offset, length, to.recipient, requireNonNull(target), targetOffset);
        return this;
    }
}
