package io.github.verbs4j.stream;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.stream.internal.Connector;
import io.github.verbs4j.stream.internal.Settings;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class BlockingTest extends StreamFixture {
    @Test
    void aReadTimesOutAndTheChannelGoesOn() throws Exception {
        Ends ends = connect();
        ends.server().setReadTimeout(MOMENT);
        assertThatThrownBy(ends.server().inputStream()::read)
                .isInstanceOf(SocketTimeoutException.class)
                .hasMessage("Read timed out");
        ends.server().setReadTimeout(PATIENCE);
        assertCarries(ends.client(), ends.server(), 100);
    }

    @Test
    void closingWakesABlockedReaderWriterAndAcceptor() throws Exception {
        RdmaChannel client = connect(Hosts.ROCE, SMALL).client();
        RdmaServerChannel listener = listen(Hosts.ROCE, OPTIONS);
        fill(client);
        List<Future<?>> waiters = List.of(
                blocked(client.inputStream()::read),
                blocked(() -> client.write(ByteBuffer.allocate(100_000))),
                blocked(listener::accept));
        client.close(Duration.ZERO);
        listener.close();
        for (Future<?> waiter : waiters) {
            assertThatThrownBy(() -> result(waiter)).hasCauseInstanceOf(AsynchronousCloseException.class);
        }
        assertThatThrownBy(client.inputStream()::read).isExactlyInstanceOf(ClosedChannelException.class);
        assertThatThrownBy(listener::accept).isExactlyInstanceOf(ClosedChannelException.class);
    }

    @Test
    void anInterruptClosesTheChannelAndKeepsTheStatus() throws Exception {
        Ends ends = connect();
        CompletableFuture<Thread> reader = new CompletableFuture<>();
        Future<Boolean> status = blocked(() -> {
            reader.complete(Thread.currentThread());
            assertThatThrownBy(ends.server().inputStream()::read).isInstanceOf(ClosedByInterruptException.class);
            return Thread.interrupted();
        });
        result(reader).interrupt();
        assertThat(result(status)).isTrue();
        assertThat(ends.server().isOpen()).isFalse();
        assertThat(ends.client().inputStream().read()).isEqualTo(-1);
    }

    @Test
    @OnRig(Rig.MODEL)
    void blockedVirtualThreadsFreeTheirCarriers() throws Exception {
        List<Ends> connections = new ArrayList<>();
        List<Future<Integer>> reads = new ArrayList<>();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 2 * Runtime.getRuntime().availableProcessors() + 10; i++) {
                Ends ends = connect(Hosts.ROCE, SMALL);
                connections.add(ends);
                reads.add(threads.submit(() -> ends.server().inputStream().read()));
            }
            for (int i = connections.size() - 1; i >= 0; i--) {
                connections.get(i).client().outputStream().write(i);
                assertThat(result(reads.get(i))).isEqualTo(i & 0xff);
            }
        }
    }

    @ParameterizedTest
    @MethodSource("transports")
    void connectingAndListeningFailAsOnTcp(String host) throws Exception {
        RdmaServerChannel listener = listen(host, OPTIONS);
        InetSocketAddress address = listener.localAddress();
        assertThatThrownBy(() -> listener.accept(MOMENT)).isInstanceOf(SocketTimeoutException.class);
        assertThatThrownBy(() -> RdmaServerChannel.listen(address)).isInstanceOf(BindException.class);
        listener.close();
        assertThatThrownBy(() -> RdmaChannel.connect(address, OPTIONS))
                .isInstanceOf(ConnectException.class)
                .hasMessageContaining("Connection refused");
    }

    /** siw waits about 10 s for an answer, and until then an attempt's queue pair cannot be closed. */
    @Test
    @OnRig(value = Rig.VM, mainVmOnly = true)
    void attemptsThatWereGivenUpOnIwarpLeaveTheCommandThreadsFree() throws Exception {
        RdmaServerChannel full = listen(Hosts.IWARP, SMALL.withBacklog(1));
        patient(RdmaChannel.connect(full.localAddress(), SMALL));
        Settings hasty = SMALL.withConnection(CmOptions.defaults().withTimeout(Duration.ofSeconds(2))).settings;
        List<Future<?>> attempts = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            attempts.add(Connector.start(full.localAddress(), null, hasty));
        }
        for (Future<?> attempt : attempts) {
            assertThatThrownBy(() -> result(attempt)).hasCauseInstanceOf(IOException.class);
        }
        Thread.sleep(MOMENT);
        assertThat(Thread.getAllStackTraces().entrySet())
                .filteredOn(thread -> Arrays.toString(thread.getValue()).contains("Wire.close"))
                .map(thread -> thread.getKey().getName())
                .isNotEmpty()
                .noneMatch(name -> name.startsWith("verbs4j-command"));
    }

    @Test
    void addressesThatNoDeviceHasAreRefusedWithTheReason() {
        assertThatThrownBy(() -> RdmaServerChannel.listen(at("127.0.0.1", 0)))
                .isInstanceOf(BindException.class)
                .hasMessageContaining("loopback");
        assertThatThrownBy(() -> RdmaChannel.connect(at("127.0.0.1", 9)))
                .isInstanceOf(NoRouteToHostException.class)
                .hasMessageContaining("loopback");
        assertThatThrownBy(() -> RdmaChannel.connect(InetSocketAddress.createUnresolved("nowhere.invalid", 9)))
                .isInstanceOf(UnknownHostException.class)
                .hasMessage("nowhere.invalid");
    }

    @Test
    void beyondTheBacklogPeersWaitForAnAccept() throws Exception {
        RdmaServerChannel listener = listen(Hosts.ROCE, SMALL.withBacklog(1));
        patient(RdmaChannel.connect(listener.localAddress(), SMALL));
        StreamOptions hasty = SMALL.withConnection(CmOptions.defaults().withTimeout(Duration.ofMillis(500)));
        assertThatThrownBy(() -> RdmaChannel.connect(listener.localAddress(), hasty))
                .isInstanceOf(SocketTimeoutException.class);
        Future<RdmaChannel> waiting = blocked(() -> patient(RdmaChannel.connect(listener.localAddress(), SMALL)));
        patient(listener.accept(PATIENCE));
        assertCarries(result(waiting), patient(listener.accept(PATIENCE)), 100);
    }
}
