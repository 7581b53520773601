package org.example.grpc;

import io.github.verbs4j.netty.RdmaIoHandler;
import io.github.verbs4j.netty.RdmaServerSocketChannel;
import io.github.verbs4j.netty.RdmaSocketChannel;
import io.grpc.ChannelCredentials;
import io.grpc.ServerCredentials;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;

/** All that gRPC needs to run on RDMA: event loops, and the two types of channel. */
final class GrpcOverRdma implements AutoCloseable {
    private final EventLoopGroup loops = new MultiThreadIoEventLoopGroup(2, RdmaIoHandler.newFactory());

    NettyServerBuilder server(InetSocketAddress address, ServerCredentials credentials) {
        return NettyServerBuilder.forAddress(address, credentials)
                .channelType(RdmaServerSocketChannel.class)
                .bossEventLoopGroup(loops)
                .workerEventLoopGroup(loops);
    }

    NettyChannelBuilder client(InetSocketAddress server, ChannelCredentials credentials) {
        return NettyChannelBuilder.forAddress(server, credentials)
                .channelType(RdmaSocketChannel.class, InetSocketAddress.class)
                .eventLoopGroup(loops);
    }

    /** Closes every connection that is left. gRPC does not stop event loops that it was given. */
    @Override
    public void close() {
        loops.shutdownGracefully(0, 10, TimeUnit.SECONDS).syncUninterruptibly();
    }
}
