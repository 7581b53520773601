package io.github.verbs4j.netty;

import static io.netty.channel.ChannelOption.ALLOW_HALF_CLOSURE;
import static io.netty.channel.ChannelOption.AUTO_READ;
import static io.netty.channel.ChannelOption.SO_KEEPALIVE;
import static io.netty.channel.ChannelOption.SO_LINGER;
import static io.netty.channel.ChannelOption.SO_RCVBUF;
import static io.netty.channel.ChannelOption.SO_SNDBUF;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.stream.RdmaChannel;
import io.github.verbs4j.stream.RdmaServerChannel;
import io.github.verbs4j.testing.Model;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** What Netty's own tests of a connection leave out, or can show only with a TCP peer. */
class TransferTest extends ChannelFixture {
    private static final int MORE_THAN_THE_BUFFERS = 1 << 20;

    @Test
    void aSlowReaderStallsOnlyItsOwnConnection() throws Exception {
        server.childOption(AUTO_READ, false);
        SocketAddress address = listen().localAddress();
        Recorder writer = connect(address);
        Recorder slow = accept();
        Recorder other = connect(address);
        Recorder prompt = accept();
        prompt.channel.config().setAutoRead(true);

        byte[] bytes = random(MORE_THAN_THE_BUFFERS, 1);
        ChannelFuture written = writer.channel.writeAndFlush(Unpooled.wrappedBuffer(bytes));
        assertCarries(other, prompt, MORE_THAN_THE_BUFFERS);
        assertThat(written.isDone()).isFalse();
        assertThat(writer.channel.isWritable()).isFalse();
        assertThat(slow.chunks).isEmpty();

        slow.channel.config().setAutoRead(true);
        assertThat(slow.take(bytes.length)).isEqualTo(bytes);
        written.sync();
        assertThat(loops.clients.submit(writer.channel::isWritable).get()).isTrue();
    }

    @Test
    void oneConstantCanBeWrittenAgainAndAgain() throws Exception {
        Recorder near = connect(listen().localAddress());
        Recorder far = accept();
        byte[] bytes = random(200_000, 2);
        ByteBuf constant = Unpooled.unreleasableBuffer(Unpooled.wrappedBuffer(bytes));
        near.channel.write(constant);
        near.channel.write(Unpooled.EMPTY_BUFFER);
        near.channel.writeAndFlush(constant);
        assertThat(Unpooled.wrappedBuffer(far.take(2 * bytes.length))).isEqualTo(Unpooled.wrappedBuffer(bytes, bytes));
        assertThat(near.channel.writeAndFlush("text").await().cause()).hasMessageContaining("java.lang.String");
    }

    @Test
    void halfClosesTowardsABlockingStream() throws Exception {
        try (RdmaServerChannel listener = RdmaServerChannel.listen(Loops.ANY_PORT)) {
            Recorder near = connect(listener.localAddress());
            try (RdmaChannel far = listener.accept()) {
                byte[] bytes = random(1000, 3);
                near.channel.writeAndFlush(Unpooled.wrappedBuffer(bytes)).sync();
                near.channel.shutdownOutput().sync();
                assertThat(far.inputStream().readAllBytes()).isEqualTo(bytes);
                assertThat(near.channel.isOutputShutdown()).isTrue();
                assertThat(near.channel.isInputShutdown()).isFalse();
                assertThat(near.channel
                                .writeAndFlush(Unpooled.copyInt(1))
                                .await()
                                .cause())
                        .isInstanceOf(ClosedChannelException.class);

                far.outputStream().write(bytes);
                assertThat(near.take(bytes.length)).isEqualTo(bytes);
                near.channel.shutdownInput().sync();
                assertThat(near.channel.isShutdown()).isTrue();
                near.channel.close().sync();
                assertThat(near.channel.shutdown().await().cause()).isInstanceOf(ClosedChannelException.class);
            }
        }
    }

    @Test
    void bytesThatCameBeforeTheEndWaitUntilTheyAreAskedFor() throws Exception {
        server.childOption(AUTO_READ, false).childOption(ALLOW_HALF_CLOSURE, true);
        client.option(SO_LINGER, 30);
        Recorder near = connect(listen().localAddress());
        Recorder far = accept();
        byte[] bytes = random(50_000, 4);
        near.channel.writeAndFlush(Unpooled.wrappedBuffer(bytes)).sync();
        near.channel.close().sync();
        assertThat(far.chunks.poll(MOMENT.toMillis(), TimeUnit.MILLISECONDS)).isNull();
        assertThat(far.channel.isInputShutdown()).isFalse();

        far.channel.config().setAllowHalfClosure(false).setAutoRead(true);
        assertThat(far.take(bytes.length)).isEqualTo(bytes);
        far.channel.closeFuture().sync();
        assertThat(far.failure).isNotDone();
    }

