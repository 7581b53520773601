package io.github.verbs4j.netty;

import static io.netty.channel.ChannelOption.AUTO_READ;
import static io.netty.channel.ChannelOption.SO_LINGER;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Model;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelOutputShutdownException;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.concurrent.Future;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What becomes of the bytes that are under way, in either direction, when a channel ends. */
class ClosingTest extends ChannelFixture {
    private static final int MORE_THAN_THE_BUFFERS = 1 << 20;

    enum Ending {
        CLOSE(SocketChannel::close),
        SHUT_DOWN_OUTPUT(SocketChannel::shutdownOutput),
        SHUT_DOWN_AND_CLOSE(channel -> {
            Future<?> shutdown = channel.shutdownOutput();
            channel.close();
            return shutdown;
        }),
        LINGER(channel -> {
            channel.config().setSoLinger(30);
            return channel.close();
        }),
        CLOSE_AND_DEREGISTER(channel -> {
            Future<?> closed = channel.close();
            channel.deregister();
            return closed;
        }),
        STOP_THE_LOOP(channel -> Loops.stop(channel.eventLoop()));

        final Function<SocketChannel, Future<?>> call;

        Ending(Function<SocketChannel, Future<?>> call) {
            this.call = call;
        }
    }

    /** The peer reads nothing until the writer has ended. */
    @ParameterizedTest
    @CsvSource({
        "CLOSE, 1",
        "CLOSE, 1000",
        "SHUT_DOWN_OUTPUT, 1",
        "SHUT_DOWN_OUTPUT, 1000",
        "SHUT_DOWN_AND_CLOSE, 1000",
        "LINGER, 1",
        "CLOSE_AND_DEREGISTER, 1",
        "STOP_THE_LOOP, 1",
        "STOP_THE_LOOP, 1000"
    })
    void whatFitsTheBuffersArrivesThoughNobodyWaitedForIt(Ending ending, int flushes) throws Exception {
        server.childOption(AUTO_READ, false);
        SocketChannel near = connect(listen().localAddress()).channel;
        Recorder far = accept();
        byte[] bytes = random(200_000, flushes);
        List<ChannelFuture> writes = new ArrayList<>();
        Future<?> ended = result(loops.clients.submit(() -> {
            int size = bytes.length / flushes;
            for (int at = 0; at < bytes.length; at += size) {
                writes.add(near.writeAndFlush(Unpooled.wrappedBuffer(bytes, at, size)));
            }
            return ending.call.apply(near);
        }));
        result(ended);
        assertThat(writes).allMatch(ChannelFuture::isSuccess);
        assertThat(far.takeToTheEnd()).isEqualTo(bytes);
        assertThat(far.failure).isNotDone();
    }

    @ParameterizedTest
    @CsvSource({"CLOSE", "SHUT_DOWN_OUTPUT"})
    void onlyWhatWasFlushedBeforeTheEndIsSent(Ending ending) throws Exception {
        SocketChannel near = connect(listen().localAddress()).channel;
        Recorder far = accept();
        byte[] bytes = random(400_000, 1);
        Model.setPaused(true);
        ChannelFuture flushed = near.writeAndFlush(Unpooled.wrappedBuffer(bytes));
        ChannelFuture unflushed = near.write(Unpooled.copyInt(1));
        Future<?> ended = ending.call.apply(near);
        assertThat(near.writeAndFlush(Unpooled.copyInt(2)).await().cause()).isInstanceOf(ClosedChannelException.class);
        assertThat(near.isOpen()).isEqualTo(ending != Ending.CLOSE);
        assertThat(near.isOutputShutdown()).isTrue();
        assertThat(near.isWritable()).isFalse();
        assertThat(ended.isDone()).isFalse();

        Model.setPaused(false);
        assertThat(far.takeToTheEnd()).isEqualTo(bytes);
        result(flushed);
        result(ended);
        assertThat(unflushed.await().cause())
                .isInstanceOf(
                        ending == Ending.CLOSE ? ClosedChannelException.class : ChannelOutputShutdownException.class);
    }

    @Test
    void aListenerThatClosesLetsTheMessagesBehindItArriveOnce() throws Exception {
        SocketChannel near = connect(listen().localAddress()).channel;
        Recorder far = accept();
        byte[] bytes = random(200_000, 2);
        near.write(Unpooled.wrappedBuffer(bytes, 0, 10)).addListener(ChannelFutureListener.CLOSE);
        ChannelFuture rest = near.writeAndFlush(Unpooled.wrappedBuffer(bytes, 10, bytes.length - 10));
        assertThat(far.takeToTheEnd()).isEqualTo(bytes);
        result(rest);
    }

    /** To the writer, a paused model looks like a peer whose process is paused, as by a long collection. */
    @Test
    void aPeerThatIsPausedForSecondsStillGetsAllThatWasFlushed() throws Exception {
        SocketChannel near = connect(listen().localAddress()).channel;
        Recorder far = accept();
        byte[] bytes = random(200_000, 1);
        Model.setPaused(true);
        ChannelFuture written = near.writeAndFlush(Unpooled.wrappedBuffer(bytes));
        near.close();
        Thread.sleep(2500);
        Model.setPaused(false);
        assertThat(Arrays.mismatch(far.takeToTheEnd(), bytes))
                .as("the first byte that is missing")
                .isEqualTo(-1);
        result(written);
    }

