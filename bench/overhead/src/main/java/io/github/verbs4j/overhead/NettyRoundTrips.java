package io.github.verbs4j.overhead;

import io.github.verbs4j.netty.RdmaIoHandler;
import io.github.verbs4j.netty.RdmaServerSocketChannel;
import io.github.verbs4j.netty.RdmaSocketChannel;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ManualIoEventLoop;
import java.util.ArrayList;
import java.util.List;

/** As {@link Streams.RoundTrips}, through pipelines that echo, on an event loop that this thread turns. */
final class NettyRoundTrips extends ChannelInboundHandlerAdapter implements Workload {
    private final ManualIoEventLoop loop = new ManualIoEventLoop(Thread.currentThread(), RdmaIoHandler.newFactory());
    private final List<Channel> channels = new ArrayList<>();
    private int echoed;

    NettyRoundTrips() {
        // A Netty channel does not tell its data path, but all the streams of a JVM have the same.
        Streams _ = new Streams.RoundTrips();
        ChannelFuture bound = new ServerBootstrap()
                .group(loop)
                .channel(RdmaServerSocketChannel.class)
                .childHandler(this)
                .bind(Card.ADDRESS);
        while (!bound.isDone()) {
            loop.runNow();
        }
        Bootstrap clients =
                new Bootstrap().group(loop).channel(RdmaSocketChannel.class).handler(this);
        for (int i = 0; i < Streams.COUNT; i++) {
            ChannelFuture _ =
                    clients.connect(bound.syncUninterruptibly().channel().localAddress());
        }
        while (channels.size() < 2 * Streams.COUNT) {
            loop.runNow();
        }
        for (Channel channel : channels) {
            ChannelFuture _ =
                    channel.writeAndFlush(channel.alloc().directBuffer(SIZE).writeZero(SIZE));
        }
    }

    @Override
    public boolean isSharable() {
        return true;
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        channels.add(context.channel());
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        echoed++;
        ChannelFuture _ = context.writeAndFlush(message, context.voidPromise());
    }

    @Override
    public void complete() {
        Card.progress();
    }

    @Override
    public void run() {
        echoed = 0;
        // Only a stream that has cooled, as after a pause, needs a second turn.
        while (echoed < channels.size()) {
            loop.runNow();
        }
    }
}