    @Test
    void lingeringAndShuttingDownWaitForTheBytesToArrive() throws Exception {
        SocketAddress address = listen().localAddress();
        Recorder plain = connect(address);
        Recorder plainPeer = accept();
        Recorder lingering = connect(address);
        Recorder lingeringPeer = accept();
        lingering.channel.config().setSoLinger(30);
        byte[] bytes = random(1000, 5);

        Model.setPaused(true);
        plain.channel.writeAndFlush(Unpooled.wrappedBuffer(bytes)).addListener(ChannelFutureListener.CLOSE);
        plain.channel.closeFuture().sync();
        lingering.channel.writeAndFlush(Unpooled.wrappedBuffer(bytes)).sync();
        ChannelFuture closed = lingering.channel.close();
        assertThat(closed.await(MOMENT.toMillis())).isFalse();
        Model.setPaused(false);
        closed.sync();
        assertThat(plainPeer.take(bytes.length)).isEqualTo(bytes);
        assertThat(lingeringPeer.take(bytes.length)).isEqualTo(bytes);

        Recorder last = connect(address);
        Recorder lastPeer = accept();
        Model.setPaused(true);
        last.channel.writeAndFlush(Unpooled.wrappedBuffer(bytes)).sync();
        Future<?> stopped = Loops.stop(loops.clients);
        assertThat(stopped.await(MOMENT.toMillis())).isFalse();
        Model.setPaused(false);
        stopped.sync();
        assertThat(lastPeer.take(bytes.length)).isEqualTo(bytes);
    }

    @Test
    void aChannelMovesToAnotherEventLoop() throws Exception {
        Recorder near = connect(listen().localAddress());
        Recorder far = accept();
        far.channel.deregister().sync();
        byte[] bytes = random(MORE_THAN_THE_BUFFERS, 6);
        near.channel.writeAndFlush(Unpooled.wrappedBuffer(bytes));
        loops.acceptor.register(far.channel).sync();
        assertThat(far.take(bytes.length)).isEqualTo(bytes);
        assertThat(loops.acceptor.inEventLoop(far.lastReader)).isTrue();
    }

    @Test
    void aChildOptionOverridesTheBuffersThatAConnectionHasFromItsListener() throws Exception {
        server.option(SO_RCVBUF, 8192).option(SO_SNDBUF, 16_384).childOption(SO_RCVBUF, 65_536);
        client.option(SO_RCVBUF, 32_768).option(SO_SNDBUF, 1);
        Recorder near = connect(listen().localAddress());
        Recorder far = accept();
        assertThat(far.channel.config().getReceiveBufferSize()).isEqualTo(65_536);
        assertThat(far.channel.config().getSendBufferSize()).isEqualTo(16_384);
        assertThat(near.channel.config().getReceiveBufferSize()).isEqualTo(32_768);
        assertThat(near.channel.config().getSendBufferSize()).isEqualTo(4096);
        assertCarries(near, far, 100_000);
        assertCarries(far, near, 100_000);
    }

    /** Neither end reads until the other's write is complete, for which the default buffers are too small. */
    @Test
    void buffersThatAreEnlargedAfterTheHandshakeHoldMore() throws Exception {
        server.childOption(AUTO_READ, false).childOption(SO_RCVBUF, 2 * MORE_THAN_THE_BUFFERS);
        client.option(AUTO_READ, false);
        List<Recorder> ends = List.of(connect(listen().localAddress()), accept());
        ends.getFirst().channel.config().setReceiveBufferSize(2 * MORE_THAN_THE_BUFFERS);
        byte[] bytes = random(MORE_THAN_THE_BUFFERS, 7);
        for (Recorder end : ends) {
            result(end.channel.writeAndFlush(Unpooled.wrappedBuffer(bytes)));
        }
        for (Recorder end : ends) {
            end.channel.config().setAutoRead(true);
            assertThat(end.take(bytes.length)).isEqualTo(bytes);
        }
    }

    @Test
    void aLinkThatDiesFailsTheChannelWithACause() throws Exception {
        client.option(SO_KEEPALIVE, true);
        Recorder near = connect(listen().localAddress());
        accept();
        Model.setPortActive(false);
        near.channel.writeAndFlush(Unpooled.copyInt(1));
        near.channel.closeFuture().sync();
        assertThat(near.failure.getNow(null)).isInstanceOf(IOException.class);
        Model.setPortActive(true);
    }
}
