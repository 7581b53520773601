package io.github.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What a group needs of an event loop in order to scale with its load. */
class ScalingTest extends ChannelFixture {
    private final AtomicLong reportedNanos = new AtomicLong();
    private final SingleThreadIoEventLoop loop =
            new SingleThreadIoEventLoop(null, new DefaultThreadFactory("scaled"), RdmaIoHandler.newFactory()) {
                @Override
                protected void reportActiveIoTime(long nanos) {
                    reportedNanos.addAndGet(nanos);
                }
            };

    @Override
    @AfterEach
    void stopLoops() throws InterruptedException {
        loop.shutdownGracefully(0, 30, TimeUnit.SECONDS).sync();
        super.stopLoops();
    }

    private Recorder connectOnTheLoop(SocketAddress address) throws InterruptedException {
        Recorder recorder = new Recorder();
        client.clone(loop).handler(recorder).connect(address).sync();
        return recorder;
    }

    @Test
    void theTimeInHandlersIsReportedAndTheTimeAsleepIsNot() throws Exception {
        Recorder near = connectOnTheLoop(listen().localAddress());
        Recorder far = accept();
        near.channel.pipeline().addFirst(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object message) throws InterruptedException {
                Thread.sleep(MOMENT);
                context.fireChannelRead(message);
            }
        });
        Thread.sleep(MOMENT);
        loop.submit(() -> {}).sync();
        assertThat(reportedNanos).hasValue(0);

        far.channel.writeAndFlush(Unpooled.copyInt(1));
        near.take(Integer.BYTES);
        loop.submit(() -> {}).sync();
        assertThat(Duration.ofNanos(reportedNanos.get())).isGreaterThanOrEqualTo(MOMENT);
    }

    @Test
    void aLoopThatWasSuspendedServesChannelsOnItsNextThread() throws Exception {
        SocketAddress address = listen().localAddress();
        Recorder first = connectOnTheLoop(address);
        assertCarries(accept(), first, 10);
        first.channel.close().sync();
        assertThat(loop.trySuspend()).isTrue();
        eventually("its thread ends", () -> !first.lastReader.isAlive());

        Recorder second = connectOnTheLoop(address);
        assertCarries(accept(), second, 100_000);
    }
}
