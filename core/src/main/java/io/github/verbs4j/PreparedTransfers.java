package io.github.verbs4j;

import io.github.verbs4j.address.RemoteBuffer;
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

    PreparedTransfers(QueuePair pair, MemoryRegion local, RemoteBuffer remote, int opcode, SendFlags flags) {
        super(pair, local, opcode, flags, remote.key());
        this.remote = remote;
        remoteAddress = remote.address();
        remoteSize = remote.size();
    }

    /**
     * Adds a request for {@code length} bytes, at {@code offset} of the region and {@code remoteOffset} of the peer's
     * buffer.
     *
     * @return false, with nothing added, if the send queue is full. Submit, and poll to make room.
     */
    public boolean add(long id, long offset, long remoteOffset, int length) {
        return queue.add(stencil, id, region, locate(offset, length), length, locateRemote(remoteOffset, length), 0);
    }

    /**
     * Adds {@code count} requests of {@code length} bytes whose ranges follow one another at both ends, with ids that
     * count up. That costs less than adding each.
     *
     * @return how many of the first of them the send queue had room for
     */
    public int addConsecutive(long firstId, long offset, long remoteOffset, int length, int count) {
        long address = locate(offset, length, count);
        long target = SendList.locate(remote, remoteOffset, (long) length * count);
        return queue.addConsecutive(stencil, firstId, region, address, length, target, 0, count);
    }

    /**
     * As {@link #add}, for a {@link ConnectedQueuePair#writeWithImmediate}.
     *
     * @throws IllegalStateException if these are reads
     */
    public boolean addWithImmediate(long id, long offset, long remoteOffset, int length, int immediate) {
        return addImmediate(id, locate(offset, length), length, locateRemote(remoteOffset, length), immediate);
    }

    /** {@code length} is not negative. */
    private long locateRemote(long offset, int length) {
        long rest = remoteSize - offset;
        return (offset | rest | (rest - length)) >= 0
                ? remoteAddress + offset
                : SendList.locate(remote, offset, length);
    }
}
