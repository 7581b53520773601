package io.github.verbs4j.agent;

import static io.github.verbs4j.testing.DeviceFixture.PATIENCE;
import static io.github.verbs4j.testing.DeviceFixture.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.verbs4j.testing.Agent;
import io.github.verbs4j.testing.Model;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousServerSocketChannel;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.DatagramChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The agent leaves asynchronous channels alone, so they stand for a peer that knows nothing of it. */
class FallbackTest extends UnderAgent {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(Agent.RDMA_HOST, 0);

    private void assertFallsBack(ServerSocketChannel listener, String reason) throws Exception {
        long before = Agent.fallbacks(reason);
        Ends ends = connect(listener);
        assertThat(carry(ends.client(), ends.server(), 100_000)).isZero();
        assertThat(Agent.fallbacks(reason)).isGreaterThan(before);
    }

    private void assertReturnsToRdma(ServerSocketChannel listener) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        for (Ends ends = connect(listener); carry(ends.client(), ends.server(), 1) == 0; ends = connect(listener)) {
            assertThat(System.nanoTime() - deadline).isNegative();
            Thread.sleep(50);
        }
    }

    @Test
    void aPlainServerGetsOneConnectionAndNoStrayByte() throws Exception {
        var listener = closeLater(AsynchronousServerSocketChannel.open().bind(ANY_PORT));
        long before = Agent.fallbacks("NO_AGENT");
        try (Socket client = new Socket()) {
            client.connect(listener.getLocalAddress());
            client.getOutputStream().write(7);
        }
        AsynchronousSocketChannel server = closeLater(result(listener.accept()));
        ByteBuffer bytes = ByteBuffer.allocate(9);
        assertThat(List.of(result(server.read(bytes)), result(server.read(bytes))))
                .containsExactly(1, -1);
        assertThat(bytes.get(0)).isEqualTo((byte) 7);
        assertThat(Agent.fallbacks("NO_AGENT")).isEqualTo(before + 1);
    }

    @Test
    void aPlainClientGetsNoStrayByteFromAServerThatSpeaksFirst() throws Exception {
        ServerSocketChannel listener = listen(Agent.RDMA_HOST);
        long before = Agent.fallbacks("PEER_CHOSE_TCP");
        AsynchronousSocketChannel client = closeLater(AsynchronousSocketChannel.open());
        result(client.connect(listener.getLocalAddress()));
        client.shutdownOutput();
        try (Socket server = listener.accept().socket()) {
            server.getOutputStream().write(7);
        }
        ByteBuffer bytes = ByteBuffer.allocate(9);
        assertThat(List.of(result(client.read(bytes)), result(client.read(bytes))))
                .containsExactly(1, -1);
        assertThat(Agent.fallbacks("PEER_CHOSE_TCP")).isEqualTo(before + 1);
    }

    @Test
    void aSilentPeerLeavesTcpTimeToConnectWithinTheTimeout() throws Exception {
        var listener = closeLater(AsynchronousServerSocketChannel.open().bind(ANY_PORT));
        InetSocketAddress address = (InetSocketAddress) listener.getLocalAddress();
        closeLater(
                DatagramChannel.open().bind(new InetSocketAddress(Agent.RDMA_HOST, 61_000 + address.getPort() % 4536)));
        long before = Agent.fallbacks("NO_ANSWER");
        // The rig gives a peer 10 s to answer.
        closeLater(new Socket()).connect(address, 5000);
        assertThat(Agent.fallbacks("NO_ANSWER")).isEqualTo(before + 1);
    }

    @Test
    void aPortThatIsDownMeansTcpUntilItIsBack() throws Exception {
        Model.setPortActive(false);
        ServerSocketChannel listener = listen(Agent.RDMA_HOST);
        // What the devices have said is believed for 20 ms.
        Thread.sleep(30);
        assertFallsBack(listener, "PORT_DOWN");
        Model.setPortActive(true);
        assertReturnsToRdma(listener);
    }

    @Test
    void aSpentLockedMemoryLimitMeansTcpUntilThereIsRoom() throws Exception {
        ServerSocketChannel listener = listen(Agent.RDMA_HOST);
        Model.setLockedMemoryLimit(Model.pinnedBytes());
        assertFallsBack(listener, "LOCKED_MEMORY");
        Model.setLockedMemoryLimit(-1);
        assertReturnsToRdma(listener);
    }

    @Test
    void soDoesOneThatOnlyTheServersEndMeets() throws Exception {
        ServerSocketChannel listener = listen(Agent.RDMA_HOST);
        long refusals = Agent.count("Refusals");
        Model.setLockedMemoryLimit(Model.pinnedBytes() + (40 << 10));
        assertFallsBack(listener, "PEER_UNABLE");
        assertThat(Agent.count("Refusals")).isEqualTo(refusals + 1);
        Model.setLockedMemoryLimit(-1);
        assertReturnsToRdma(listener);
    }

    @Test
    void aDeviceThatIsResetServesTheSameListenerAgain() throws Exception {
        ServerSocketChannel listener = listen(Agent.RDMA_HOST);
        Ends lost = connect(listener);
        Model.removeDevice();
        assertThat(catchThrowable(() -> lost.client().read(ByteBuffer.allocate(1))))
                .hasMessageStartingWith("Connection reset")
                .hasMessageNotContaining("context");
        assertReturnsToRdma(listener);
    }

    @Test
    void aPortThatIsSharedStaysOnTcp() throws Exception {
        ServerSocketChannel listener = closeLater(ServerSocketChannel.open());
        listener.setOption(StandardSocketOptions.SO_REUSEPORT, true).bind(ANY_PORT);
        assertFallsBack(listener, "SHARED_PORT");
    }

    @Test
    void aConnectionThatFallsBackReachesItsServerBeforeItIsFinished() throws Exception {
        var listener = closeLater(AsynchronousServerSocketChannel.open().bind(ANY_PORT));
        SocketChannel client = closeLater(SocketChannel.open());
        client.configureBlocking(false);
        client.connect(listener.getLocalAddress());
        client.configureBlocking(true);
        AsynchronousSocketChannel server = closeLater(result(listener.accept()));
        assertThat(client.finishConnect()).isTrue();
        server.write(ByteBuffer.allocate(3));
        assertThat(client.read(ByteBuffer.allocate(9))).isEqualTo(3);
    }

    @Test
    void asManyClientsAsOnTcpConnectBeforeTheFirstIsAccepted() throws Exception {
        ServerSocketChannel listener = closeLater(ServerSocketChannel.open().bind(ANY_PORT, 5));
        long before = Agent.count("BytesReceived");
        List<Integer> seen = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            try (Socket client = new Socket(Agent.RDMA_HOST, listener.socket().getLocalPort())) {
                client.getOutputStream().write(i);
            }
        }
        for (int i = 0; i < 6; i++) {
            seen.add(closeLater(listener.accept()).socket().getInputStream().read());
        }
        assertThat(seen).containsExactlyInAnyOrder(0, 1, 2, 3, 4, 5);
        assertThat(Agent.count("BytesReceived") - before).isEqualTo(6);
    }
}
