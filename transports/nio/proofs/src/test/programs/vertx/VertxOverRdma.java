import io.github.verbs4j.netty.RdmaIoHandler;
import io.github.verbs4j.netty.RdmaOrTcpServerSocketChannel;
import io.github.verbs4j.netty.RdmaOrTcpSocketChannel;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.ServerChannel;
import io.vertx.core.impl.transports.NioTransport;
import io.vertx.core.transport.Transport;

/** All that Vert.x needs to run on RDMA. */
final class VertxOverRdma extends NioTransport implements Transport {
    @Override
    public IoHandlerFactory ioHandlerFactory() {
        return RdmaIoHandler.newFactory();
    }

    @Override
    public ChannelFactory<? extends Channel> channelFactory(boolean unix) {
        return unix ? super.channelFactory(true) : RdmaOrTcpSocketChannel::new;
    }

    @Override
    public ChannelFactory<? extends ServerChannel> serverChannelFactory(boolean unix) {
        return unix ? super.serverChannelFactory(true) : RdmaOrTcpServerSocketChannel::new;
    }

    @Override
    public String name() {
        return "rdma";
    }

    @Override
    public boolean available() {
        return true;
    }

    @Override
    public Throwable unavailabilityCause() {
        return null;
    }

    @Override
    public NioTransport implementation() {
        return this;
    }
}
