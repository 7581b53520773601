package io.github.verbs4j.blocks;

import static io.github.verbs4j.blocks.BlockException.Reason.INACCESSIBLE;
import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.blocks.internal.protocol.Handshake;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What the device lets a client do that uses plain verbs, and knows every key. */
class AccessTest extends BlockFixture {
    private static final byte[] POOL = random(8192, 1);

    private ConnectionManager manager;

    private void listen(BlockServerBuilder builder, String host) throws InterruptedException {
        server = closeLater(builder.listen(at(host, 0)));
        manager = closeLater(ConnectionManager.open());
    }

    private Connection connect(long shownIdentity) throws InterruptedException {
        byte[] hello = new Handshake.Hello(System.nanoTime(), shownIdentity, PATIENCE, new byte[0]).toBytes();
        return manager.connect(server.localAddress(), OPTIONS.withPrivateData(hello));
    }

    /** Returns no bytes if the read is refused. */
    private byte[] read(long shownIdentity, RemoteBuffer source) throws InterruptedException {
        try (Connection connection = connect(shownIdentity);
                MemoryRegion target = connection.domain().allocate(source.size(), Access.REMOTE_WRITE)) {
            RcQueuePair pair = connection.queuePair();
            pair.read(1, target, 0, (int) source.size(), source, 0);
            if (take(pair.sendCompletions(), 1).getFirst().status() == CompletionStatus.SUCCESS) {
                return bytes(target);
            }
            assertThat(bytes(target)).containsOnly(0);
            return new byte[0];
        }
    }

    /** Writes zeros, and returns when they have landed or been refused. */
    private void write(long shownIdentity, RemoteBuffer target) throws InterruptedException {
        try (Connection connection = connect(shownIdentity);
                MemoryRegion zeros = connection.domain().allocate(target.size(), Access.REMOTE_WRITE)) {
            RcQueuePair pair = connection.queuePair();
            pair.newBatch(2)
                    .write(1, zeros, 0, (int) target.size(), target, 0)
                    .read(2, zeros, 0, 1, target, 0)
                    .post();
            take(pair.sendCompletions(), 2);
        }
    }

    @ParameterizedTest
    @MethodSource("transports")
    @OnFabric(except = Fabric.EFA)
    void aClientWithoutATicketReachesNothing(String host) throws Exception {
        listen(BlockServer.builder(), host);
        MemoryRegion pool = served(POOL);
        Ticket ticket = server.export(pool, Access.REMOTE_WRITE).ticket();
        Connection stranger = connect(Handshake.NO_TICKET);
        Handshake.Welcome welcome =
                Handshake.Welcome.parse(stranger.privateData()).orElseThrow();
        assertThat(HexFormat.of().formatHex(stranger.privateData()))
                .doesNotContain(HexFormat.of().toHexDigits(ticket.fields.server()));

        for (RemoteBuffer guess :
                List.of(ticket.fields.data(), ticket.fields.stamp().place(), pool.remoteBuffer(), welcome.page())) {
            assertThat(read(welcome.fingerprint(), guess)).isEmpty();
        }
        write(Handshake.NO_TICKET, ticket.fields.data());
        assertThat(read(ticket.fields.server(), ticket.fields.data())).isEqualTo(POOL);
    }

    @ParameterizedTest
    @MethodSource("transports")
    @OnFabric(except = Fabric.EFA)
    void aTicketOpensOnlyTheRangeAndTheRightsOfItsExportWhileThatIsOpen(String host) throws Exception {
        listen(BlockServer.builder(), host);
        MemoryRegion pool = served(POOL);
        Export export = server.export(pool, 100, 64);
        long identity = export.ticket().fields.server();
        RemoteBuffer data = export.ticket().fields.data();
        assertThat(read(identity, data)).isEqualTo(Arrays.copyOfRange(POOL, 100, 164));

        assertThat(read(identity, new RemoteBuffer(data.address(), 65, data.key())))
                .isEmpty();
        assertThat(read(identity, new RemoteBuffer(data.address() - 1, 1, data.key())))
                .isEmpty();
        assertThat(read(identity, pool.remoteBuffer())).isEmpty();
        write(identity, data);
        assertThat(bytes(pool)).isEqualTo(POOL);
        export.close();
        assertThat(read(identity, data)).isEmpty();
    }