    /** The cases share one test, since each has to sit out the same two seconds. */
    @Test
    void aPeerThatNeverReadsHoldsUpNoEnding() throws Exception {
        server.childOption(AUTO_READ, false);
        SocketAddress address = listen().localAddress();
        byte[] bytes = random(MORE_THAN_THE_BUFFERS, 3);
        List<SocketChannel> writers = new ArrayList<>();
        List<Recorder> readers = new ArrayList<>();
        List<ChannelFuture> writes = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            writers.add(connect(address).channel);
            readers.add(accept());
            writes.add(writers.getLast().writeAndFlush(Unpooled.wrappedBuffer(bytes)));
        }
        writers.get(3).deregister().sync();
        loops.acceptor.register(writers.get(3)).sync();
        ChannelFuture closed = writers.get(1).close();
        ChannelFuture shutDown = writers.get(2).shutdownOutput();
        result(Loops.stop(loops.acceptor));
        result(closed);
        result(shutDown);
        Thread.sleep(MOMENT.multipliedBy(5));
        assertThat(result(loops.clients.submit(() -> writers.getFirst().close().isSuccess())))
                .as("a channel that has long been stalled closes at once")
                .isTrue();

        for (int i = 0; i < 4; i++) {
            assertThat(writes.get(i).await().cause())
                    .isInstanceOf(i == 2 ? ChannelOutputShutdownException.class : ClosedChannelException.class);
            byte[] arrived = readers.get(i).takeToTheEnd();
            assertThat(arrived).hasSizeGreaterThan(200_000).isEqualTo(Arrays.copyOf(bytes, arrived.length));
        }
    }

    @Test
    void closingCutsOffAHugeMessageEvenIfThePeerKeepsUp() throws Exception {
        SocketChannel near = connect(listen().localAddress()).channel;
        Recorder far = accept();
        ByteBuf huge = Unpooled.directBuffer().writeZero(16 << 20);
        ChannelFuture written = result(loops.clients.submit(() -> {
            ChannelFuture write = near.writeAndFlush(huge);
            near.close();
            return write;
        }));
        assertThat(written.await().cause()).isInstanceOf(ClosedChannelException.class);
        assertThat(far.takeToTheEnd().length).isLessThan(8 << 20);
    }

    @Test
    void aLingerOfZeroResetsAtOnce() throws Exception {
        server.childOption(AUTO_READ, false);
        client.option(SO_LINGER, 0);
        SocketChannel near = connect(listen().localAddress()).channel;
        Recorder far = accept();
        ChannelFuture written = near.writeAndFlush(Unpooled.wrappedBuffer(new byte[MORE_THAN_THE_BUFFERS]));
        assertThat(result(loops.clients.submit(() -> near.close().isSuccess()))).isTrue();
        assertThat(written.cause()).isInstanceOf(ClosedChannelException.class);
        far.takeToTheEnd();
        assertThat(far.failure.getNow(null)).isInstanceOf(SocketException.class).hasMessageContaining("reset");
    }

    @Test
    void acknowledgingEachPartOfAReplyWhoseSenderHasClosedLosesNoneOfIt() throws Exception {
        client.option(AUTO_READ, false);
        server.childOption(SO_LINGER, 30);
        Recorder near = connect(listen().localAddress());
        SocketChannel far = accept().channel;
        List<ChannelFuture> acknowledgements = new ArrayList<>();
        near.channel.pipeline().addFirst(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object part) {
                acknowledgements.add(context.writeAndFlush(Unpooled.copyInt(6)));
                context.fireChannelRead(part);
            }
        });
        byte[] reply = random(100_000, 4);
        far.writeAndFlush(Unpooled.wrappedBuffer(reply));
        far.close().sync();
        assertThat(near.takeToTheEnd()).isEqualTo(reply);
        assertThat(acknowledgements.getLast().await().cause()).isInstanceOf(SocketException.class);
    }

    /** On TCP the request would be in the socket's buffer by the time that the reset comes. */
    @Test
    void aReplyThatRefusesALongRequestCanStillBeRead() throws Exception {
        client.option(AUTO_READ, false);
        server.childOption(AUTO_READ, false);
        Recorder near = connect(listen().localAddress());
        SocketChannel far = accept().channel;
        ChannelFuture request = near.channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[MORE_THAN_THE_BUFFERS]));
        eventually("the request waits for room", () -> !near.channel.isWritable());
        loops.clients.submit(() -> {}).sync();
        byte[] refusal = random(100, 5);
        far.writeAndFlush(Unpooled.wrappedBuffer(refusal)).addListener(ChannelFutureListener.CLOSE);
        assertThat(request.await().cause()).isInstanceOf(SocketException.class);
        assertThat(near.takeToTheEnd()).isEqualTo(refusal);
    }
}
