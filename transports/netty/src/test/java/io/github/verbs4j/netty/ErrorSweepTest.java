package io.github.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.stream.internal.Lease;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Probe;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.SiteSweep;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.concurrent.Future;
import java.io.ByteArrayOutputStream;
import java.lang.StackWalker.StackFrame;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Throws an {@link Error} at each place in the transport in turn. One connection may then fail, aloud. The other must
 * go on, and neither may end cleanly with bytes wrong or missing.
 */
@OnRig(Rig.MODEL)
@Tag("soak")
@Tag("one-path")
class ErrorSweepTest {
    /** One end of a connection. It gives up at the first failure of which it hears. */
    static final class End extends SimpleChannelInboundHandler<ByteBuf> {
        final SocketChannel channel;
        final ByteArrayOutputStream received = new ByteArrayOutputStream();
        final List<Future<?>> calls = new ArrayList<>();
        boolean inputEnded;
        boolean failed;

        End(SocketChannel channel) {
            this.channel = channel;
            channel.config().setAllowHalfClosure(true);
            channel.pipeline().addLast(this);
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
            received.writeBytes(ByteBufUtil.getBytes(bytes));
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            inputEnded |= event == ChannelInputShutdownEvent.INSTANCE && !failed;
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            resetSoon();
        }

        void expect(ChannelFuture call) {
            if (call.cause() != null) {
                // A write that was refused would leave a gap before the next.
                reset();
            }
            calls.add(call.addListener(_ -> {
                if (!call.isSuccess()) {
                    resetSoon();
                }
            }));
        }

        /** Whatever the transport does about a failure comes first. */
        private void resetSoon() {
            failed = true;
            channel.eventLoop().execute(this::reset);
        }

        private void reset() {
            failed = true;
            SiteSweep.spare(() -> channel.config().setSoLinger(0));
            channel.close();
        }

        boolean isOver() {
            return channel.closeFuture().isDone() && calls.stream().allMatch(Future::isDone);
        }
    }

    /** Two connections on one event loop. Each client sends a request and half-closes, and is sent a reply. */
    static final class Exchanges {
        private static final byte[] TEXT = DeviceFixture.random(40_000, 1);
        private static final int PART = TEXT.length / 4;
        private static final Set<String> PASSED_OVER = ConcurrentHashMap.newKeySet();
        private static final Pattern GUARDED_BY_NETTY =
                Pattern.compile("call netty/.*\\.do(Bind|BeginRead|Write|Close)");
        private static final Pattern TRANSPORT = Pattern.compile(
                "io\\.github\\.verbs4j\\.(netty\\.(?!ErrorSweepTest)|stream\\.internal\\.StreamSelector).*");

        private final SteppedLoop stepped = SiteSweep.spared(() -> new SteppedLoop(RdmaIoHandler.newFactory()));
        private final List<End> clients = new ArrayList<>();
        private final List<End> servers = new ArrayList<>();
        private final Path file;

        Exchanges(Path file) {
            this.file = file;
        }

        public static void main(String[] arguments) throws Exception {
            System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "error");
            Path file = Files.write(Files.createTempFile("text", null), TEXT);
            try {
                int sites = new SiteSweep(_ -> true, Exchanges::isSwept).run(() -> new Exchanges(file).run());
                assertThat(sites).isGreaterThan(300);
            } finally {
                Files.delete(file);
            }
            DeviceFixture.eventually("every stream is freed", Lease::closeIfIdle);
        }

        /** Of the streams, which have sweeps of their own, only the selector and the calls into them are swept. */
        private static boolean isSwept(String site) {
            // Netty ends an event loop whatever its handler's destroy throws.
            if (PASSED_OVER.contains(site) || site.contains("RdmaIoHandler.destroy")) {
                return false;
            }
            boolean swept = site.contains(" in ")
                    ? site.contains(" in netty/") || site.contains(" in stream/internal/StreamSelector")
                    : GUARDED_BY_NETTY.matcher(site).matches() || isEnteredFromTheTransport();
            if (!swept) {
                PASSED_OVER.add(site);
            }
            return swept;
        }

