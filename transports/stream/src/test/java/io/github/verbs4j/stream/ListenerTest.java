package io.github.verbs4j.stream;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.internal.support.Pages;
import io.github.verbs4j.stream.internal.Connector;
import io.github.verbs4j.stream.internal.Settings;
import io.github.verbs4j.stream.internal.Stream;
import io.github.verbs4j.testing.BusyCarriers;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@OnRig(Rig.MODEL)
@Tag("one-path")
class ListenerTest extends StreamFixture {
    private static final long ONE_SMALL_END = Pages.roundUp(12 << 10);

    private static final StreamOptions HASTY =
            OPTIONS.withConnection(CmOptions.defaults().withTimeout(Duration.ofSeconds(10)));

    /** Sends many requests, of which the listener's backlog leaves most waiting. */
    static final class Pool {
        static void main(String[] arguments) throws Exception {
            CountDownLatch connected = new CountDownLatch(2);
            for (int i = 0; i < 300; i++) {
                Connector.start(at(Hosts.ROCE, Integer.parseInt(arguments[0])), null, SMALL.settings)
                        .thenRun(connected::countDown);
            }
            connected.await();
            Thread.sleep(500);
            System.out.println("asked");
            Thread.sleep(PATIENCE.multipliedBy(2));
        }
    }

    private void assertServes(RdmaServerChannel listener) throws Exception {
        assertCarries(
                patient(RdmaChannel.connect(listener.localAddress(), HASTY)), patient(listener.accept(PATIENCE)), 10);
    }

    @Test
    @Tag("soak")
    void aStormOfConnectsWaitsAndIsNotRefused() throws Exception {
        int count = Rig.isThorough() ? 5000 : 1500;
        RdmaServerChannel listener = listen(Hosts.ROCE, SMALL);
        Settings patient = SMALL.withConnection(CmOptions.defaults().withTimeout(Duration.ofMinutes(2))).settings;
        List<Future<?>> clients = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            clients.add(Connector.start(listener.localAddress(), null, patient).thenAccept(Stream::close));
        }
        Thread.sleep(1000);
        for (int i = 0; i < count; i++) {
            listener.accept(PATIENCE).close();
        }
        for (Future<?> client : clients) {
            result(client);
        }
    }

    /** With a backlog of 2, waiting out the stalled handshakes in their order would take over a minute. */
    @ParameterizedTest
    @Tag("soak")
    @ValueSource(ints = {1, 2, 1000})
    void aStoppedProcessHoldsUpNoOtherPeer(int handshakesThatFit) throws Exception {
        RdmaServerChannel listener = listen(Hosts.ROCE, SMALL.withBacklog(2));
        Program pool = closeLater(Program.start(Program.command(
                Program.java(List.of(), Pool.class, "" + listener.localAddress().getPort()))));
        pool.awaitOutput("asked");
        pool.stop();
        long before = Model.pinnedBytes();
        Future<RdmaChannel> asking = inBackground(() -> patient(RdmaChannel.connect(listener.localAddress(), HASTY)));
        eventually("the healthy client has its memory", () -> Model.pinnedBytes() > before);
        Model.setLockedMemoryLimit(Model.pinnedBytes() + handshakesThatFit * ONE_SMALL_END);
        inBackground(() -> {
            while (true) {
                closeLater(listener.accept());
            }
        });
        RdmaChannel healthy = result(asking);
        healthy.outputStream().write(1);
        assertThat(healthy.close(PATIENCE)).isTrue();
        pool.kill();
    }

    @Test
    void noMorePeersWaitThanTheConnectionOptionsAllow() throws Exception {
        RdmaServerChannel listener = listen(
                Hosts.ROCE,
                SMALL.withBacklog(1).withConnection(CmOptions.defaults().withBacklog(1)));
        patient(RdmaChannel.connect(listener.localAddress(), SMALL));
        Future<RdmaChannel> second = inBackground(() -> patient(RdmaChannel.connect(listener.localAddress(), SMALL)));
        Thread.sleep(MOMENT);
        Future<RdmaChannel> third = inBackground(() -> patient(RdmaChannel.connect(listener.localAddress(), SMALL)));
        eventually("one of the two is refused", () -> second.isDone() || third.isDone());
        Future<RdmaChannel> refused = third.isDone() ? third : second;
        assertThatThrownBy(() -> result(refused)).hasCauseExactlyInstanceOf(ConnectException.class);

        patient(listener.accept(PATIENCE));
        assertCarries(result(third.equals(refused) ? second : third), patient(listener.accept(PATIENCE)), 10);
    }

    @Test
    void peersAreRefusedWhileMemoryIsShortAndTheUserIsToldOnce() throws Exception {
        RdmaServerChannel listener = listen(Hosts.ROCE, OPTIONS);
        Model.setLockedMemoryLimit(Model.pinnedBytes());
        assertThatThrownBy(() -> RdmaChannel.connect(listener.localAddress(), OPTIONS))
                .isExactlyInstanceOf(SocketException.class)
                .hasMessageContaining("ulimit -l");
        Model.setLockedMemoryLimit(Model.pinnedBytes() + ONE_SMALL_END);
        for (int i = 0; i < 5; i++) {
            long before = Model.pinnedBytes();
            assertThatThrownBy(() -> RdmaChannel.connect(listener.localAddress(), SMALL))
                    .isInstanceOf(ConnectException.class);
            eventually("the client's memory is free", () -> Model.pinnedBytes() <= before);
        }
        assertThatThrownBy(() -> listener.accept(PATIENCE))
                .isExactlyInstanceOf(SocketException.class)
                .hasMessageContaining("ulimit -l");
        Model.setLockedMemoryLimit(-1);
        assertServes(listener);
    }

    @Test
    void aPeerWaitsForMemoryThatTheBacklogHolds() throws Exception {
        RdmaServerChannel listener = listen(Hosts.ROCE, OPTIONS);
        patient(RdmaChannel.connect(listener.localAddress(), SMALL));
        Model.setLockedMemoryLimit(Model.pinnedBytes() + ONE_SMALL_END);
        Future<RdmaChannel> second = blocked(() -> patient(RdmaChannel.connect(listener.localAddress(), SMALL)));
        Thread.sleep(MOMENT);
        listener.accept(PATIENCE).close();
        assertCarries(result(second), patient(listener.accept(PATIENCE)), 10);
    }

    @ParameterizedTest
    @ValueSource(strings = {"192.0.2.1", "0.0.0.0"})
    void itServesAgainOnceItsDeviceIsBack(String host) throws Exception {
        RdmaServerChannel listener = listen(host, OPTIONS);
        InetSocketAddress address = at(Hosts.ROCE, listener.localAddress().getPort());
        RdmaChannel before = patient(RdmaChannel.connect(address, OPTIONS));
        patient(listener.accept(PATIENCE));
        Model.removeDevice();
        assertThatThrownBy(before.inputStream()::read).isExactlyInstanceOf(SocketException.class);
        assertCarries(connectOnceListening(address), patient(listener.accept(PATIENCE)), 10);
    }

    @Test
    void streamsNeedNoVirtualThread() throws Exception {
        try (BusyCarriers _ = new BusyCarriers()) {
            Ends ends = connect();
            assertCarries(ends.client(), ends.server(), 300_000);
            assertThat(ends.client().close(Duration.ZERO)).isFalse();
            assertThatThrownBy(ends.server().inputStream()::read).hasMessage("Connection reset");
        }
    }
}
