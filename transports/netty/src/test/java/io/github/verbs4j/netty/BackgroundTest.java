package io.github.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.stream.RdmaChannel;
import io.github.verbs4j.testing.LibraryThreads;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The library's own thread polls an event loop's streams while the loop is stuck, and at no other time. */
class BackgroundTest extends ChannelFixture {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWriterGetsBothBuffersAheadOfALoopThatIsStuck(boolean inHandler) throws Exception {
        InetSocketAddress address = (InetSocketAddress) listen().localAddress();
        byte[] bytes = random(256 << 10, 1);
        try (RdmaChannel other = RdmaChannel.connect(address)) {
            Recorder blocker = accept();
            try (RdmaChannel writer = RdmaChannel.connect(address)) {
                Recorder reader = accept();
                writer.setWriteTimeout(PATIENCE);
                // The second time, the stream has been handed over once and has come back.
                for (int time = 0; time < 2; time++) {
                    LibraryThreads.awaitSleepOf(Duration.ofMillis(50));
                    CompletableFuture<Void> release = block(blocker, inHandler ? other : null);
                    try {
                        for (int at = 0; at < bytes.length; at += 128) {
                            writer.outputStream().write(bytes, at, 128);
                        }
                    } finally {
                        release.complete(null);
                    }
                    assertThat(reader.take(bytes.length)).isEqualTo(bytes);
                }
            }
        }
    }

    /** Blocks a channel's loop in a handler if its peer is given, and else in a task, until the result is completed. */
    private static CompletableFuture<Void> block(Recorder end, RdmaChannel peer) throws Exception {
        CompletableFuture<Void> blocked = new CompletableFuture<>();
        CompletableFuture<Void> release = new CompletableFuture<>();
        Runnable block = () -> {
            blocked.complete(null);
            release.join();
        };
        if (peer == null) {
            end.channel.eventLoop().execute(block);
        } else {
            ChannelHandler blocker = new ChannelInboundHandlerAdapter() {
                @Override
                public void channelRead(ChannelHandlerContext context, Object message) {
                    context.fireChannelRead(message).pipeline().remove(this);
                    block.run();
                }
            };
            // Added from another thread, it would miss a message that the loop reads before it has run its tasks.
            end.channel
                    .eventLoop()
                    .submit(() -> end.channel.pipeline().addFirst(blocker))
                    .sync();
            peer.outputStream().write(1);
        }
        result(blocked);
        return release;
    }

    /** Netty itself wakes an idle loop each second. */
    @Test
    void messagesWakeNoThreadOfTheLibraryAndIdleLoopsNoneAtAll() throws Exception {
        SocketAddress address = listen().localAddress();
        Recorder near = connect(address);
        Recorder far = accept();
        LibraryThreads.assertWakeOnlyByTheClock(() -> {
            for (int i = 0; i < 2000; i++) {
                near.channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[] {(byte) i}));
                assertThat(far.take(1)).containsExactly(i);
            }
            return null;
        });
        Thread.sleep(MOMENT);
        LibraryThreads.awaitSleepOf(Duration.ofMillis(1100));
    }
}