        /** An error on entering from anywhere else is thrown in the caller's frame, and is the caller's to handle. */
        private static boolean isEnteredFromTheTransport() {
            return StackWalker.getInstance()
                    .walk(frames -> frames.map(StackFrame::getClassName)
                            .dropWhile(name -> !name.equals(Probe.class.getName()))
                            .skip(2)
                            .findFirst())
                    .filter(caller -> TRANSPORT.matcher(caller).matches())
                    .isPresent();
        }

        private void run() throws Exception {
            try (stepped) {
                SocketAddress address = listen();
                for (int connection = 0; connection < 2; connection++) {
                    End client = SiteSweep.spared(() -> new End(new RdmaSocketChannel()));
                    clients.add(client);
                    client.expect(stepped.await(SiteSweep.repeat(() -> stepped.loop.register(client.channel))));
                    client.expect(client.channel.bind(Loops.ANY_PORT));
                    client.expect(stepped.await(client.channel.connect(address)));
                    send(client);
                    client.expect(SiteSweep.repeat(client.channel::shutdownOutput));
                }
                assertThat(stepped.runUntil(this::advance))
                        .as("every channel closes")
                        .isTrue();
            }
            check();
        }

        private SocketAddress listen() throws Exception {
            ServerBootstrap server = new ServerBootstrap()
                    .group(stepped.loop)
                    .channelFactory(() -> SiteSweep.spared(RdmaServerSocketChannel::new))
                    .childOption(ChannelOption.SO_LINGER, 30)
                    .childHandler(new ChannelInitializer<SocketChannel>() {
                        @Override
                        protected void initChannel(SocketChannel child) {
                            SiteSweep.spare(() -> servers.add(new End(child)));
                        }
                    });
            ChannelFuture bound = stepped.await(SiteSweep.repeat(() -> server.bind(Loops.ANY_PORT)));
            Channel listener = (bound.isSuccess() ? bound : stepped.await(server.bind(Loops.ANY_PORT))).channel();
            return SiteSweep.spared(listener::localAddress);
        }

        private void send(End end) {
            SocketChannel channel = end.channel;
            end.expect(channel.writeAndFlush(Unpooled.wrappedBuffer(TEXT, 0, 100)));
            end.expect(channel.write(channel.alloc().directBuffer().writeBytes(TEXT, 100, PART - 100)));
            end.expect(channel.write(Unpooled.wrappedBuffer(
                    Unpooled.directBuffer().writeBytes(TEXT, PART, 100),
                    Unpooled.directBuffer().writeBytes(TEXT, PART + 100, PART - 100))));
            end.expect(channel.writeAndFlush(new DefaultFileRegion(file.toFile(), 2 * PART, 2 * PART)));
        }

        /** Makes the calls that are due, and returns whether all is over. */
        private boolean advance() {
            // After a failure a bootstrap stops accepting for a second.
            stepped.clock.advance(1, TimeUnit.SECONDS);
            for (End server : servers) {
                if (server.inputEnded && server.calls.isEmpty()) {
                    send(server);
                    server.expect(server.channel.close());
                }
            }
            for (End client : clients) {
                if (client.inputEnded && SiteSweep.spared(client.channel::isOpen)) {
                    client.expect(client.channel.close());
                }
            }
            return clients.stream().allMatch(End::isOver) && servers.stream().allMatch(End::isOver);
        }

        private void check() {
            for (List<End> ends : List.of(clients, servers)) {
                for (End end : ends) {
                    byte[] received = end.received.toByteArray();
                    assertThat(received).isEqualTo(Arrays.copyOf(TEXT, end.inputEnded ? TEXT.length : received.length));
                    assertThat(end.inputEnded || end.failed)
                            .as("it ended or failed aloud")
                            .isTrue();
                }
                assertThat(ends).anyMatch(end -> !end.failed);
            }
        }
    }

    @Test
    void whereverItFailsAChannelGoesOnOrFailsAloudAndTheOthersGoOn() throws Exception {
        Child.runWithProbes(Exchanges.class);
    }
}
