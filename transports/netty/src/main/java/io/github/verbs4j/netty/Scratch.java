package io.github.verbs4j.netty;

import io.netty.util.concurrent.FastThreadLocal;
import java.nio.ByteBuffer;

/**
 * A thread's array, through which small messages pass between a stream and a {@code ByteBuf}. The second copy costs
 * less than the {@code ByteBuffer} that Netty would allocate for a view of each.
 */
final class Scratch {
    static final int SIZE = 2048;

    private static final FastThreadLocal<ByteBuffer> BUFFERS = new FastThreadLocal<>();

    private Scratch() {}

    /** The first {@code length} bytes of the array, until the next call. */
    static ByteBuffer take(int length) {
        ByteBuffer buffer = BUFFERS.getIfExists();
        if (buffer == null) {
            buffer = ByteBuffer.allocate(SIZE);
            BUFFERS.set(buffer);
        }
        return buffer.clear().limit(length);
    }
}
