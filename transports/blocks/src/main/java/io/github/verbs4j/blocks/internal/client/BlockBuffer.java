package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.MemoryPiece;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The memory of one block, which counts against the client's budget until it is closed. Any thread may use it. */
public final class BlockBuffer implements AutoCloseable {
    static final BlockBuffer EMPTY = new BlockBuffer(null, null, null);

    // It has one of these two, unless it is empty.
    final @Nullable MemoryPiece piece;
    private final @Nullable UnregisteredMemory unregistered;

    /** What it adds to the memory of the client's unfinished jobs, which is limited if the budget is shared. */
    private final @Nullable Charge unfinished;

    BlockBuffer(@Nullable MemoryPiece piece, @Nullable UnregisteredMemory unregistered, @Nullable Charge unfinished) {
        this.piece = piece;
        this.unregistered = unregistered;
        this.unfinished = unfinished;
    }

    public long size() {
        return piece == null ? segment().byteSize() : piece.size();
    }

    public MemorySegment segment() {
        if (piece != null) {
            return piece.segment();
        }
        return unregistered == null ? MemorySegment.NULL : unregistered.segment;
    }

    void transferEnded() {
        if (unfinished != null) {
            unfinished.remove();
        }
    }

    @Override
    public void close() {
        transferEnded();
        if (piece != null) {
            piece.close();
        } else if (unregistered != null) {
            unregistered.close();
        }
    }
}
