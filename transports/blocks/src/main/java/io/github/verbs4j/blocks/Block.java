package io.github.verbs4j.blocks;

import io.github.verbs4j.blocks.internal.client.BlockBuffer;
import io.github.verbs4j.internal.support.Sizes;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/** Fetched bytes, in memory that counts against the client's budget until this is closed. Any thread may use it. */
public final class Block implements AutoCloseable {
    private final BlockBuffer memory;

    Block(BlockBuffer memory) {
        this.memory = memory;
    }

    /** Its size in bytes, which is the ticket's. */
    public long size() {
        return memory.size();
    }

    /** The bytes. Do not keep it past {@link #close}, after which it shows other blocks. */
    public MemorySegment segment() {
        return memory.segment();
    }

    /** The {@link #segment} as a big-endian buffer. */
    public ByteBuffer buffer() {
        return segment().asByteBuffer();
    }

    /** Gives the memory back, so that fetches that wait for it can start. Closing again does nothing. */
    @Override
    public void close() {
        memory.close();
    }

    @Override
    public String toString() {
        return "a block of " + Sizes.format(size());
    }
}
