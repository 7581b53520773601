package io.github.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.DeviceFixture;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rig's agent chooses RDMA for 127.0.0.1, and not for 127.0.0.2. */
@Tag("agent")
class FallbackUnderAgentTest {
    @ParameterizedTest
    @CsvSource({"127.0.0.1, true", "127.0.0.2, false"})
    void channelsTellWhatTheAgentHasChosen(String host, boolean onRdma) throws Exception {
        EventLoopGroup loops = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory());
        try {
            CompletableFuture<Boolean> accepted = new CompletableFuture<>();
            Channel listener = new ServerBootstrap()
                    .group(loops)
                    .channel(RdmaOrTcpServerSocketChannel.class)
                    .childHandler(new ChannelInboundHandlerAdapter() {
                        @Override
                        public void channelActive(ChannelHandlerContext context) {
                            accepted.complete(((RdmaOrTcpSocketChannel) context.channel()).isOnRdma());
                        }
                    })
                    .bind(new InetSocketAddress(host, 0))
                    .sync()
                    .channel();
            RdmaOrTcpSocketChannel client = (RdmaOrTcpSocketChannel) new Bootstrap()
                    .group(loops)
                    .channel(RdmaOrTcpSocketChannel.class)
                    .handler(new ChannelInboundHandlerAdapter())
                    .connect(listener.localAddress())
                    .sync()
                    .channel();

            assertThat(client.isOnRdma()).isEqualTo(onRdma);
            assertThat(DeviceFixture.result(accepted)).isEqualTo(onRdma);
            client.close().sync();
            assertThat(client.isOnRdma()).isFalse();
        } finally {
            loops.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync();
        }
    }
}
