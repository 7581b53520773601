package io.github.verbs4j.blocks;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.Context;
import io.github.verbs4j.Destination;
import io.github.verbs4j.SrdQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.blocks.internal.protocol.Handshake;
import io.github.verbs4j.blocks.internal.protocol.Rendezvous;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;
import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.Model.Quirk;
import io.github.verbs4j.testing.OnFabric;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is particular to blocks on EFA. The other tests of this package run there too. */
@OnFabric(Fabric.EFA)
class EfaBlocksTest extends BlockFixture {
    private Ticket exported(byte[] bytes) throws IOException {
        return server.export(file(bytes)).ticket();
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void blocksArriveWholeInAnyOrderOfTheDevice(long seed) throws Exception {
        Model.setSeed(seed);
        start();
        byte[] bytes = random(3 << 20, seed);
        Ticket whole = exported(bytes);
        List<Future<Block>> small = new ArrayList<>();
        Future<Block> large = client.fetch(whole);
        for (int block = 0; block < 500; block++) {
            small.add(client.fetch(whole.slice(block * 1000L, 1000)));
        }
        assertSame(bytes(large), bytes);
        for (int block = 0; block < 500; block++) {
            assertSame(bytes(small.get(block)), Arrays.copyOfRange(bytes, block * 1000, block * 1000 + 1000));
        }
        assertThat(client.reconnections()).isZero();
    }

    @Test
    void withoutWritesItFetchesKeepsItsHeartbeatAndRefusesPuts() throws Exception {
        Model.setQuirks(Quirk.NO_WRITES);
        start(Hosts.ROCE, patient().peerTimeout(Duration.ofMillis(500)));
        Ticket ticket = exported(random(100, 1));
        assertThat(bytes(client.fetch(ticket))).isEqualTo(random(100, 1));
        long reconnections = client.reconnections();
        Thread.sleep(1500);
        assertThat(bytes(client.fetch(ticket))).isEqualTo(random(100, 1));
        assertThat(client.reconnections()).isEqualTo(reconnections);
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(() -> server.export(file(new byte[8]), Access.REMOTE_WRITE))
                .withMessageContaining("rdma-core 46");
    }

    @Test
    void clientWithoutWritesFailsAPutAndGoesOn() throws Exception {
        assumeTrue(context.attributes().supportsSrdWrites());
        server = closeLater(BlockServer.listen(at(Hosts.ROCE, 0)));
        Ticket ticket = server.export(served(random(8, 1)), Access.REMOTE_WRITE).ticket();
        Model.setQuirks(Quirk.NO_WRITES);
        Context early = closeLater(Verbs.open());
        Model.setQuirks();
        client = closeLater(patient().domain(early.createProtectionDomain()).connect(server.localAddress()));
        assertThatThrownBy(() -> result(client.put(ticket, MemorySegment.ofArray(new byte[8]))))
                .hasCauseInstanceOf(UnsupportedVerbException.class);
        assertThat(bytes(client.fetch(ticket))).isEqualTo(random(8, 1));
    }

    @Test
    void deviceWithoutReadsIsRefusedAtBothEnds() {
        Model.setQuirks(Quirk.NO_READS, Quirk.NO_WRITES);
        for (ThrowingCallable start : List.<ThrowingCallable>of(
                () -> BlockServer.listen(at(Hosts.ROCE, 0)), () -> BlockClient.connect(at(Hosts.ROCE, 9)))) {
            assertThatExceptionOfType(UnsupportedVerbException.class)
                    .isThrownBy(start)
                    .withMessageContaining("Blocks need RDMA reads");
        }
    }

    @Test
    void strangersOnItsPortHoldUpNobodyAndAreSentAway() throws Exception {
        server = closeLater(BlockServer.builder()
                .options(OPTIONS.withTimeout(Duration.ofSeconds(1)))
                .listen(at(Hosts.ROCE, 0)));
        try (Socket silent = new Socket(Hosts.ROCE, server.localAddress().getPort());
                Socket noisy = new Socket(Hosts.ROCE, server.localAddress().getPort())) {
            silent.setSoTimeout((int) PATIENCE.toMillis());
            noisy.setSoTimeout((int) PATIENCE.toMillis());
            noisy.getOutputStream().write(random(Rendezvous.FRAME_BYTES, 1));
            client = closeLater(patient().connect(server.localAddress()));
            assertThat(bytes(client.fetch(exported(random(8, 1))))).isEqualTo(random(8, 1));
            assertThat(Handshake.Refusal.parse(noisy.getInputStream().readAllBytes()))
                    .hasValue(Handshake.Refusal.OTHER_PROTOCOL);
            assertThat(silent.getInputStream().read()).isEqualTo(-1);
        }
        assertThat(server.clientCount()).isOne();
    }

    /** A client that uses plain verbs, and knows every key. */
    private final class Peer {
        private final SrdQueuePair pair = domain.srdQueuePair().create();
        private final Socket socket;
        private final Destination session;

        Peer(long shownIdentity) throws IOException {
            socket = closeLater(new Socket(Hosts.ROCE, server.localAddress().getPort()));
            byte[] hello = new Handshake.Hello(System.nanoTime(), shownIdentity, PATIENCE, new byte[0]).toBytes();
            socket.getOutputStream()
                    .write(Rendezvous.frame(hello, pair.localAddress()).array());
            ByteBuffer answer = ByteBuffer.wrap(socket.getInputStream().readNBytes(Rendezvous.FRAME_BYTES));
            session = pair.createDestination(Rendezvous.addressIn(answer).orElseThrow());
        }

        /** Makes one queue pair more, so that numbers do not keep to a step that could pass the wanted one for ever. */
        void leave() throws IOException {
            socket.close();
            pair.close();
            domain.srdQueuePair().create().close();
        }

        boolean canRead(RemoteBuffer source) throws InterruptedException {
            pair.read(1, blank(source.size()), 0, (int) source.size(), session, source, 0);
            return take(pair.sendCompletions(), 1).getFirst().status() == CompletionStatus.SUCCESS;
        }
    }

    @Test
    void deviceServesOnlyTheHolderOfATicketWithinItsRangeUntilItIsEvicted() throws Exception {
        server = closeLater(BlockServer.listen(at(Hosts.ROCE, 0)));
        TicketFields ticket = server.export(served(random(8192, 1)), 100, 64).ticket().fields;
        RemoteBuffer data = ticket.data();
        assertThat(new Peer(Handshake.NO_TICKET).canRead(data)).isFalse();
        Peer holder = new Peer(ticket.server());
        assertThat(holder.canRead(data)).isTrue();
        assertThat(holder.canRead(new RemoteBuffer(data.address(), 65, data.key())))
                .isFalse();
        server.evict((_, _) -> true).lift();
        Peer heir = new Peer(ticket.server());
        while (heir.session.queuePairNumber() != holder.session.queuePairNumber()) {
            heir.leave();
            heir = new Peer(ticket.server());
        }
        assertThat(heir.canRead(data)).isTrue();
        assertThat(holder.canRead(data)).isFalse();
    }

    @Test
    void portThatIsTakenIsRefusedAsOnAnyDevice() throws Exception {
        server = closeLater(BlockServer.listen(at(Hosts.ROCE, 0)));
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> BlockServer.listen(server.localAddress()))
                .withMessageContaining("Address already in use");
    }

    @Test
    void otherServiceAtTheAddressIsNoServer() throws Exception {
        try (ServerSocket other = new ServerSocket(0, 1, InetAddress.ofLiteral(Hosts.ROCE))) {
            Future<Socket> answering = inBackground(() -> {
                Socket socket = other.accept();
                socket.getOutputStream().write(random(1000, 1));
                return socket;
            });
            assertThatExceptionOfType(ConnectionException.class)
                    .isThrownBy(() -> BlockClient.connect(at(Hosts.ROCE, other.getLocalPort())))
                    .matches(failure -> failure.reason() == ConnectionException.Reason.REJECTED);
            result(answering).close();
        }
    }
}
