package io.github.verbs4j.blocks;

import io.github.verbs4j.MemoryPiece;
import io.github.verbs4j.internal.support.Sizes;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Fetched bytes, in registered memory that counts against the client's budget until this is closed. Any thread may use
 * it.
 */
public final class Block implements AutoCloseable {
    private static final MemorySegment NO_BYTES = MemorySegment.NULL;

    /** An empty block has none. */
    private final @Nullable MemoryPiece memory;

    Block(@Nullable MemoryPiece memory) {
        this.memory = memory;
    }

    /** Its size in bytes, which is the ticket's. */
    public long size() {
        return memory == null ? 0 : memory.size();
    }

    /** The bytes. Do not keep it past {@link #close}, after which it shows other blocks. */
    public MemorySegment segment() {
        return memory == null ? NO_BYTES : memory.segment();
    }

    /** The {@link #segment} as a big-endian buffer. */
    public ByteBuffer buffer() {
        return segment().asByteBuffer();
    }

    /** Gives the memory back, so that fetches that wait for it can start. Closing again does nothing. */
    @Override
    public void close() {
        if (memory != null) {
            memory.close();
        }
    }

    @Override
    public String toString() {
        return "a block of " + Sizes.format(size());
    }
}
