package io.github.verbs4j.stream.internal.pairing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.stream.RdmaServerChannel;
import io.github.verbs4j.stream.internal.Connector;
import io.github.verbs4j.stream.internal.Lease;
import io.github.verbs4j.stream.internal.Passwords;
import io.github.verbs4j.stream.internal.Settings;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Plays one end of pairing by hand, as a stranger would. */
@OnRig(Rig.MODEL)
@Tag("one-path")
class PairingTest extends DeviceFixture {
    private static final InetAddress HOST = InetAddress.getLoopbackAddress();
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(HOST, 0);

    private final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private DualListener listener;
    private InetSocketAddress address;

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable each : opened.reversed()) {
            each.close();
        }
        Peers.forget(address);
        eventually("every stream is freed", Lease::closeIfIdle);
    }

    private <T extends AutoCloseable> T closeLater(T resource) {
        opened.add(resource);
        return resource;
    }

    private void listen(String options) throws IOException {
        ServerSocketChannel tcp = closeLater(ServerSocketChannel.open().bind(ANY_PORT));
        tcp.configureBlocking(false);
        address = (InetSocketAddress) tcp.getLocalAddress();
        listener = DualListener.open(address, false, Policy.parse(options));
        opened.add(listener::close);
        listener.serve(tcp, 50, () -> {});
    }

    private DualListener.Accepted accept() throws Exception {
        eventually("a connection is ready", listener::isReady);
        DualListener.Accepted accepted = listener.poll();
        opened.add(accepted::discard);
        return accepted;
    }

    private Socket boundSocket() throws IOException {
        Socket socket = closeLater(new Socket());
        socket.bind(ANY_PORT);
        socket.setSoTimeout((int) PATIENCE.toMillis());
        return socket;
    }

    private InetSocketAddress sidePort() {
        return new InetSocketAddress(HOST, Claim.sidePort(address.getPort()));
    }

    private Claim.Verdict claim(InetSocketAddress client, int port) throws IOException {
        try (DatagramSocket socket = new DatagramSocket(ANY_PORT)) {
            socket.setSoTimeout((int) PATIENCE.toMillis());
            socket.send(new DatagramPacket(random(Claim.BYTES, 1), Claim.BYTES, sidePort()));
            byte[] bytes = new Claim(Claim.Verdict.ASKED, client, port).toBytes();
            DatagramPacket packet = new DatagramPacket(bytes, bytes.length, sidePort());
            socket.send(packet);
            socket.receive(packet);
            return Claim.parse(ByteBuffer.wrap(bytes)).verdict();
        }
    }

    private Socket connectClaimed() throws IOException {
        Socket client = boundSocket();
        assertThat(claim((InetSocketAddress) client.getLocalSocketAddress(), address.getPort()))
                .isEqualTo(Claim.Verdict.YES);
        client.connect(address);
        return client;
    }

    @Test
    void onlyAClientThatHasCrossedTcpGetsAStreamAndOnlyOne() throws Exception {
        listen("");
        Socket tcp = connectClaimed();
        tcp.shutdownOutput();
        Invitation invitation =
                Invitation.parse(ByteBuffer.wrap(tcp.getInputStream().readNBytes(Invitation.BYTES)));
        InetSocketAddress rdma = Hosts.at(Hosts.ROCE, invitation.port());
        Passwords right = invitation.passwords();
        for (Passwords guess : List.of(new Passwords(0, 0), new Passwords(right.reply(), 0))) {
            assertThatThrownBy(() -> result(Connector.start(rdma, null, Settings.DEFAULTS, guess)))
                    .hasCauseInstanceOf(ConnectException.class);
        }
        assertThat(listener.isReady()).isFalse();
        opened.add(result(Connector.start(rdma, null, Settings.DEFAULTS, right))::discard);
        assertThat(accept().rdma().remote()).isEqualTo(tcp.getLocalSocketAddress());
        assertThatThrownBy(() -> result(Connector.start(rdma, null, Settings.DEFAULTS, right)))
                .hasCauseInstanceOf(ConnectException.class);
    }

    @Test
    void aPlainClientThatAStrangerHasClaimedGetsNoStrayByteAndLosesNone() throws Exception {
        listen("");
        for (boolean speaksFirst : new boolean[] {true, false}) {
            Socket client = connectClaimed();
            if (speaksFirst) {
                client.getOutputStream().write(5);
            }
            DualListener.Accepted accepted = accept();
            assertThat(accepted.rdma()).isNull();
            accepted.tcp().configureBlocking(true);
            Socket server = accepted.tcp().socket();
            assertThat(server.getInputStream().readNBytes(speaksFirst ? 1 : 0))
                    .isEqualTo(speaksFirst ? new byte[] {5} : new byte[0]);
            server.getOutputStream().write(7);
            server.shutdownOutput();
            assertThat(client.getInputStream().readAllBytes()).containsExactly(7);
        }
    }

    @Test
    void aClaimForAnotherHostOrPortOrFromAPeerThatIsNotChosenIsRefused() throws Exception {
        listen("");
        assertThat(claim(Hosts.at("127.0.0.9", 5), address.getPort())).isEqualTo(Claim.Verdict.NO);
        assertThat(claim(Hosts.at("127.0.0.1", 5), address.getPort() ^ 1)).isEqualTo(Claim.Verdict.NO);
        listen("peers=10.0.0.0/8");
        assertThat(claim(Hosts.at("127.0.0.1", 5), address.getPort())).isEqualTo(Claim.Verdict.NO);
    }

    @Test
    void aListenerThatRequiresRdmaResetsPlainClients() throws Exception {
        listen("require");
        assertThatThrownBy(() -> {
                    Socket client = boundSocket();
                    client.connect(address);
                    client.getInputStream().read();
                })
                .isInstanceOf(SocketException.class)
                .hasMessageContaining("reset");
        assertThat(listener.isReady()).isFalse();
        assertThatThrownBy(() -> DualListener.open(address, false, Policy.parse("require")))
                .isInstanceOf(BindException.class)
                .hasMessageContaining("RDMA is required");
    }

    /** A plain server, whose side port a stranger has taken. */
    private record Squatted(ServerSocket owner, DatagramSocket stranger) {
        void sayYes() throws IOException {
            DatagramPacket packet = new DatagramPacket(new byte[Claim.BYTES], Claim.BYTES);
            stranger.receive(packet);
            packet.setData(Claim.parse(ByteBuffer.wrap(packet.getData()))
                    .with(Claim.Verdict.YES)
                    .toBytes());
            stranger.send(packet);
        }
    }

    private Squatted squat() throws IOException {
        ServerSocket owner = closeLater(new ServerSocket(0, 0, HOST));
        address = (InetSocketAddress) owner.getLocalSocketAddress();
        return new Squatted(owner, closeLater(new DatagramSocket(sidePort())));
    }

    private Dial dial(String options) throws IOException {
        Socket socket = closeLater(new Socket());
        Dial.UserSocket unbound = new Dial.UserSocket() {
            @Override
            public InetSocketAddress localAddress() {
                return null;
            }

            @Override
            public boolean reuseAddress(boolean on) throws IOException {
                socket.setReuseAddress(on);
                return false;
            }

            @Override
            public void bind(InetSocketAddress local) throws IOException {
                socket.bind(local);
            }
        };
        Dial dial = Dial.start(unbound, address, Settings.DEFAULTS, Policy.parse(options));
        opened.add(dial::cancel);
        return dial;
    }

    private static StreamSocket outcome(Dial dial) throws Exception {
        eventually("it is decided", dial::isDecided);
        return dial.finish();
    }

    @Test
    void aStrangersYesSendsTheOwnerNoByteAndEndsOnTcp() throws Exception {
        Squatted port = squat();
        Dial dial = dial("wait=10s");
        port.sayYes();
        try (Socket empty = port.owner.accept()) {
            assertThat(empty.getInputStream().read()).isEqualTo(-1);
            empty.getOutputStream().write('2');
            assertThat(outcome(dial)).isNull();
        }
        assertThat(Peers.reasonForTcp(address)).isEqualTo(Fallback.NO_AGENT);
    }

    @Test
    void anRdmaListenerThatLacksTheOwnersPasswordIsNotBelieved() throws Exception {
        Squatted port = squat();
        RdmaServerChannel stranger = closeLater(RdmaServerChannel.listen(Hosts.at(Hosts.ROCE, 0)));
        Dial dial = dial("wait=10s");
        port.sayYes();
        List<InetAddress> where = List.of(stranger.localAddress().getAddress());
        closeLater(port.owner.accept())
                .getOutputStream()
                .write(new Invitation(
                                new Passwords(1, 2), stranger.localAddress().getPort(), where)
                        .toBuffer()
                        .array());
        assertThat(outcome(dial)).isNull();
        assertThat(Peers.reasonForTcp(address)).isEqualTo(Fallback.RDMA_FAILED);
    }

    @Test
    void aSilentPeerCostsOneTryUnlessTcpFindsItGone() throws Exception {
        squat();
        Dial first = dial("wait=20ms");
        assertThat(first.isTrying()).isTrue();
        assertThat(outcome(first)).isNull();
        Dial second = dial("wait=20ms");
        assertThat(second.isTrying()).isFalse();
        second.tcpFailed();
        Dial third = dial("wait=20ms");
        assertThat(third.isTrying()).isTrue();
        assertThat(outcome(third)).isNull();
    }

    @Test
    void aSilentPeerIsRememberedThoughTheProgramGivesUpFirst() throws Exception {
        Squatted port = squat();
        Dial first = dial("wait=10s");
        port.stranger.receive(new DatagramPacket(new byte[1], 1));
        Thread.sleep(MOMENT);
        first.cancel();
        eventually("it is decided", first::isDecided);
        assertThat(dial("wait=10s").isTrying()).isFalse();
    }

    @Test
    void aPeerOrPortThatIsNotChosenIsSentNothing() throws Exception {
        Squatted port = squat();
        assertThat(outcome(dial("ports=1,require"))).isNull();
        assertThat(outcome(dial("peers=10.0.0.0/8"))).isNull();
        port.stranger.setSoTimeout((int) MOMENT.toMillis());
        assertThatThrownBy(port::sayYes).isInstanceOf(SocketTimeoutException.class);
    }

    @Test
    void aClientThatRequiresRdmaFailsAndSaysWhy() throws Exception {
        squat().stranger.close();
        assertThatThrownBy(() -> outcome(dial("require")))
                .isInstanceOf(ConnectException.class)
                .hasMessage("Connection refused: RDMA is required, but nothing that speaks verbs4j listens there");
    }

    @Test
    void anyCommandThatFailsMeansTcpOrAWholeStreamAndLeavesNothing() throws Exception {
        listen("");
        long start = Model.commandCount();
        outcome(dial("wait=10s")).close(0);
        for (int nth = 1, commands = (int) (Model.commandCount() - start); nth <= commands; nth++) {
            Peers.forget(address);
            Host.met(null);
            Model.failCommand(nth, Model.ENOMEM);
            StreamSocket rdma = outcome(dial("wait=100ms"));
            Model.failCommand(0, 0);
            if (rdma != null) {
                rdma.close(0);
            }
        }
        StreamSocket last = null;
        for (int tries = 0; last == null; tries++) {
            // The server may learn of the last failure after the client has.
            assertThat(tries).isLessThan(3);
            Peers.forget(address);
            Host.met(null);
            last = outcome(dial("wait=10s"));
        }
        last.close(0);
    }
}
