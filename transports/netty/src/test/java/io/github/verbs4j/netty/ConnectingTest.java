package io.github.verbs4j.netty;

import static io.netty.channel.ChannelOption.AUTO_READ;
import static io.netty.channel.ChannelOption.CONNECT_TIMEOUT_MILLIS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.Listener;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.local.LocalAddress;
import io.netty.channel.nio.NioIoHandler;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What Netty's own tests of connecting and accepting can show only with a TCP peer or an outside address. */
class ConnectingTest extends ChannelFixture {
    @Test
    void isAvailableWithADevice() {
        assertThat(Rdma.unavailabilityCause()).isNull();
        assertThat(Rdma.isAvailable()).isTrue();
        Rdma.ensureAvailability();
    }

    @ParameterizedTest
    @CsvSource({"2001:db8::1, 2001:db8::1", "0.0.0.0, 192.0.2.1", "::, 2001:db8::1"})
    void servesIpv6AndTheWildcards(String bound, String dialled) throws Exception {
        InetSocketAddress address =
                (InetSocketAddress) server.bind(bound, 0).sync().channel().localAddress();
        Recorder near = connect(new InetSocketAddress(dialled, address.getPort()));
        Recorder far = accept();
        assertThat(far.channel.localAddress()).isEqualTo(near.channel.remoteAddress());
        assertThat(far.channel.remoteAddress()).isEqualTo(near.channel.localAddress());
        assertCarries(near, far, 100);
    }

    @Test
    void bindingNamesWhatIsWrongWithTheAddress() throws Exception {
        SocketAddress taken = listen().localAddress();
        assertThatThrownBy(() -> server.bind(taken).sync()).isInstanceOf(BindException.class);
        assertThatThrownBy(() -> server.bind("127.0.0.1", 0).sync())
                .isInstanceOf(BindException.class)
                .hasMessageContaining("loopback");
        assertThatThrownBy(() -> server.bind(InetSocketAddress.createUnresolved("somewhere", 1))
                        .sync())
                .isInstanceOf(UnresolvedAddressException.class);
        assertThatThrownBy(() -> connect(new LocalAddress("local")))
                .isInstanceOf(UnsupportedAddressTypeException.class);
    }

    @Test
    void aClientHoldsItsPortFromBindingOn() throws Exception {
        SocketAddress address = listen().localAddress();
        Recorder near = new Recorder();
        client.handler(near).bind(Loops.ANY_PORT).sync();
        InetSocketAddress bound = near.channel.localAddress();
        assertThat(bound.getPort()).isPositive();
        assertThat(client.handler(new Recorder()).bind(bound).await().cause()).isInstanceOf(BindException.class);

        assertThat(client.handler(new Recorder())
                        .connect(address, bound)
                        .await()
                        .cause())
                .isInstanceOf(BindException.class);

        near.channel.connect(address).sync();
        assertThat(accept().channel.remoteAddress()).isEqualTo(bound);
    }

    @Test
    void theHostNameThatWasDialledIsKeptEvenAfterClosing() throws Exception {
        InetSocketAddress bound = (InetSocketAddress) listen().localAddress();
        InetAddress named =
                InetAddress.getByAddress("store.example", bound.getAddress().getAddress());
        Recorder near = connect(new InetSocketAddress(named, bound.getPort()));
        accept();
        near.channel.close().sync();
        assertThat(near.channel.remoteAddress().getHostString()).isEqualTo("store.example");
    }

    @Test
    void aPeerThatNeverAnswersTimesOut() throws Exception {
        try (ConnectionManager manager = ConnectionManager.open(domain)) {
            SocketAddress silent = manager.listen(Loops.ANY_PORT).localAddress();
            ChannelFuture connecting = client.option(CONNECT_TIMEOUT_MILLIS, 100)
                    .handler(new Recorder())
                    .connect(silent);
            assertThat(connecting.await().cause()).isInstanceOf(ConnectTimeoutException.class);
            connecting.channel().closeFuture().sync();
        }
    }

    @Test
    void cancellingAConnectClosesTheChannelAndClosingFailsTheConnect() throws Exception {
        try (ConnectionManager manager = ConnectionManager.open(domain)) {
            Listener silent = manager.listen(Loops.ANY_PORT);
            client.option(CONNECT_TIMEOUT_MILLIS, 0);

            ChannelFuture cancelled = client.handler(new Recorder()).connect(silent.localAddress());
            silent.requests().await(PATIENCE).orElseThrow();
            assertThat(cancelled
                            .channel()
                            .connect(silent.localAddress())
                            .await()
                            .cause())
                    .isInstanceOf(ConnectionPendingException.class);
            assertThat(cancelled.cancel(false)).isTrue();
            cancelled.channel().closeFuture().sync();

            ChannelFuture closed = client.handler(new Recorder()).connect(silent.localAddress());
            silent.requests().await(PATIENCE).orElseThrow();
            closed.channel().close().sync();
            assertThat(closed.await().cause()).isInstanceOf(ClosedChannelException.class);
        }
    }

    @Test
    void withoutAutoReadAServerAcceptsOnlyWhenAsked() throws Exception {
        server.option(AUTO_READ, false);
        Channel listener = listen();
        Recorder first = connect(listener.localAddress());
        assertThat(accepted.poll(MOMENT.toMillis(), TimeUnit.MILLISECONDS)).isNull();

        listener.read();
        assertCarries(first, accept(), 10);
        // More than one round of accepting takes.
        for (int i = 0; i < 20; i++) {
            connect(listener.localAddress());
        }
        assertThat(accepted.poll(MOMENT.toMillis(), TimeUnit.MILLISECONDS)).isNull();

        listener.config().setAutoRead(true);
        for (int i = 0; i < 20; i++) {
            assertThat(accept().channel.parent()).isSameAs(listener);
        }
    }

    @Test
    void anEventLoopOfAnotherTransportIsRefused() throws Exception {
        EventLoopGroup nio = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
        Channel either = new RdmaOrTcpSocketChannel();
        try {
            assertThat(nio.register(new RdmaSocketChannel()).cause()).hasMessageContaining("incompatible event loop");
            assertThat(nio.register(either).cause()).hasMessageContaining("incompatible event loop");
        } finally {
            either.unsafe().closeForcibly();
            nio.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync();
        }
    }
}
