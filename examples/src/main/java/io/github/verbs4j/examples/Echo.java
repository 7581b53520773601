package io.github.verbs4j.examples;

import io.github.verbs4j.stream.RdmaChannel;
import io.github.verbs4j.stream.RdmaServerChannel;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Sends a line over a stream, and prints its echo. Its argument is the IP address of an RDMA device. */
public final class Echo {
    private Echo() {}

    public static void main(String[] arguments) throws Exception {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
                RdmaServerChannel server = RdmaServerChannel.listen(new InetSocketAddress(arguments[0], 0))) {
            Future<Long> echoed = threads.submit(() -> echo(server));
            call(server.localAddress());
            System.out.println(echoed.get() + " bytes were echoed");
        }
    }

    private static long echo(RdmaServerChannel server) throws IOException {
        try (RdmaChannel client = server.accept()) {
            return client.inputStream().transferTo(client.outputStream());
        }
    }

    private static void call(InetSocketAddress address) throws IOException {
        try (RdmaChannel channel = RdmaChannel.connect(address)) {
            channel.outputStream().write("Hello, RDMA".getBytes(StandardCharsets.UTF_8));
            channel.shutdownOutput();
            System.out.println(new String(channel.inputStream().readAllBytes(), StandardCharsets.UTF_8));
        }
    }
}
