package io.github.verbs4j.stream;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

@OnRig(Rig.MODEL)
class FaultsTest extends StreamFixture {
    /** Connects, writes more than the peer has room for, closes and exits. */
    static final class Writer {
        static final int BYTES = 200_000;

        static void main(String[] arguments) throws Exception {
            RdmaChannel channel = RdmaChannel.connect(at(arguments[0], Integer.parseInt(arguments[1])), OPTIONS);
            channel.write(ByteBuffer.wrap(random(BYTES, 1)));
            channel.close();
            System.out.println("exiting");
            System.exit(0);
        }
    }

    private Program writer(RdmaServerChannel listener) throws IOException {
        InetSocketAddress address = listener.localAddress();
        return closeLater(Program.start(Program.command(
                Program.java(List.of(), Writer.class, address.getAddress().getHostAddress(), "" + address.getPort()))));
    }

    @Test
    void aProcessThatExitsAfterClosingStillDelivers() throws Exception {
        RdmaServerChannel listener = listen(Hosts.ROCE, OPTIONS);
        Program peer = writer(listener);
        InputStream input = patient(listener.accept(PATIENCE)).inputStream();
        peer.awaitOutput("exiting");
        Thread.sleep(MOMENT);
        assertThat(input.readAllBytes()).isEqualTo(random(Writer.BYTES, 1));
        peer.succeed();
    }

    @Test
    void keepAliveFindsADeadLinkWhileNothingIsSent() throws Exception {
        Ends ends = connect(Hosts.ROCE, OPTIONS.withKeepAlive(Duration.ofMillis(20)));
        Future<Integer> read = blocked(ends.client().inputStream()::read);
        Thread.sleep(MOMENT);
        assertThat(read).isNotDone();
        Model.setPortActive(false);
        try {
            assertThatThrownBy(() -> result(read))
                    .cause()
                    .isExactlyInstanceOf(SocketException.class)
                    .hasMessageContainingAll("Connection timed out", "RETRY_EXCEEDED");
            assertThatThrownBy(() -> ends.client().outputStream().write(1)).hasMessageContaining("RETRY_EXCEEDED");
        } finally {
            Model.setPortActive(true);
        }
    }

    @Test
    void aFullLockedMemoryLimitFailsOneConnectionAndSaysWhatToRaise() throws Exception {
        RdmaServerChannel listener = listen(Hosts.ROCE, OPTIONS.withBuffers(8 << 20, 4096));
        assertCarries(patient(RdmaChannel.connect(listener.localAddress())), patient(listener.accept(PATIENCE)), 10);
        Model.setLockedMemoryLimit(Model.pinnedBytes() + (1 << 20));
        assertThatThrownBy(() -> RdmaChannel.connect(listener.localAddress(), OPTIONS.withBuffers(8 << 20, 4096)))
                .isExactlyInstanceOf(SocketException.class)
                .hasMessageContaining("ulimit -l");
        assertThatThrownBy(() -> RdmaChannel.connect(listener.localAddress(), SMALL))
                .isInstanceOf(ConnectException.class);
        assertThatThrownBy(() -> listener.accept(PATIENCE))
                .isExactlyInstanceOf(SocketException.class)
                .hasMessageContaining("ulimit -l");
        Model.setLockedMemoryLimit(-1);
        assertCarries(patient(RdmaChannel.connect(listener.localAddress())), patient(listener.accept(PATIENCE)), 10);
    }

    @Test
    void aRemovedDeviceEndsEveryWait() throws Exception {
        Ends ends = connect();
        Future<Integer> read = blocked(ends.client().inputStream()::read);
        Model.removeDevice();
        assertThatThrownBy(() -> result(read)).cause().isExactlyInstanceOf(SocketException.class);
    }

    /** The fixture finds whatever is left. */
    @Test
    void whicheverCommandFailsConnectingEndsInAnIoExceptionAndLeavesNothing() throws Exception {
        StreamOptions hasty = SMALL.withConnection(CmOptions.defaults().withTimeout(Duration.ofMillis(300)));
        RdmaServerChannel listener = listen(Hosts.ROCE, hasty);
        patient(RdmaChannel.connect(listener.localAddress(), SMALL));
        long before = Model.commandCount();
        patient(RdmaChannel.connect(listener.localAddress(), SMALL));
        long commands = Model.commandCount() - before;
        int failures = 0;
        for (int nth = 1; nth <= commands; nth++) {
            Model.failCommand(nth, Model.ENOMEM);
            try {
                patient(RdmaChannel.connect(listener.localAddress(), hasty));
            } catch (IOException expected) {
                failures++;
            }
            Model.failCommand(0, 0);
        }
        assertThat(failures).isGreaterThan((int) commands / 2);
    }
}
