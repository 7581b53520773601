package io.github.verbs4j;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.internal.memory.BoundWindows;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.Opcode;

/** A reliable connection: every request is carried out once and in order, or the queue pair fails. */
public final class RcQueuePair extends ConnectedQueuePair {
    // enum ibv_placement_type, which came after the headers that the bindings are generated from.
    private static final int FLUSH_GLOBAL = 1;
    private static final int FLUSH_PERSISTENT = 2;

    final BoundWindows windows = new BoundWindows(this);

    /** Polls look for the peer's invalidations only from the first binding on. */
    private volatile boolean hasBoundWindows;

    RcQueuePair(Lifetime lifetime, QueuePairBuilder.Setup setup) {
        super(lifetime, setup);
    }

    /** How many reads and atomics it has in flight each way, at most. */
    public int readDepth() {
        return settings.readDepth();
    }

    /** Makes a reusable batch of up to {@code capacity} requests, which is at most the send depth. */
    public RcBatch newBatch(int capacity) {
        return new RcBatch(this, capacity);
    }

    /** {@linkplain #prepareReads(MemoryRegion, RemoteBuffer, SendFlags) Prepares reads} that have no flags. */
    public PreparedTransfers prepareReads(MemoryRegion target, RemoteBuffer source) {
        return prepareReads(target, source, SendFlags.NONE);
    }

    /** As {@link #prepareSends(MemoryRegion, SendFlags)}, for reads from one buffer of the peer's. */
    public PreparedTransfers prepareReads(MemoryRegion target, RemoteBuffer source, SendFlags flags) {
        return new PreparedTransfers(this, target, source, Opcode.READ, flags);
    }

    /** A signalled {@link #read(long, MemoryRegion, long, int, RemoteBuffer, long, SendFlags) read}. */
    public void read(long id, MemoryRegion target, long offset, int length, RemoteBuffer source, long sourceOffset) {
        read(id, target, offset, length, source, sourceOffset, SendFlags.NONE);
    }

    /** Reads the peer's memory into {@code target}: {@code ibv_post_send} with {@code IBV_WR_RDMA_READ}. */
    public void read(
            long id,
            MemoryRegion target,
            long offset,
            int length,
            RemoteBuffer source,
            long sourceOffset,
            SendFlags flags) {
        sends().postRdma(
                        id,
                        SendBits.header(Opcode.READ, flags, 0),
                        target.registration,
                        offset,
                        length,
                        source,
                        sourceOffset);
    }

    /**
     * Adds to an aligned {@code long} of the peer's, and puts its old value at {@code offset} of {@code result}:
     * {@code IBV_WR_ATOMIC_FETCH_AND_ADD}. Both are in the host's byte order.
     */
    public void fetchAndAdd(
            long id,
            MemoryRegion result,
            long offset,
            RemoteBuffer target,
            long targetOffset,
            long addend,
            SendFlags flags) {
        sends().postAtomic(
                        id,
                        SendBits.header(Opcode.FETCH_AND_ADD, flags, 0),
                        result.registration,
                        offset,
                        target,
                        targetOffset,
                        addend,
                        0);
    }

    /** As {@link #fetchAndAdd}, but replaces the value if it is {@code expected}: {@code IBV_WR_ATOMIC_CMP_AND_SWP}. */
    public void compareAndSwap(
            long id,
            MemoryRegion result,
            long offset,
            RemoteBuffer target,
            long targetOffset,
            long expected,
            long replacement,
            SendFlags flags) {
        sends().postAtomic(
                        id,
                        SendBits.header(Opcode.COMPARE_AND_SWAP, flags, 0),
                        result.registration,
                        offset,
                        target,
                        targetOffset,
                        expected,
                        replacement);
    }

    /**
     * Stores an aligned {@code long} at the peer in one piece, after all earlier writes and flushes:
     * {@code ibv_wr_atomic_write}. It needs {@link QueuePairBuilder#atomicWrites}, and {@link Access#REMOTE_WRITE} at
     * the peer.
     */
    public void atomicWrite(long id, long value, RemoteBuffer target, long targetOffset, SendFlags flags) {
        requireBuiltWith(features.atomicWrites(), "atomicWrites()");
        sends().postRemote(id, SendBits.header(Opcode.ATOMIC_WRITE, flags, 0), target, targetOffset, Long.BYTES, value);
    }

    /**
     * Completes once earlier writes to a range are visible to everything on the peer's host: {@code ibv_wr_flush}. It
     * needs {@link QueuePairBuilder#flushes} at both ends, and {@link Access#REMOTE_FLUSH} at the peer.
     */
    public void flush(long id, RemoteBuffer target, long targetOffset, int length, SendFlags flags) {
        postFlush(id, SendBits.header(Opcode.FLUSH, flags, FLUSH_GLOBAL), target, targetOffset, length);
    }

    /** As {@link #flush}, but once they would survive a loss of power. The peer gives {@link Access#REMOTE_PERSIST}. */
    public void persist(long id, RemoteBuffer target, long targetOffset, int length, SendFlags flags) {
        postFlush(id, SendBits.header(Opcode.FLUSH, flags, FLUSH_PERSISTENT), target, targetOffset, length);
    }

    private void postFlush(long id, long header, RemoteBuffer target, long targetOffset, int length) {
        requireBuiltWith(features.flushes(), "flushes()");
        sends().postRemote(id, header, target, targetOffset, length, length);
    }

    /** A send that also revokes a window that the peer has bound: {@code IBV_WR_SEND_WITH_INV}. */
    public void sendWithInvalidate(
            long id, MemoryRegion source, long offset, int length, RemoteBuffer window, SendFlags flags) {
        sends().postSend(
                        id,
                        SendBits.header(Opcode.SEND_INVALIDATE, flags, window.key()),
                        source.registration,
                        offset,
                        length);
    }

    /**
     * Opens a part of a region to this connection's peer alone: {@code IBV_WR_BIND_MW}.
     *
     * @return what the peer needs, which may be sent right after this
     * @throws IllegalStateException if the window may still be bound: neither end has invalidated its last binding, or
     *     that failed
     */
    public RemoteBuffer bind(
            long id, MemoryWindow window, MemoryRegion region, long offset, long length, Access... rights) {
        int flags = Access.remoteFlags(rights);
        if (!hasBoundWindows) {
            receiveCompletions().poller.watchInvalidations(context().provider.invalidationFlags());
            hasBoundWindows = true;
        }
        window.catchUpWithPeer();
        return sends().whileReady(() -> window.bind(id, this, region, offset, length, flags));
    }

    /**
     * Revokes the key of a window that was bound through this queue pair, after which it can be bound again:
     * {@code IBV_WR_LOCAL_INV}. If the peer revokes it at the same moment, the request fails.
     *
     * @throws IllegalStateException if it is not bound through this queue pair, as after an invalidation by either end
     */
    public void invalidate(long id, MemoryWindow window) {
        if (!context().provider.invalidatesFreeWindowsSafely()) {
            // The peer may have freed it.
            window.catchUpWithPeer();
        }
        Object _ = sends().whileReady(() -> {
            window.invalidate(id, this);
            return window;
        });
    }

    @Override
    void beforeDestroying() {
        windows.closeAll();
    }
}
