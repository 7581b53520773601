import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;

/** Sends a file in messages of up to 1 MiB, and saves the answers meanwhile. Arguments: PORT FILE ANSWERS */
final class EchoClient {
    private EchoClient() {}

    static void main(String[] arguments) throws Exception {
        ManagedChannel channel = NettyChannelBuilder.forAddress(
                        new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])))
                .usePlaintext()
                .build();
        BlockingClientCall<byte[], byte[]> call =
                ClientCalls.blockingBidiStreamingCall(channel, EchoServer.ECHO, CallOptions.DEFAULT);
        FutureTask<Void> sender = new FutureTask<>(() -> send(Path.of(arguments[1]), call));
        Thread.ofPlatform().daemon().start(sender);
        try (OutputStream answers = Files.newOutputStream(Path.of(arguments[2]))) {
            while (call.hasNext()) {
                answers.write(call.read());
            }
        }
        sender.get();
        channel.shutdown();
    }

    private static Void send(Path file, BlockingClientCall<byte[], byte[]> call) throws Exception {
        try (InputStream input = Files.newInputStream(file)) {
            for (int i = 0; input.available() > 0; i++) {
                call.write(input.readNBytes(1 << (i % 21)));
            }
        } finally {
            call.halfClose();
        }
        return null;
    }
}
