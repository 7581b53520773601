import io.github.verbs4j.netty.RdmaIoHandler;
import io.github.verbs4j.netty.RdmaOrTcpServerSocketChannel;
import io.github.verbs4j.netty.RdmaOrTcpSocketChannel;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import reactor.netty.resources.LoopResources;

/** All that Reactor Netty needs to run on RDMA. */
record ReactorOverRdma(EventLoopGroup loops) implements LoopResources {
    ReactorOverRdma() {
        this(new MultiThreadIoEventLoopGroup(RdmaIoHandler.newFactory()));
    }

    @Override
    public EventLoopGroup onServer(boolean useNative) {
        return loops;
    }

    @Override
    public <C extends Channel> C onChannel(Class<C> type, EventLoopGroup group) {
        if (type == SocketChannel.class) {
            return type.cast(new RdmaOrTcpSocketChannel());
        }
        return type == ServerSocketChannel.class
                ? type.cast(new RdmaOrTcpServerSocketChannel())
                : LoopResources.super.onChannel(type, group);
    }
}
