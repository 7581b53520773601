package io.github.verbs4j.cm;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Talks to rping. Its client offers a buffer to be read and then one to be written, each in a message of 16 bytes. */
@OnRig({Rig.MODEL, Rig.VM})
class RpingTest extends CmFixture {
    private static final int ROUNDS = 3;
    private static final int SIZE = 200;
    private static final int OFFER = 16;
    private static final AtomicInteger PORTS = new AtomicInteger(7200);

    private static Program rping(String role, String host, int port, int rounds) throws IOException {
        return Program.start(
                "rping", role, "-v", "-V", "-a", host, "-p", "" + port, "-C", "" + rounds, "-S", "" + SIZE);
    }

    /** One end, with memory for an offer each way and two payloads. */
    private record End(RcQueuePair pair, MemoryRegion memory) {
        static final int SENT = OFFER;
        static final int FIRST = 2 * OFFER;
        static final int SECOND = FIRST + SIZE;

        static End of(Endpoint endpoint) {
            End end = new End(
                    endpoint.rcQueuePair().create(),
                    endpoint.domain().allocate(SECOND + SIZE, Access.REMOTE_READ, Access.REMOTE_WRITE));
            end.pair.receive(0, end.memory, 0, OFFER);
            return end;
        }

        RemoteBuffer takeOffer() throws Exception {
            succeed(pair.receiveCompletions());
            ByteBuffer offer = memory.buffer(0, OFFER);
            RemoteBuffer offered = new RemoteBuffer(offer.getLong(0), offer.getInt(12), offer.getInt(8));
            pair.receive(0, memory, 0, OFFER);
            return offered;
        }

        void offer(long offset) throws Exception {
            memory.buffer(SENT, OFFER)
                    .putLong(memory.remoteBuffer().address() + offset)
                    .putInt(memory.remoteBuffer().key())
                    .putInt(SIZE);
            pair.send(0, memory, SENT, OFFER);
            succeed(pair.sendCompletions());
        }

        void serveOneRound() throws Exception {
            pair.read(0, memory, FIRST, SIZE, takeOffer(), 0);
            succeed(pair.sendCompletions());
            offer(0);
            pair.write(0, memory, FIRST, SIZE, takeOffer(), 0);
            succeed(pair.sendCompletions());
            offer(0);
        }
    }

    private record Dialled(End end, Connection connection) {}

    /** Waits until rping listens. Only a real kernel can be asked, so on the model it tries until then. */
    private Dialled dial(InetSocketAddress server) throws Exception {
        for (long start = System.nanoTime();
                Rig.current() == Rig.VM
                        && !Program.shell("rdma resource show cm_id")
                                .matches("(?s).*LISTEN[^\n]*:" + server.getPort() + ".*"); ) {
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(PATIENCE);
        }
        for (long start = System.nanoTime(); ; Thread.sleep(MOMENT)) {
            Route route = manager.resolve(server, OPTIONS);
            End end = End.of(route);
            try {
                return new Dialled(end, route.connect(end.pair(), OPTIONS));
            } catch (ConnectionException e) {
                assertThat(e.reason()).isEqualTo(ConnectionException.Reason.NO_LISTENER);
                assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(PATIENCE);
                end.pair().close();
            }
        }
    }

    private static End accept(Listener listener) throws Exception {
        ConnectionRequest request = listener.requests().await(PATIENCE).orElseThrow();
        End end = End.of(request);
        request.accept(end.pair(), OPTIONS);
        return end;
    }

    @ParameterizedTest
    @MethodSource("ipv4Hosts")
    void servesRping(String host) throws Exception {
        Listener listener = listen(host);
        try (Program client = rping("-c", host, listener.localAddress().getPort(), ROUNDS)) {
            End end = accept(listener);
            for (int round = 0; round < ROUNDS; round++) {
                end.serveOneRound();
                assertThat(bytes(end.memory(), End.FIRST, SIZE)).asString().startsWith("rdma-ping-" + round + ": ");
            }
            assertThat(client.succeed())
                    .contains("ping data: rdma-ping-" + (ROUNDS - 1))
                    .doesNotContain("mismatch");
        }
    }

    @ParameterizedTest
    @MethodSource("ipv4Hosts")
    void pingsRping(String host) throws Exception {
        int port = PORTS.incrementAndGet();
        try (Program server = rping("-s", host, port, ROUNDS)) {
            Dialled dialled = dial(at(host, port));
            End end = dialled.end();
            for (int round = 0; round < ROUNDS; round++) {
                String text = "from Java, round " + round;
                end.memory().segment().setString(End.FIRST, text);
                // rping's server can miss a message that comes while it is still changing its own state.
                Thread.sleep(MOMENT);
                end.offer(End.FIRST);
                end.takeOffer();
                Thread.sleep(MOMENT);
                end.offer(End.SECOND);
                end.takeOffer();
                assertThat(end.memory().segment().getString(End.SECOND)).isEqualTo(text);
            }
            dialled.connection().close();
            server.exitStatus();
            assertThat(server.output()).contains("server ping data: from Java, round " + (ROUNDS - 1));
        }
    }

    @ParameterizedTest
    @MethodSource("ipv4Hosts")
    void peerKilledInMidTransferEndsEveryRequestAndANewConnectionWorks(String host) throws Exception {
        Listener listener = listen(host);
        try (Program client = rping("-c", host, listener.localAddress().getPort(), 1000)) {
            End end = accept(listener);
            end.serveOneRound();
            RemoteBuffer offered = end.takeOffer();
            Future<List<Done>> waiter = blocked(() -> take(end.pair().receiveCompletions(), 1));
            for (int id = 0; id < 50; id++) {
                end.pair().read(id, end.memory(), End.FIRST, SIZE, offered, 0);
            }
            client.kill();

            assertThat(take(end.pair().sendCompletions(), 50))
                    .extracting(Done::id)
                    .isEqualTo(LongStream.range(0, 50).boxed().toList());
            assertThat(result(waiter).getFirst().status()).isEqualTo(CompletionStatus.FLUSHED);
        }
        Ends ends = connect(host);
        assertCarries(ends.client(), ends.server());
    }
}
