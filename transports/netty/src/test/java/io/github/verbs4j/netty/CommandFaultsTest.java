package io.github.verbs4j.netty;

import static io.netty.channel.ChannelOption.CONNECT_TIMEOUT_MILLIS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Model;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** Fails each command to the kernel in turn. The fixture finds whatever is then left on the device. */
class CommandFaultsTest extends ChannelFixture {
    private final byte[] bytes = random(60_000, 1);

    /** Returns how many runs of the scenario reported a failure. */
    private static int failEachCommand(Callable<Boolean> scenario) throws Exception {
        assertThat(scenario.call()).isTrue();
        long before = Model.commandCount();
        assertThat(scenario.call()).isTrue();
        long commands = Model.commandCount() - before;
        int failures = 0;
        for (int nth = 1; nth <= commands; nth++) {
            Model.failCommand(nth, Model.ENOMEM);
            failures += scenario.call() ? 0 : 1;
            Model.failCommand(0, 0);
        }
        assertThat(scenario.call()).isTrue();
        return failures;
    }

    private static boolean succeeds(ChannelFuture call) throws InterruptedException {
        assertThat(call.await(PATIENCE.toMillis())).as("the call ends").isTrue();
        if (!call.isSuccess()) {
            assertThat(call.cause()).isInstanceOf(IOException.class);
        }
        return call.isSuccess();
    }

    @Test
    void bindingAndClosingEitherKindOfChannelSucceedOrFailWithAnIoException() throws Exception {
        assertThat(failEachCommand(() -> {
                    ChannelFuture listener = server.bind(Loops.ANY_PORT);
                    boolean bound =
                            succeeds(listener) && succeeds(listener.channel().close());
                    ChannelFuture socket = client.handler(new Recorder()).bind(Loops.ANY_PORT);
                    return succeeds(socket) && succeeds(socket.channel().close()) && bound;
                }))
                .isGreaterThan(3);
    }

    @Test
    void aConnectionCarriesItsBytesOrFailsAloudAndTheListenerGoesOn() throws Exception {
        List<Throwable> refusals = new CopyOnWriteArrayList<>();
        Channel listener = listen();
        // This keeps the bootstrap from pausing for a second after each.
        listener.pipeline().addFirst(new ChannelInboundHandlerAdapter() {
            @Override
            public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
                refusals.add(cause);
            }
        });
        assertThat(failEachCommand(() -> connectSendAndClose(listener.localAddress())))
                .isGreaterThan(10);
        assertThat(refusals).isNotEmpty().allMatch(IOException.class::isInstance);
    }

    private boolean connectSendAndClose(SocketAddress address) throws Exception {
        Recorder near = new Recorder();
        if (!succeeds(client.handler(near).option(CONNECT_TIMEOUT_MILLIS, 5000).connect(address))) {
            return false;
        }
        SocketAddress source = near.channel.localAddress();
        near.channel.config().setSoLinger(30);
        ChannelFuture written = near.channel.writeAndFlush(Unpooled.wrappedBuffer(bytes));
        boolean sent = succeeds(written);
        eventually(
                "the connection is accepted or reset",
                () -> !near.channel.isOpen()
                        || accepted.stream().anyMatch(far -> source.equals(far.channel.remoteAddress())));
        boolean reset = !near.channel.isOpen();
        assertThat(near.channel.close().await().cause()).isNull();
        if (reset) {
            assertThat(!sent || near.failure.isDone()).as("it failed aloud").isTrue();
            return false;
        }
        Recorder far = accept();
        while (!source.equals(far.channel.remoteAddress())) {
            far = accept();
        }
        byte[] arrived = far.takeToTheEnd();
        assertThat(arrived).isEqualTo(Arrays.copyOf(bytes, far.failure.isDone() ? arrived.length : bytes.length));
        return sent && !far.failure.isDone();
    }
}
