package io.github.verbs4j.spark.internal;

import io.github.verbs4j.blocks.Block;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.network.buffer.ManagedBuffer;

/** A fetched {@link Block} as Spark's kind of buffer. The last release closes it. */
final class RegisteredBuffer extends ManagedBuffer {
    /** Netty's and Spark's streams over a buffer would go on reading it once it shows another block, or is unmapped. */
    private final class Reader extends InputStream {
        private final ByteBuffer bytes = nioByteBuffer();

        @Override
        public int read() throws IOException {
            return available() == 0 ? -1 : Byte.toUnsignedInt(bytes.get());
        }

        @Override
        public int read(byte[] target, int offset, int length) throws IOException {
            Objects.checkFromIndexSize(offset, length, target.length);
            int count = Math.min(length, available());
            bytes.get(target, offset, count);
            return count == 0 && length > 0 ? -1 : count;
        }

        @Override
        public long skip(long most) throws IOException {
            int count = Math.clamp(most, 0, available());
            bytes.position(bytes.position() + count);
            return count;
        }

        @Override
        public int available() throws IOException {
            if (holders.get() <= 0 && bytes.hasRemaining()) {
                throw new IOException("The shuffle block has been released");
            }
            return bytes.remaining();
        }
    }

    private final Block block;
    private final long size;
    private final Runnable afterClose;
    private final AtomicInteger holders = new AtomicInteger(1);

    RegisteredBuffer(Block block, Runnable afterClose) {
        this.block = block;
        this.afterClose = afterClose;
        size = block.size();
    }

    @Override
    public long size() {
        return size;
    }

    @Override
    public ByteBuffer nioByteBuffer() {
        return block.buffer();
    }

    @Override
    public InputStream createInputStream() {
        return new Reader();
    }

    @Override
    public ManagedBuffer retain() {
        holders.incrementAndGet();
        return this;
    }

    @Override
    public ManagedBuffer release() {
        if (holders.decrementAndGet() == 0) {
            block.close();
            afterClose.run();
        }
        return this;
    }

    @Override
    public Object convertToNetty() {
        return Unpooled.copiedBuffer(nioByteBuffer());
    }

    @Override
    public Object convertToNettyForSsl() {
        return convertToNetty();
    }
}
