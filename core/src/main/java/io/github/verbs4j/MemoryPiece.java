package io.github.verbs4j;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.allocator.Claim;
import io.github.verbs4j.internal.allocator.RegionPool;
import io.github.verbs4j.internal.support.Sizes;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;

/**
 * A part of a region, on loan from a {@link MemoryAllocator}. Requests name it by its {@link #region} and
 * {@link #offset}. It starts on a multiple of 64 bytes, and holds whatever its last user left there.
 *
 * <p>Close it only when its requests have completed and peers are done with it. A segment, a buffer or a request that
 * outlives it cannot crash the JVM, but reads and writes the piece that is given that memory next.
 */
public final class MemoryPiece implements AutoCloseable {
    final Claim<MemoryRegion> claim;

    private final RegionPool<MemoryRegion> pool;
    private final long size;

    MemoryPiece(RegionPool<MemoryRegion> pool, long size) {
        this.pool = pool;
        this.size = size;
        claim = new Claim<>(size);
    }

    /** Its region, which other pieces may share. It is the allocator's to close. */
    public MemoryRegion region() {
        if (!claim.isOpen()) {
            throw new ResourceClosedException(this);
        }
        return claim.region();
    }

    /** Where it starts in its {@link #region}. */
    public long offset() {
        return claim.offset();
    }

    /** The size that was asked for. */
    public long size() {
        return size;
    }

    /** Its memory, for any thread. */
    public MemorySegment segment() {
        return region().segment().asSlice(offset(), size);
    }

    /**
     * Its memory as a big-endian buffer.
     *
     * @throws IllegalStateException if it is too large for one, at about 2 GiB
     */
    public ByteBuffer buffer() {
        return segment().asByteBuffer();
    }

    /** What a peer needs to use it. The key opens the whole region, and so other pieces too. */
    public RemoteBuffer remoteBuffer() {
        return region().remoteBuffer().slice(offset(), size);
    }

    /** Whether neither it nor its allocator has been closed. */
    public boolean isOpen() {
        return claim.isOpen() && claim.region().isOpen();
    }

    /** Gives it back, from any thread and without blocking. Closing again does nothing. */
    @Override
    public void close() {
        pool.free(claim);
        // The leak detector must not find it dropped before it has been freed.
        Reference.reachabilityFence(this);
    }

    @Override
    public String toString() {
        return "a memory piece of " + Sizes.format(size) + " on "
                + claim.region().context();
    }
}
