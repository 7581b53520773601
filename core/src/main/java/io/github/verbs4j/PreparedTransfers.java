package io.github.verbs4j;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.queue.SendList;

/**
 * Writes, or reads, between one region and one buffer of the peer's. Get it from
 * {@link ConnectedQueuePair#prepareWrites} or {@link RcQueuePair#prepareReads}.
 */
public final class PreparedTransfers extends PreparedRequests {
    private final RemoteBuffer remote;

    // Copies, which spare a request the fetch of another object.
    private final long remoteAddress;
    private final long remoteSize;
    private final long remoteKey;

    PreparedTransfers(QueuePair pair, MemoryRegion local, RemoteBuffer remote, int opcode, SendFlags flags) {
        super(pair, local, opcode, flags);
        this.remote = remote;
        remoteAddress = remote.address();
        remoteSize = remote.size();
        remoteKey = Integer.toUnsignedLong(remote.key());
    }

    /**
     * Adds a request for {@code length} bytes, at {@code offset} of the region and {@code remoteOffset} of the peer's
     * buffer.
     *
     * @return false, with nothing added, if the send queue is full. Submit, and poll to make room.
     */
    public boolean add(long id, long offset, long remoteOffset, int length) {
        return queue.add(
                id, header, region, locate(offset, length), length, locateRemote(remoteOffset, length), remoteKey);
    }

    /**
     * As {@link #add}, for a {@link ConnectedQueuePair#writeWithImmediate}.
     *
     * @throws IllegalStateException if these are reads
     */
    public boolean addWithImmediate(long id, long offset, long remoteOffset, int length, int immediate) {
        if (opcode() != Opcode.WRITE) {
            throw new IllegalStateException("A read carries no immediate data");
        }
        return queue.add(
                id,
                headerWith(Opcode.WRITE_IMMEDIATE, immediate),
                region,
                locate(offset, length),
                length,
                locateRemote(remoteOffset, length),
                remoteKey);
    }

    /** {@code length} is not negative. */
    private long locateRemote(long offset, int length) {
        long rest = remoteSize - offset;
        return (offset | rest | (rest - length)) >= 0
                ? remoteAddress + offset
                : SendList.locate(remote, offset, length);
    }
}
