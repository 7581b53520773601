package io.github.verbs4j.stream;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.stream.internal.Lease;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClosingTest extends StreamFixture {
    @ParameterizedTest
    @MethodSource("transports")
    void closingWaitsForNoReaderAndTheBytesArriveHoweverLateTheyAreRead(String host) throws Exception {
        Ends ends = connect(host, OPTIONS);
        byte[] bytes = random(256 << 10, 1);
        ends.client().write(ByteBuffer.wrap(bytes));
        assertThat(ends.client().close(PATIENCE)).isTrue();
        assertThat(ends.server().inputStream().readAllBytes()).isEqualTo(bytes);
        assertThatThrownBy(() -> ends.server().outputStream().write(1))
                .isInstanceOf(SocketException.class)
                .hasMessage("Broken pipe");
    }

    @Test
    void twoEndsThatCloseWithoutReadingBothFinish() throws Exception {
        Ends ends = connect(Hosts.ROCE, SMALL);
        fill(ends.client());
        fill(ends.server());
        ends.server().close();
        ends.client().close();
        eventually("both are freed", Lease::closeIfIdle);
    }

    @ParameterizedTest
    @MethodSource("transports")
    void aLingerIsTrueForBytesThatThePeerReadBeforeItClosed(String host) throws Exception {
        Ends ends = connect(host, OPTIONS);
        assertCarries(ends.client(), ends.server(), 1000);
        assertThat(ends.server().close(PATIENCE)).isTrue();
        assertThat(ends.client().close(PATIENCE)).isTrue();
    }

    /** The write is posted if the writer has yet to poll, and dropped if it has. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theFirstWriteToAClosedPeerCostsNoUnreadBytesAndIsNeverReportedAsDelivered(boolean polled) throws Exception {
        Ends ends = connect();
        ends.server().write(ByteBuffer.wrap(random(1000, 1)));
        assertThat(ends.server().close(PATIENCE)).isTrue();
        if (polled) {
            assertThat(ends.client().available()).isEqualTo(1000);
        }
        ends.client().outputStream().write(6);
        if (polled) {
            assertThatThrownBy(() -> ends.client().outputStream().write(6)).hasMessage("Broken pipe");
        }
        assertThat(ends.client().inputStream().readAllBytes()).isEqualTo(random(1000, 1));
        assertThat(ends.client().close(PATIENCE)).isFalse();
    }

    @Test
    void aBlockedWriteFailsWhenThePeerClosesWithoutReadingIt() throws Exception {
        Ends ends = connect(Hosts.ROCE, SMALL);
        ends.server().outputStream().write(7);
        fill(ends.client());
        Future<Integer> write = blocked(() -> ends.client().write(ByteBuffer.allocate(100)));
        ends.server().close();
        assertThatThrownBy(() -> result(write)).cause().hasMessage("Connection reset");
        assertThat(ends.client().inputStream().readAllBytes()).containsExactly(7);
    }

    @Test
    @OnRig(Rig.MODEL)
    void aLingerThatRunsOutIsFalseAndLosesNothing() throws Exception {
        Ends ends = connect();
        Model.setPaused(true);
        ends.client().write(ByteBuffer.wrap(random(1000, 1)));
        assertThat(ends.client().close(MOMENT)).isFalse();
        Model.setPaused(false);
        assertThat(ends.server().inputStream().readAllBytes()).isEqualTo(random(1000, 1));
    }

    @Test
    @OnRig(Rig.MODEL)
    void whatIsDroppedUnclosedIsClosedByTheCollector() throws Exception {
        RdmaServerChannel listener = listen(Hosts.ROCE, OPTIONS);
        new RdmaSocketFactory()
                .createSocket(Hosts.ROCE, listener.localAddress().getPort())
                .getOutputStream()
                .write(7);
        new RdmaSocket().bind(at(Hosts.ROCE, 0));
        RdmaServerChannel.listen(at(Hosts.ROCE, 0));
        RdmaChannel accepted = patient(listener.accept(PATIENCE));
        System.gc();
        assertThat(accepted.inputStream().readAllBytes()).containsExactly(7);
        accepted.close();
        listener.close();
        eventually("all are freed", () -> {
            System.gc();
            return Lease.closeIfIdle();
        });
    }
}
