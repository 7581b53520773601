package io.github.verbs4j.agent;

import static io.github.verbs4j.testing.DeviceFixture.MOMENT;
import static io.github.verbs4j.testing.DeviceFixture.inBackground;
import static io.github.verbs4j.testing.DeviceFixture.random;
import static io.github.verbs4j.testing.DeviceFixture.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import io.github.verbs4j.testing.Agent;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BlockingTest extends UnderAgent {
    @ParameterizedTest(name = "{0}, virtual: {1}, interrupted: {2}")
    @CsvSource({
        "read, false, false", "read, false, true", "read, true, false", "read, true, true",
        "write, false, false", "write, false, true", "write, true, false", "write, true, true",
        "accept, false, false", "accept, false, true", "accept, true, false", "accept, true, true"
    })
    void closingOrAnInterruptEndsABlockedCall(String call, boolean virtual, boolean interrupted) throws Exception {
        SocketChannel client = connectByRdma().client();
        ServerSocketChannel listener = listen(Agent.RDMA_HOST);
        FutureTask<?> task = new FutureTask<>(() -> switch (call) {
            case "read" -> client.read(ByteBuffer.allocate(1));
            case "write" -> client.write(ByteBuffer.allocate(8 << 20));
            default -> listener.accept();
        });
        Thread thread = (virtual ? Thread.ofVirtual() : Thread.ofPlatform()).start(task);
        assertThat(thread.join(MOMENT)).isFalse();
        var channel = call.equals("accept") ? listener : client;
        if (interrupted) {
            thread.interrupt();
        } else {
            channel.close();
        }
        assertThatThrownBy(() -> result(task))
                .cause()
                .isExactlyInstanceOf(interrupted ? ClosedByInterruptException.class : AsynchronousCloseException.class);
        assertThat(channel.isOpen()).isFalse();
    }

    @Test
    void timeoutsLeaveASocketUsable() throws Exception {
        ServerSocket listener = closeLater(new ServerSocket(0, 0, Agent.RDMA_HOST));
        listener.setSoTimeout(20);
        assertThatThrownBy(listener::accept).isInstanceOf(SocketTimeoutException.class);
        listener.setSoTimeout(0);
        Socket client = closeLater(new Socket(Agent.RDMA_HOST, listener.getLocalPort()));
        client.setSoTimeout(20);
        assertThatThrownBy(client.getInputStream()::read).isInstanceOf(SocketTimeoutException.class);
        closeLater(listener.accept()).getOutputStream().write(7);
        client.setSoTimeout(0);
        assertThat(client.getInputStream().read()).isEqualTo(7);
        assertThatThrownBy(() -> client.sendUrgentData(1))
                .isInstanceOf(SocketException.class)
                .hasMessageContaining("RDMA");
    }

    @ParameterizedTest
    @CsvSource({"INET, false", "INET, true", "INET6, false", "INET6, true"})
    void bothEndsReportTheSameTcpAddresses(StandardProtocolFamily family, boolean bound) throws Exception {
        ServerSocketChannel listener = listen(Agent.RDMA_HOST);
        SocketChannel client = closeLater(SocketChannel.open(family));
        int port = bound ? client.bind(null).socket().getLocalPort() : 0;
        client.connect(listener.getLocalAddress());
        SocketChannel server = closeLater(listener.accept());
        assertThat(carry(client, server, 10)).isEqualTo(10);
        assertThat(client.getLocalAddress()).isEqualTo(server.getRemoteAddress());
        assertThat(client.getRemoteAddress())
                .isEqualTo(server.getLocalAddress())
                .isEqualTo(listener.getLocalAddress());
        assertThat(port).isIn(0, client.socket().getLocalPort());
        assertThat(client.socket().getReuseAddress()).isFalse();
    }

    @Test
    void aListenerCanBeOpenedAgainAtOnce() throws Exception {
        ServerSocketChannel first = listen(Agent.RDMA_HOST);
        InetSocketAddress address = (InetSocketAddress) first.getLocalAddress();
        SocketChannel unaccepted = closeLater(SocketChannel.open(address));
        first.close();
        assertThatThrownBy(() -> unaccepted.read(ByteBuffer.allocate(1))).hasMessage("Connection reset");
        Ends ends = connect(closeLater(ServerSocketChannel.open().bind(address)));
        assertThat(carry(ends.client(), ends.server(), 10)).isEqualTo(10);
    }

    @Test
    void hundredsOfVirtualThreadsConnectAndEchoAtOnce() throws Exception {
        int count = 200;
        long before = Agent.count("BytesReceived");
        ServerSocket listener = closeLater(new ServerSocket(0, 10, Agent.RDMA_HOST));
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<?>> clients = new ArrayList<>();
            for (int i = 0; i < count; i++) {
                byte[] bytes = random(1000, i);
                clients.add(threads.submit(() -> {
                    try (Socket client = new Socket(Agent.RDMA_HOST, listener.getLocalPort())) {
                        client.getOutputStream().write(bytes);
                        client.shutdownOutput();
                        return assertThat(client.getInputStream().readAllBytes())
                                .isEqualTo(bytes);
                    }
                }));
                threads.submit(() -> {
                    try (Socket server = listener.accept()) {
                        return server.getInputStream().transferTo(server.getOutputStream());
                    }
                });
            }
            for (Future<?> client : clients) {
                result(client);
            }
        }
        assertThat(Agent.count("BytesReceived") - before).isEqualTo(2000L * count);
    }

    @Test
    void aFileGoesByRdmaAndOnTcpKeepsSendfile(@TempDir Path folder) throws Exception {
        byte[] bytes = random(8 << 20, 1);
        FileChannel file = closeLater(FileChannel.open(Files.write(folder.resolve("file"), bytes)));
        long before = Agent.count("BytesReceived");
        assertThat(readsToSend(file, connectByRdma(), bytes)).isGreaterThan(100);
        assertThat(Agent.count("BytesReceived") - before).isEqualTo(bytes.length);
        // The kernel counts a sendfile as a read. Mapping the file would take none, and copying it many.
        assertThat(readsToSend(file, connectByTcp(), bytes)).isBetween(1L, 20L);
    }

    private static long readsToSend(FileChannel file, Ends ends, byte[] bytes) throws Exception {
        Future<byte[]> received =
                inBackground(() -> ends.server().socket().getInputStream().readNBytes(bytes.length));
        long overhead = -readsOfThisThread() + readsOfThisThread();
        long before = readsOfThisThread();
        assertThat(file.transferTo(0, bytes.length, ends.client())).isEqualTo(bytes.length);
        long reads = readsOfThisThread() - before - overhead;
        assertThat(result(received)).isEqualTo(bytes);
        return reads;
    }

    private static long readsOfThisThread() throws IOException {
        return Long.parseLong(
                Files.readString(Path.of("/proc/thread-self/io")).replaceAll("(?s).*syscr: (\\d+).*", "$1"));
    }

    @Test
    void unixDomainSocketsAreLeftAlone(@TempDir Path folder) throws Exception {
        ServerSocketChannel listener = closeLater(ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(folder.resolve("socket"))));
        Ends ends = connect(listener);
        ends.client().write(ByteBuffer.allocate(3));
        assertThat(ends.server().read(ByteBuffer.allocate(9))).isEqualTo(3);
    }

    @Test
    void theJdksHttpClientAndServerTalkByRdma() throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress(Agent.RDMA_HOST, 0), 0, "/", exchange -> {
            byte[] body = exchange.getRequestBody().readAllBytes();
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
        closeLater(() -> server.stop(0));
        URI uri = URI.create("http://127.0.0.1:" + server.getAddress().getPort());
        HttpClient client = closeLater(HttpClient.newHttpClient());
        for (int size : new int[] {1, 10_000, 5 << 20}) {
            long before = Agent.count("BytesReceived");
            byte[] bytes = random(size, size);
            HttpRequest request = HttpRequest.newBuilder(uri)
                    .POST(HttpRequest.BodyPublishers.ofByteArray(bytes))
                    .build();
            assertThat(client.send(request, HttpResponse.BodyHandlers.ofByteArray())
                            .body())
                    .isEqualTo(bytes);
            assertThat(Agent.count("BytesReceived") - before).isGreaterThan(2L * size);
        }
    }
}
