package io.github.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.netty.ObservedChannel.Observations;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.ServerChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.ReferenceCounted;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** The two ends of a connection on either transport, and the event loop of both. */
final class ComparedConnection implements AutoCloseable {
    final SteppedLoop stepped;
    final InetSocketAddress anyPort;
    final Channel listener;

    /** The client, and once it has connected, the accepted channel. */
    final List<ObservedChannel> ends = new ArrayList<>();

    ComparedConnection(
            SteppedLoop stepped,
            InetSocketAddress anyPort,
            Class<? extends ServerChannel> serverType,
            Supplier<SocketChannel> clients) {
        this.stepped = stepped;
        this.anyPort = anyPort;
        listener = stepped.await(new ServerBootstrap()
                        .group(stepped.loop)
                        .channel(serverType)
                        .childOption(ChannelOption.TCP_NODELAY, true)
                        .childHandler(new ChannelInitializer<SocketChannel>() {
                            @Override
                            protected void initChannel(SocketChannel child) {
                                ends.add(new ObservedChannel(child));
                            }
                        })
                        .bind(anyPort))
                .channel();
        ends.add(new ObservedChannel(clients.get()));
        assertThat(stepped.await(stepped.loop.register(ends.getFirst().channel)).cause())
                .isNull();
    }

    List<Observations> observations() {
        return ends.stream().map(ObservedChannel::observations).toList();
    }

    @Override
    public void close() {
        stepped.await(listener.close());
        for (ObservedChannel end : ends) {
            stepped.await(end.channel.close());
            end.written.stream().filter(shared -> shared.refCnt() > 0).forEach(ReferenceCounted::release);
        }
    }
}
