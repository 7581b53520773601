package io.github.verbs4j;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.internal.support.Failures;

/** A reliable connection: every request is carried out once and in order, or the queue pair fails. */
public final class RcQueuePair extends ConnectedQueuePair {
    private volatile boolean hasBound;

    RcQueuePair(QueuePairSetup setup, long handle) {
        super(setup, handle);
    }

    /** How many reads and atomics it has in flight each way, at most. */
    public int readDepth() {
        return setup.readDepth();
    }

    /** Makes a reusable batch of up to {@code capacity} requests, which is at most the send depth. */
    public RcBatch newBatch(int capacity) {
        return new RcBatch(this, capacity);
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
        postRdma(id, Opcode.READ, target, offset, length, source, sourceOffset, 0, flags);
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
        postAtomic(id, Opcode.FETCH_AND_ADD, result, offset, target, targetOffset, addend, 0, flags);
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
        postAtomic(id, Opcode.COMPARE_AND_SWAP, result, offset, target, targetOffset, expected, replacement, flags);
    }

    /** A send that also revokes a window that the peer has bound: {@code IBV_WR_SEND_WITH_INV}. */
    public void sendWithInvalidate(
            long id, MemoryRegion source, long offset, int length, RemoteBuffer window, SendFlags flags) {
        postSend(id, Opcode.SEND_INVALIDATE, source, offset, length, window.key(), flags);
    }

    /**
     * Opens a part of a region to this connection's peer alone: {@code IBV_WR_BIND_MW}. The window must not be bound
     * already. If the request fails, close the window.
     *
     * @return what the peer needs, which may be sent right after this
     */
    public RemoteBuffer bind(
            long id, MemoryWindow window, MemoryRegion region, long offset, long length, Access... rights) {
        int flags = Access.remoteFlags(rights);
        SendList request = sends.claimSend();
        try {
            RemoteBuffer bound = request.addBind(id, window, region, offset, length, flags);
            sends.submit(request);
            window.bound(region, this, bound.key());
            hasBound = true;
            return bound;
        } finally {
            sends.exit();
        }
    }

    /**
     * Revokes the key of a window that was bound through this queue pair, after which it can be bound again:
     * {@code IBV_WR_LOCAL_INV}. Do not call it for one that the peer may have revoked.
     */
    public void invalidate(long id, MemoryWindow window) {
        SendList request = sends.claimSend();
        try {
            request.addInvalidate(id, window);
            window.requireBoundThrough(this);
            sends.submit(request);
            window.invalidated();
        } finally {
            sends.exit();
        }
    }

    @Override
    void destroyNative() {
        Failures failures = new Failures();
        if (hasBound) {
            failures.run(() -> MemoryWindow.closeThoseBoundTo(this));
        }
        failures.run(super::destroyNative);
        failures.throwIfAny();
    }

    private void postAtomic(
            long id,
            Opcode opcode,
            MemoryRegion result,
            long offset,
            RemoteBuffer target,
            long targetOffset,
            long operand,
            long swap,
            SendFlags flags) {
        SendList request = sends.claimSend();
        try {
            request.addAtomic(id, opcode, result, offset, target, targetOffset, operand, swap, flags);
            sends.submit(request);
        } finally {
            sends.exit();
        }
    }
}
