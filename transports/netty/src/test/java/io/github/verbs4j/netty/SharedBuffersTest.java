package io.github.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Buffers to which the writer, or another channel, still has a reference. */
class SharedBuffersTest extends ChannelFixture {
    private static final int TIMES = 500;

    /** Both ends write, so two event loops use the buffer at once. */
    @ParameterizedTest
    @EnumSource
    void oneBufferReachesChannelsOnSeveralLoopsIntact(Sharing sharing) throws Exception {
        // With this allocator a heap buffer is not copied as it is written.
        client.option(ChannelOption.ALLOCATOR, UnpooledByteBufAllocator.DEFAULT);
        List<Recorder> ends = List.of(connect(listen().localAddress()), accept());
        byte[] text = random(100, 1);
        ByteBuffer expected = ByteBuffer.allocate(TIMES * text.length);
        while (expected.hasRemaining()) {
            expected.put(text);
        }
        for (ByteBuf shared : List.of(
                Unpooled.copiedBuffer(text),
                Unpooled.directBuffer().writeBytes(text),
                PooledByteBufAllocator.DEFAULT.heapBuffer().writeBytes(text),
                ends.getLast().channel.alloc().directBuffer().writeBytes(text))) {
            ByteBuffer inUseElsewhere = shared.internalNioBuffer(3, 4);
            int position = inUseElsewhere.position();
            for (int i = 0; i < TIMES; i++) {
                for (Recorder end : ends) {
                    ByteBuf message = sharing.of(shared);
                    Object _ = i % 4 == 0 ? end.channel.write(message) : end.channel.writeAndFlush(message);
                }
            }
            for (Recorder end : ends) {
                assertThat(end.take(expected.capacity())).isEqualTo(expected.array());
            }
            assertThat(inUseElsewhere.position()).isEqualTo(position);
            assertThat(inUseElsewhere.remaining()).isEqualTo(4);
            eventually("every write has released the buffer", () -> shared.refCnt() == 1);
            assertThat(shared).isEqualTo(Unpooled.wrappedBuffer(text));
            shared.release();
        }
    }

    @Test
    void aHeapBufferMayBeChangedAsSoonAsItHasBeenWritten() throws Exception {
        Channel near = connect(listen().localAddress()).channel;
        Recorder far = accept();
        byte[] bytes = random(100_000, 2);
        loops.clients
                .submit(() -> {
                    byte[] reused = bytes.clone();
                    near.write(Unpooled.wrappedBuffer(reused));
                    Arrays.fill(reused, (byte) 0);
                    ByteBuf kept = near.alloc().heapBuffer().writeBytes(bytes);
                    near.write(kept.retain());
                    kept.skipBytes(1000).release();
                    near.flush();
                })
                .sync();
        assertThat(Unpooled.wrappedBuffer(far.take(2 * bytes.length))).isEqualTo(Unpooled.wrappedBuffer(bytes, bytes));
    }
}
