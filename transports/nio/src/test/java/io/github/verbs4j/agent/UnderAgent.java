package io.github.verbs4j.agent;

import static io.github.verbs4j.testing.DeviceFixture.eventually;
import static io.github.verbs4j.testing.DeviceFixture.inBackground;
import static io.github.verbs4j.testing.DeviceFixture.random;
import static io.github.verbs4j.testing.DeviceFixture.result;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Agent;
import io.github.verbs4j.testing.Model;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;

/** For tests whose own JVM runs under the agent. It closes what they opened, and checks that every stream is freed. */
@Tag("agent")
abstract class UnderAgent {
    private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();

    record Ends(SocketChannel client, SocketChannel server) {}

    @AfterEach
    void closeAll() throws Exception {
        Model.restore();
        for (AutoCloseable each : opened.reversed()) {
            each.close();
        }
        eventually("every stream is freed", () -> Agent.count("OpenConnections") + Agent.count("PinnedBytes") == 0);
    }

    <T extends AutoCloseable> T closeLater(T resource) {
        opened.add(resource);
        return resource;
    }

    ServerSocketChannel listen(InetAddress host) throws IOException {
        return closeLater(ServerSocketChannel.open().bind(new InetSocketAddress(host, 0)));
    }

    Ends connect(ServerSocketChannel listener) throws IOException {
        return new Ends(closeLater(SocketChannel.open(listener.getLocalAddress())), closeLater(listener.accept()));
    }

    /** Two blocking channels, which are checked to be on RDMA. */
    Ends connectByRdma() throws IOException {
        long before = Agent.count("RdmaConnections");
        try (ServerSocketChannel listener = listen(Agent.RDMA_HOST)) {
            Ends ends = connect(listener);
            assertThat(Agent.count("RdmaConnections")).isEqualTo(before + 2);
            return ends;
        }
    }

    Ends connectByTcp() throws IOException {
        try (ServerSocketChannel listener = listen(Agent.TCP_HOST)) {
            return connect(listener);
        }
    }

    /** Returns how many of the bytes went by RDMA. */
    static long carry(SocketChannel from, SocketChannel to, int size) throws Exception {
        long before = Agent.count("BytesReceived");
        byte[] bytes = random(size, size);
        Future<Integer> written = inBackground(() -> from.write(ByteBuffer.wrap(bytes)));
        assertThat(to.socket().getInputStream().readNBytes(size)).isEqualTo(bytes);
        assertThat(result(written)).isEqualTo(size);
        return Agent.count("BytesReceived") - before;
    }
}
