package io.github.verbs4j.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.EventLoop;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.util.concurrent.Future;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** An event loop for a server, one for its connections, and one for their clients. */
final class Loops implements AutoCloseable {
    /** The address that the model and the VM give their device. */
    static final InetSocketAddress ANY_PORT = new InetSocketAddress("192.0.2.1", 0);

    final EventLoop acceptor;
    final EventLoop servers;
    final EventLoop clients;

    Loops() {
        this(RdmaIoHandler.newFactory());
    }

    Loops(IoHandlerFactory handlers) {
        acceptor = new MultiThreadIoEventLoopGroup(1, handlers).next();
        servers = new MultiThreadIoEventLoopGroup(1, handlers).next();
        clients = new MultiThreadIoEventLoopGroup(1, handlers).next();
    }

    ServerBootstrap server() {
        return new ServerBootstrap().group(acceptor, servers).channel(RdmaServerSocketChannel.class);
    }

    Bootstrap client() {
        return new Bootstrap().group(clients).channel(RdmaSocketChannel.class);
    }

    static Future<?> stop(EventLoop loop) {
        return loop.parent().shutdownGracefully(0, 30, TimeUnit.SECONDS);
    }

    @Override
    public void close() {
        Stream.of(acceptor, servers, clients).map(Loops::stop).toList().forEach(Future::syncUninterruptibly);
    }
}
