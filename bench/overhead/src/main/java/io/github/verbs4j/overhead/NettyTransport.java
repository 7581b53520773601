package io.github.verbs4j.overhead;

import io.github.verbs4j.netty.RdmaIoHandler;
import io.github.verbs4j.netty.RdmaServerSocketChannel;
import io.github.verbs4j.netty.RdmaSocketChannel;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Locale;

/** All that differs between an echo on verbs4j and one on loopback TCP. Every option but the allocator is a default. */
enum NettyTransport {
    RDMA,
    NIO,
    EPOLL;

    IoHandlerFactory handlers() {
        return switch (this) {
            case RDMA -> RdmaIoHandler.newFactory();
            case NIO -> NioIoHandler.newFactory();
            case EPOLL -> EpollIoHandler.newFactory();
        };
    }

    /** Starts a server that echoes. */
    ChannelFuture bind(EventLoopGroup loop) {
        return new ServerBootstrap()
                .group(loop)
                .channel(
                        switch (this) {
                            case RDMA -> RdmaServerSocketChannel.class;
                            case NIO -> NioServerSocketChannel.class;
                            case EPOLL -> EpollServerSocketChannel.class;
                        })
                .childOption(ChannelOption.ALLOCATOR, ByteBufAllocator.DEFAULT)
                .childHandler(new EchoHandler.Server())
                .bind(this == RDMA ? Card.ADDRESS : new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    }

    ChannelFuture connect(EventLoopGroup loop, Channel listener, ChannelHandler client) {
        return new Bootstrap()
                .group(loop)
                .channel(
                        switch (this) {
                            case RDMA -> RdmaSocketChannel.class;
                            case NIO -> NioSocketChannel.class;
                            case EPOLL -> EpollSocketChannel.class;
                        })
                .option(ChannelOption.ALLOCATOR, ByteBufAllocator.DEFAULT)
                .handler(client)
                .connect(listener.localAddress());
    }

    String variant() {
        return name().toLowerCase(Locale.ROOT);
    }
}
