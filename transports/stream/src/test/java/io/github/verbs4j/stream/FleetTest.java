package io.github.verbs4j.stream;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.internal.support.Pages;
import io.github.verbs4j.stream.management.StreamsMXBean;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.lang.management.ManagementFactory;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import javax.management.JMX;
import javax.management.ObjectName;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What an operator meets: the usual limit, the figures, and the words of errors. */
@OnRig(Rig.MODEL)
class FleetTest extends StreamFixture {
    private static final long QUEUE_BYTES = Pages.roundUp(20 << 10) + Pages.roundUp(16 << 10);
    private static final int CONNECTIONS = Pages.size() == 64 << 10 ? 42 : 100;
    private static final int BYTES = 300_000;

    /** Each connection gets busy before the next is made, so it would take the memory of those to come. */
    static final class UnderUsualLimit {
        static void main(String[] arguments) throws Exception {
            Model.setLockedMemoryLimit(8 << 20);
            List<RdmaChannel> channels = new ArrayList<>();
            for (int i = 0; i < CONNECTIONS; i++) {
                RdmaChannel channel = RdmaChannel.connect(at(Hosts.ROCE, Integer.parseInt(arguments[0])));
                channels.add(channel);
                inBackground(() -> channel.write(ByteBuffer.wrap(random(BYTES, 1))));
                assertThat(channel.inputStream().readNBytes(BYTES)).isEqualTo(random(BYTES, 1));
            }
            // The model charges only for regions. A card also does for the queues, which this figure includes.
            assertThat(StreamStatistics.snapshot().pinnedBytes())
                    .isEqualTo(Model.pinnedBytes() + channels.size() * QUEUE_BYTES)
                    .isBetween((8L << 20) - (256 << 10), 8L << 20);
        }
    }

    @Test
    @Tag("one-path")
    void aHundredBusyConnectionsFitEightMebibytes() throws Exception {
        RdmaServerChannel listener = listen(Hosts.ROCE, OPTIONS);
        inBackground(() -> {
            while (true) {
                RdmaChannel peer = closeLater(listener.accept());
                Thread.startVirtualThread(
                        new FutureTask<>(() -> peer.inputStream().transferTo(peer.outputStream())));
            }
        });
        List<String> command = new ArrayList<>(List.of("prlimit", "--memlock=" + (8 << 20)));
        command.addAll(Program.java(
                List.of(), UnderUsualLimit.class, "" + listener.localAddress().getPort()));
        Program.run(Program.command(command));
    }

    @Test
    void theSnapshotAndTheMxBeanFollowTheTraffic() throws Exception {
        StreamStatistics before = StreamStatistics.snapshot();
        Ends ends = connect();
        int sent = fill(ends.client());
        eventually(
                "the bytes have arrived",
                () -> StreamStatistics.snapshot().bytesReceived() == before.bytesReceived() + sent);
        StreamStatistics busy = StreamStatistics.snapshot();
        assertThat(busy.openConnections()).isEqualTo(2);
        assertThat(busy.rdmaConnections()).isEqualTo(before.rdmaConnections() + 2);
        assertThat(busy.stalls()).isGreaterThan(before.stalls());
        assertThat(busy.pinnedBytes()).isGreaterThan(Model.pinnedBytes());
        ends.client().close();
        ends.server().close();
        StreamsMXBean bean = JMX.newMXBeanProxy(
                ManagementFactory.getPlatformMBeanServer(),
                new ObjectName("io.github.verbs4j:type=Streams"),
                StreamsMXBean.class);
        eventually("both are freed", () -> bean.getOpenConnections() == 0);
        assertThat(bean.getBytesSent()).isEqualTo(before.bytesSent() + sent);
        assertThat(bean.getPinnedBytes()).isZero();
    }

    @Test
    void errorsAdviseOnlyWhatTheUserOfASocketCanDo() throws Exception {
        Ends ends = connect();
        RdmaServerChannel listener = listen(Hosts.ROCE, OPTIONS);
        Model.setLockedMemoryLimit(Model.pinnedBytes());
        assertThatThrownBy(() -> RdmaChannel.connect(listener.localAddress()))
                .isInstanceOf(SocketException.class)
                .hasMessageContainingAll("leaves no room for another connection", "ulimit -l")
                .hasMessageNotContaining("ON_DEMAND");
        Model.removeDevice();
        assertThatThrownBy(() -> ends.client().read(ByteBuffer.allocate(1)))
                .isInstanceOf(SocketException.class)
                .hasMessageNotContaining("context")
                .hasMessageStartingWith("Connection reset");
    }
}
