package io.github.verbs4j.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.rss.hash.FlowKey;
import io.github.verbs4j.rss.hash.RssKey;
import io.github.verbs4j.rss.hash.Toeplitz;
import io.github.verbs4j.stream.internal.Lease;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Frames;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

@OnRig
class ManualExamplesTest {
    private Transcript transcript;

    @BeforeEach
    void captureOutput() {
        transcript = new Transcript();
    }

    @AfterEach
    void restoreOutput() {
        transcript.close();
    }

    @Test
    @OnRig(Rig.VM)
    void serverPrintsWhatTheFirstProgramShows() throws Exception {
        Future<?> server = transcript.start(HelloServer::main, "192.0.2.1", "7471");
        transcript.run(HelloClient::main, "192.0.2.1", "7471", "Hello, RDMA");
        transcript.finish(server);
        assertThat(transcript.lines())
                .containsExactlyElementsOf(Manual.matches("(?s)```text\n(.*?)```", Manual.page("first-program.md"))
                        .getFirst()
                        .lines()
                        .toList());
    }

    @Test
    @OnRig(Rig.MODEL)
    void aLineIsEchoedOverAStream() throws Exception {
        transcript.run(Echo::main, Hosts.ROCE);
        assertThat(transcript.lines()).containsExactly("Hello, RDMA", "11 bytes were echoed");
        DeviceFixture.eventually("the streams are freed", Lease::closeIfIdle);
    }

    @Test
    void ownMemoryIsFreedOnlyAfterItsReceive() throws Exception {
        transcript.run(OwnMemory::main, Rig.deviceName());
        assertThat(transcript.lines())
                .containsExactly("After the region closed: kept", "After the queue pair closed: freed");
    }

    @Test
    void messageGoesFromPieceToPiece() throws Exception {
        transcript.run(Pieces::main, Rig.deviceName());
        assertThat(transcript.lines()).containsExactly("42", "0 pieces are open");
    }

    @Test
    void workersCarryEveryMessage() throws Exception {
        transcript.run(Workers::main, Rig.deviceName());
        assertThat(transcript.lines())
                .containsExactlyInAnyOrder("256000 bytes arrived", "Write 0: SUCCESS", "Write 1: SUCCESS");
    }

    @Test
    void oneChannelServesEveryQueue() throws Exception {
        transcript.run(ManyQueues::main, Rig.deviceName());
        assertThat(transcript.lines())
                .containsExactlyInAnyOrder("red: WRITE 0 SUCCESS", "green: WRITE 1 SUCCESS", "blue: WRITE 2 SUCCESS");
    }

    @Test
    @OnRig(Rig.MODEL)
    void udpReceiverPrintsItsPortsAndItsGroupsDatagrams() throws Exception {
        Future<?> receiver = transcript.start(ReceiveUdp::main, "2");
        for (InetSocketAddress to :
                List.of(Frames.at("192.0.2.7", 9000), Frames.at("192.0.2.1", 9000), Frames.at("239.1.1.1", 9001))) {
            Model.inject(Frames.udp(Frames.at("198.51.100.9", 1000), to));
        }
        transcript.finish(receiver);
        assertThat(transcript.lines())
                .containsExactlyInAnyOrder(
                        "Receiving",
                        "18 bytes to /192.0.2.1:9000",
                        "18 bytes to /239.1.1.1:9001",
                        "2 packets, 0 dropped");
    }

    @Test
    @OnRig(Rig.MODEL)
    void framesForThePortGoToTheQueueOfTheirHash() throws Exception {
        int frames = 50;
        Future<?> receiver = transcript.start(SpreadFrames::main, Rig.deviceName(), "" + frames);
        Toeplitz toeplitz = new Toeplitz(RssKey.standard());
        InetSocketAddress to = Frames.at("192.0.2.7", 9000);
        int[] expected = new int[4];
        for (int flow = 0; flow < frames; flow++) {
            InetSocketAddress from = Frames.at("198.51.100.9", 1000 + flow * flow);
            Model.inject(Frames.udp(from, Frames.at("192.0.2.7", 9001)));
            Model.inject(Frames.udp(from, to));
            expected[toeplitz.hash(FlowKey.of(Protocol.UDP, from, to)) & 3]++;
        }
        transcript.finish(receiver);
        assertThat(expected).doesNotContain(0);
        assertThat(transcript.lines().stream().skip(1))
                .containsExactlyElementsOf(IntStream.range(0, 4)
                        .mapToObj(queue -> "Queue " + queue + ": " + expected[queue] + " frames")
                        .toList());
    }
}