    @Test
    @OnRig(Rig.MODEL)
    @OnFabric(except = Fabric.EFA)
    void aClientThatTheRuleAdmitsReachesTheExportsButNotTheRestOfAGivenDomain() throws Exception {
        listen(BlockServer.builder().domain(domain).admit((_, _) -> true), Hosts.ROCE);
        assertThat(read(
                        Handshake.NO_TICKET,
                        server.export(filled(POOL)).ticket().fields.data()))
                .isEqualTo(POOL);
        assertThat(read(Handshake.NO_TICKET, filled(POOL).remoteBuffer())).isEmpty();
    }

    @Test
    @OnRig(Rig.MODEL)
    void aForgedTicketFailsAsInaccessible() throws Exception {
        start();
        MemoryRegion pool = served(POOL);
        Ticket real = server.export(pool, 0, 64).ticket();
        RemoteBuffer wider = new RemoteBuffer(
                real.fields.data().address(), POOL.length, real.fields.data().key());
        failure(
                client.fetch(new Ticket(new TicketFields(real.fields.server(), real.fields.stamp(), wider, false))),
                INACCESSIBLE);
        Ticket writable =
                new Ticket(new TicketFields(real.fields.server(), real.fields.stamp(), real.fields.data(), true));
        failure(client.put(writable, MemorySegment.ofArray(new byte[64])), INACCESSIBLE);
        assertThat(bytes(pool)).isEqualTo(POOL);
        assertThat(bytes(client.fetch(real))).isEqualTo(Arrays.copyOf(POOL, 64));
    }

    @Test
    @OnRig(Rig.MODEL)
    void exportsOfOneRangeShareARegistrationUntilTheLastCloses() throws Exception {
        start();
        MemoryRegion pool = served(POOL);
        int objects = Model.liveObjects();
        Export first = server.export(pool);
        long commands = Model.commandCount();
        List<Export> others =
                Stream.generate(() -> server.export(pool)).limit(100).toList();
        assertThat(Model.commandCount()).isEqualTo(commands);
        others.forEach(Export::close);
        others.forEach(Export::close);
        assertThat(Model.liveObjects()).isEqualTo(objects + 1);
        first.close();
        assertThat(Model.liveObjects()).isEqualTo(objects);
    }

    @Test
    @OnRig(Rig.MODEL)
    @OnFabric(except = Fabric.EFA)
    void anAdaptersOwnMemoryIsExportedWholeFromTheExportDomain() throws Exception {
        start();
        MemoryRegion unreachable = server.domain().allocateOnDevice(128, Access.REMOTE_READ);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> server.export(unreachable))
                .withMessageContaining("server.exportDomain()");
        MemoryRegion region = server.exportDomain().allocateOnDevice(128, Access.REMOTE_READ);
        region.copyIn(0, MemorySegment.ofArray(random(128, 2)));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> server.export(region, 0, 64))
                .withMessageContaining("Export it whole");
        assertThat(bytes(client.fetch(server.export(region).ticket()))).isEqualTo(random(128, 2));
    }

    @Test
    @OnRig(Rig.MODEL)
    @OnFabric(except = Fabric.EFA)
    void aClientOfTheFirstProtocolIsToldWhyInWordsThatItKnows() throws Exception {
        listen(BlockServer.builder(), Hosts.ROCE);
        byte[] hello = ByteBuffer.allocate(18)
                .put(new byte[] {'v', '4', 'j', 'b', 1})
                .putLong(7)
                .putInt(1000)
                .array();
        ConnectionException refusal = catchThrowableOfType(
                ConnectionException.class,
                () -> manager.connect(server.localAddress(), OPTIONS.withPrivateData(hello)));
        assertThat(refusal.privateData()).startsWith('v', '4', 'j', 'b', 1, 'P');
    }

    @Test
    @OnRig(Rig.MODEL)
    void theLongestCredentialFitsBesideTheProofOfATicket() throws Exception {
        start(Hosts.ROCE, patient().credential(random(Handshake.MAX_CREDENTIAL, 1)));
        assertThat(bytes(client.fetch(server.export(served(POOL)).ticket()))).isEqualTo(POOL);
        assertThat(client.reconnections()).isZero();
        eventually("the first connection has gone", () -> server.clientCount() == 1);
    }
}
