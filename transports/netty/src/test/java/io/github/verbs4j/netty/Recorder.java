package io.github.verbs4j.netty;

import static io.github.verbs4j.testing.DeviceFixture.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.SocketChannel;
import java.io.ByteArrayOutputStream;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** Keeps what comes through one channel's pipeline, for a test's thread to wait for. */
final class Recorder extends SimpleChannelInboundHandler<ByteBuf> {
    final CompletableFuture<Throwable> failure = new CompletableFuture<>();
    final BlockingQueue<byte[]> chunks = new LinkedBlockingQueue<>();
    volatile SocketChannel channel;
    volatile Thread lastReader;

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        channel = (SocketChannel) context.channel();
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
        lastReader = Thread.currentThread();
        chunks.add(ByteBufUtil.getBytes(bytes));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        failure.complete(cause);
    }

    /** Waits for at least so many bytes. */
    byte[] take(int count) throws InterruptedException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        while (bytes.size() < count) {
            byte[] chunk = chunks.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
            assertThat(chunk)
                    .as("more than %d of %d bytes", bytes.size(), count)
                    .isNotNull();
            bytes.writeBytes(chunk);
        }
        return bytes.toByteArray();
    }

    /** Reads until the channel closes. */
    byte[] takeToTheEnd() throws InterruptedException {
        channel.config().setAutoRead(true);
        assertThat(channel.closeFuture().await(PATIENCE.toMillis()))
                .as("the channel has closed")
                .isTrue();
        return take(chunks.stream().mapToInt(chunk -> chunk.length).sum());
    }
}
