import io.github.verbs4j.netty.RdmaIoHandler;
import io.github.verbs4j.netty.RdmaOrTcpServerSocketChannel;
import io.github.verbs4j.netty.RdmaOrTcpSocketChannel;
import io.grpc.ManagedChannel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightGrpcUtils;
import org.apache.arrow.flight.FlightProducer;
import org.apache.arrow.flight.FlightServer;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.grpc.NettyClientBuilder;
import org.apache.arrow.memory.BufferAllocator;

/** All that Arrow Flight needs to run on RDMA. */
record FlightOverRdma(EventLoopGroup loops) {
    FlightOverRdma() {
        this(new MultiThreadIoEventLoopGroup(RdmaIoHandler.newFactory()));
    }

    FlightServer.Builder server(BufferAllocator allocator, Location location, FlightProducer producer) {
        return FlightServer.builder(allocator, location, producer)
                .transportHint("netty.channelType", RdmaOrTcpServerSocketChannel.class)
                .transportHint("netty.bossEventLoopGroup", loops)
                .transportHint("netty.workerEventLoopGroup", loops);
    }

    FlightClient client(BufferAllocator allocator, Location location) {
        ManagedChannel channel = new NettyClientBuilder(allocator, location)
                .build()
                .channelType(RdmaOrTcpSocketChannel.class)
                .eventLoopGroup(loops)
                .build();
        return FlightGrpcUtils.createFlightClient(allocator, channel);
    }
}
