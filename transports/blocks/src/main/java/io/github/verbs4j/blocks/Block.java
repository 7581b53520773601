package io.github.verbs4j.blocks;

import io.github.verbs4j.MemoryPiece;
import io.github.verbs4j.internal.support.Sizes;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Fetched bytes, in memory that counts against the client's budget until this is closed. Any thread may use it. */
public final class Block implements AutoCloseable {
    static final Block EMPTY = new Block(null, null, null);

    // It has one of these two, unless it is empty.
    final @Nullable MemoryPiece piece;
    private final @Nullable UnregisteredMemory unregistered;

    /** Its part in what a client has taken of a shared budget for transfers that have not ended. */
    private final @Nullable Charge transit;

    Block(@Nullable MemoryPiece piece, @Nullable UnregisteredMemory unregistered, @Nullable Charge transit) {
        this.piece = piece;
        this.unregistered = unregistered;
        this.transit = transit;
    }

    /** Its size in bytes, which is the ticket's. */
    public long size() {
        return piece == null ? segment().byteSize() : piece.size();
    }

    /** The bytes. Do not keep it past {@link #close}, after which it shows other blocks. */
    public MemorySegment segment() {
        if (piece != null) {
            return piece.segment();
        }
        return unregistered == null ? MemorySegment.NULL : unregistered.segment;
    }

    /** The {@link #segment} as a big-endian buffer. */
    public ByteBuffer buffer() {
        return segment().asByteBuffer();
    }

    /** Gives the memory back, so that fetches that wait for it can start. Closing again does nothing. */
    @Override
    public void close() {
        endTransit();
        if (piece != null) {
            piece.close();
        } else if (unregistered != null) {
            unregistered.close();
        }
    }

    void endTransit() {
        if (transit != null) {
            transit.remove();
        }
    }

    @Override
    public String toString() {
        return "a block of " + Sizes.format(size());
    }
}
