package io.github.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.stream.StreamStatistics;
import io.github.verbs4j.testing.Model;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.DatagramPacket;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** NIO channels on an RDMA event loop, and the channels that are either. */
class FallbackTest extends ChannelFixture {
    private static final InetSocketAddress LOOPBACK = new InetSocketAddress("127.0.0.1", 0);

    private Channel listen(boolean canRdma) throws InterruptedException {
        return new ServerBootstrap()
                .group(loops.acceptor, loops.servers)
                .channel(canRdma ? RdmaOrTcpServerSocketChannel.class : NioServerSocketChannel.class)
                .childHandler(server.config().childHandler())
                .bind(LOOPBACK)
                .sync()
                .channel();
    }

    private Bootstrap client(boolean canRdma) {
        return new Bootstrap()
                .group(loops.clients)
                .channel(canRdma ? RdmaOrTcpSocketChannel.class : NioSocketChannel.class);
    }

    private Recorder connect(boolean canRdma, SocketAddress address) throws InterruptedException {
        Recorder recorder = new Recorder();
        client(canRdma).handler(recorder).connect(address).sync();
        return recorder;
    }

    @ParameterizedTest(name = "server can: {0}, client can: {1}")
    @CsvSource({"true, true", "true, false", "false, true", "false, false"})
    void aConnectionIsOnRdmaOnlyIfBothEndsCanAndHasTcpsAddresses(boolean serverCan, boolean clientCan)
            throws Exception {
        StreamStatistics before = StreamStatistics.snapshot();
        Channel listener = listen(serverCan);
        Recorder near = connect(clientCan, listener.localAddress());
        Recorder far = accept();
        assertCarries(near, far, 1 << 20);
        assertCarries(far, near, 100);
        StreamStatistics after = StreamStatistics.snapshot();
        boolean onRdma = serverCan && clientCan;
        assertThat(after.bytesReceived() - before.bytesReceived()).isEqualTo(onRdma ? (1 << 20) + 100 : 0);
        assertThat(after.tcpConnections() - before.tcpConnections()).isEqualTo(serverCan == clientCan ? 0 : 1);
        assertThat(near.channel instanceof RdmaOrTcpSocketChannel either && either.isOnRdma())
                .isEqualTo(onRdma);
        assertThat(near.channel.remoteAddress())
                .isEqualTo(listener.localAddress())
                .isEqualTo(far.channel.localAddress());
        assertThat(near.channel.localAddress()).isEqualTo(far.channel.remoteAddress());
    }

    @Test
    void aShortWriteIsTakenWholeAndArrivesThoughTheChannelClosesAtOnce() throws Exception {
        Recorder near = connect(true, listen(true).localAddress());
        byte[] bytes = random(100_000, 1);
        near.channel.eventLoop().execute(() -> {
            near.channel.writeAndFlush(Unpooled.wrappedBuffer(bytes));
            near.channel.close();
        });
        assertThat(accept().take(bytes.length)).isEqualTo(bytes);
    }

    @Test
    void aRefusalIsNios() throws Exception {
        Channel gone = listen(true);
        SocketAddress nobody = gone.localAddress();
        gone.close().sync();
        var connecting = client(true)
                .handler(new ChannelInboundHandlerAdapter())
                .connect(nobody)
                .await();
        assertThat(connecting.cause()).isInstanceOf(ConnectException.class);
        assertThat(connecting.channel().closeFuture().await(PATIENCE.toMillis()))
                .isTrue();
    }

    @Test
    void aLoopThatSleepsAmongNioChannelsWakesForBothKinds() throws Exception {
        Recorder near = connect(listen().localAddress());
        Recorder far = accept();
        CompletableFuture<Integer> received = new CompletableFuture<>();
        Channel udp = new Bootstrap()
                .group(loops.servers)
                .channel(NioDatagramChannel.class)
                .handler(new SimpleChannelInboundHandler<DatagramPacket>() {
                    @Override
                    protected void channelRead0(ChannelHandlerContext context, DatagramPacket packet) {
                        received.complete(packet.content().readInt());
                    }
                })
                .bind(LOOPBACK)
                .sync()
                .channel();
        udp.writeAndFlush(new DatagramPacket(Unpooled.copyInt(7), (InetSocketAddress) udp.localAddress()));
        assertThat(result(received)).isEqualTo(7);
        // A loop wakes by itself once a second, so lost wake-ups would take these past the patience.
        result(inBackground(() -> {
            for (int i = 0; i < 100; i++) {
                Thread.sleep(2);
                assertCarries(near, far, 10);
            }
            return null;
        }));
        Loops.stop(loops.servers).sync();
        assertThat(udp.isOpen() || far.channel.isOpen()).isFalse();
    }

    @Test
    void itIsAvailableOnlyIfAConnectionCouldBeMade() {
        assertThat(Rdma.isAvailable()).isTrue();
        Model.setPortActive(false);
        assertThat(Rdma.unavailabilityCause()).hasMessageContaining("No RDMA port is active");
        Model.setPortActive(true);
        Model.setLockedMemoryLimit(64 << 10);
        assertThat(Rdma.unavailabilityCause()).hasMessageContaining("ulimit -l");
        Model.setLockedMemoryLimit(-1);
        assertThat(Rdma.isAvailable()).isTrue();
    }
}
