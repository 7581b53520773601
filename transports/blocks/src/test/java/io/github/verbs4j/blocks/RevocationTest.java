package io.github.verbs4j.blocks;

import static io.github.verbs4j.blocks.BlockException.Reason.REVOKED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.SlowLoopback;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class RevocationTest extends BlockFixture {
    @ParameterizedTest
    @MethodSource("transports")
    void aStaleTicketFailsAloneAndBreaksNoConnection(String host) throws Exception {
        start(host, patient());
        byte[] bytes = random(20_000, 1);
        Export open = server.export(file(bytes));
        Export unmapped = server.export(file(random(20_000, 2)));
        Export deregistered = server.export(served(random(20_000, 3)));
        unmapped.close();
        assertThat(bytes(client.fetch(deregistered.ticket()))).isEqualTo(random(20_000, 3));
        deregistered.close();
        failure(client.fetch(deregistered.ticket()), REVOKED);
        assertThat(client.reconnections()).isZero();

        List<CompletableFuture<Block>> blocks =
                client.fetchAll(List.of(open.ticket(), unmapped.ticket(), open.ticket(), unmapped.slice(0, 0)));
        assertThat(failure(blocks.get(1), REVOKED)).hasMessageContaining("revoked");
        failure(blocks.get(3), REVOKED);
        assertThat(bytes(blocks.get(0))).isEqualTo(bytes);
        assertThat(bytes(blocks.get(2))).isEqualTo(bytes);
        assertThat(client.reconnections()).isZero();
    }

    @ParameterizedTest
    @MethodSource("transports")
    void anExportThatClosesAmidAFetchFailsThatOneAlone(String host) throws Exception {
        start(host, patient().window(4096));
        byte[] bytes = random(200_000, 1);
        Export open = server.export(served(bytes));
        Export closing = server.export(server.domain().allocate(16 << 20, Access.REMOTE_READ));
        MemoryRegion target = client.domain().allocate(closing.size(), Access.REMOTE_WRITE);
        Transfer doomed = client.fetch(closing.ticket(), target, 0);
        eventually("it is under way", () -> doomed.transferredBytes() > 0);
        Future<Block> other = client.fetch(open.ticket());
        closing.close();
        failure(doomed, REVOKED);
        assertThat(bytes(other)).isEqualTo(bytes);
        assertThat(client.reconnections()).isOne();
    }

    /** The same address and key, as when a device has reused the key. */
    @Test
    void anOldTicketNeitherReadsNorWritesTheExportThatTookItsPlace() throws Exception {
        start();
        MemoryRegion region = served(random(1000, 1));
        Export keepsTheKey = server.export(region, Access.REMOTE_WRITE);
        Export first = server.export(region, Access.REMOTE_WRITE);
        first.close();
        Export second = server.export(region, Access.REMOTE_WRITE);
        assertThat(second.ticket().fields.data())
                .isEqualTo(first.ticket().fields.data());
        assertThat(second.ticket().fields.stamp().place())
                .isEqualTo(first.ticket().fields.stamp().place());
        failure(client.fetch(first.ticket()), REVOKED);
        failure(client.put(first.ticket(), MemorySegment.ofArray(new byte[1000])), REVOKED);
        assertThat(bytes(client.fetch(second.ticket()))).isEqualTo(random(1000, 1));
        region.close();
        failure(client.fetch(second.ticket()), REVOKED);
        failure(client.fetch(keepsTheKey.ticket()), REVOKED);
    }

    /** The export closes after siw has given its answer to TCP, which has not yet copied it. */
    @Test
    @OnRig(value = Rig.VM, mainVmOnly = true)
    void memoryThatIsReusedWhileTheAnswerIsUnderWayIsNotDelivered() throws Exception {
        start(Hosts.IWARP, patient());
        MemoryRegion region = served(new byte[8192]);
        Export export = server.export(region);
        assertThat(bytes(client.fetch(export.ticket()))).containsOnly(0);
        try (SlowLoopback _ = new SlowLoopback(Duration.ofMillis(600))) {
            Future<Block> block = client.fetch(export.ticket());
            // The first check of the stamp takes one round trip, and the read reaches the server half of another later.
            Thread.sleep(2100);
            export.close();
            region.segment().fill((byte) -1);
            if (catchThrowable(() -> result(block)) == null) {
                assertThat(bytes(block)).containsOnly(0);
            } else {
                failure(block, REVOKED);
            }
        }
    }

    /** Each round's bytes are its number, and the memory is overwritten as soon as its export has closed. */
    @Test
    @OnRig(Rig.MODEL)
    void aFetchThatRacesWithRevocationIsWholeOrRevoked() throws Exception {
        start(Hosts.ROCE, patient().window(64 << 10));
        Random random = new Random(1);
        MemoryRegion shared = served(new byte[200_000]);
        Set<Boolean> outcomes = new HashSet<>();
        for (int round = 1; round <= 120; round++) {
            MemoryRegion region = round % 10 == 0 ? served(new byte[200_000]) : shared;
            region.segment().fill((byte) round);
            Export export = server.export(region);
            List<CompletableFuture<Block>> blocks = client.fetchAll(List.of(export.slice(0, 100), export.ticket()));
            pause(round, blocks.getLast(), random);
            export.close();
            region.segment().fill((byte) -1);
            if (!region.equals(shared)) {
                region.close();
            }
            for (CompletableFuture<Block> block : blocks) {
                boolean whole = catchThrowable(() -> result(block)) == null;
                outcomes.add(whole);
                if (whole) {
                    assertThat(IntStream.of(distinct(bytes(block)))).containsExactly(round);
                } else {
                    failure(block, REVOKED);
                }
            }
        }
        assertThat(outcomes).hasSize(2);
    }

    private static int[] distinct(byte[] bytes) {
        return IntStream.range(0, bytes.length).map(i -> bytes[i]).distinct().toArray();
    }

    /** Mostly for a random moment, and now and then until the transfer has ended. */
    private static void pause(int round, CompletableFuture<?> transfer, Random random) {
        if (round % 7 == 0) {
            transfer.exceptionally(_ -> null).join();
        }
        LockSupport.parkNanos(random.nextInt(1 << random.nextInt(21)));
    }

    @Test
    @OnRig(Rig.MODEL)
    void noPutLandsAfterItsExportHasClosed() throws Exception {
        start(Hosts.ROCE, patient().window(16 << 10));
        Random random = new Random(1);
        MemoryRegion region = served(new byte[200_000]);
        MemoryRegion source = client.domain().allocate(200_000);
        source.segment().fill((byte) 1);
        Set<Boolean> outcomes = new HashSet<>();
        // This keeps the key valid, so the device does not stop a late write.
        server.export(region, Access.REMOTE_WRITE);
        for (int round = 1; round <= 60; round++) {
            Export export = server.export(region, Access.REMOTE_WRITE);
            Transfer put = client.put(export.ticket(), source, 0);
            pause(round, put, random);
            export.close();
            int[] atClosing = distinct(bytes(region));
            region.segment().fill((byte) 0);
            boolean whole = catchThrowable(() -> result(put)) == null;
            outcomes.add(whole);
            if (whole) {
                assertThat(atClosing).containsExactly(1);
            } else {
                failure(put, REVOKED);
            }
            assertThat(distinct(bytes(region))).containsExactly(0);
        }
        assertThat(outcomes).hasSize(2);
    }

    @ParameterizedTest
    @OnRig(Rig.MODEL)
    @ValueSource(booleans = {true, false})
    void closingEitherEndAmidFetchesEndsEachWholeOrWithTheCause(boolean closesServer) throws Exception {
        Random random = new Random(1);
        byte[] bytes = random(30_000, 1);
        for (int round = 1; round <= 15; round++) {
            start(Hosts.ROCE, patient().window(64 << 10));
            Ticket ticket = server.export(served(bytes)).ticket();
            MemoryRegion target = client.domain().allocate(100L * bytes.length, Access.LOCAL_WRITE);
            List<Transfer> transfers = IntStream.range(0, 100)
                    .mapToObj(i -> client.fetch(ticket, target, (long) i * bytes.length))
                    .toList();
            pause(round, transfers.get(50), random);
            (closesServer ? server : client).close();
            for (int i = 0; i < transfers.size(); i++) {
                Future<?> transfer = transfers.get(i);
                Throwable thrown = catchThrowable(() -> result(transfer));
                if (thrown != null) {
                    assertThat(thrown)
                            .hasCauseInstanceOf(closesServer ? BlockException.class : ResourceClosedException.class);
                } else if (closesServer) {
                    assertThat(Arrays.equals(bytes(target, (long) i * bytes.length, bytes.length), bytes))
                            .isTrue();
                }
            }
            closeAll();
        }
    }

    /** Pinned pages stay. Those of a paged file go, and on the model only such a file can be cut. */
    @Test
    @Tag("no-qemu-user")
    @OnFabric(except = Fabric.EFA)
    void aFileThatShrinksCrashesNobody() throws Exception {
        start(Hosts.ROCE, patient().budget(1 << 20));
        byte[] bytes = random(4 << 20, 1);
        Path file = file(bytes);
        if (Rig.current() == Rig.MODEL) {
            Model.setLockedMemoryLimit(Model.pinnedBytes() + (2 << 20));
        }
        Export export = server.export(file);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            channel.truncate(100_000);
        }
        List<CompletableFuture<Block>> blocks =
                client.fetchAll(List.of(export.slice(3 << 20, 100), export.slice(0, 100)));
        assertThat(bytes(blocks.getLast())).isEqualTo(Arrays.copyOf(bytes, 100));
        if (Rig.current() == Rig.MODEL) {
            assertThat(failure(blocks.getFirst(), BlockException.Reason.INACCESSIBLE))
                    .hasMessageContaining("shrunk");
        } else {
            assertThat(bytes(blocks.getFirst())).isEqualTo(Arrays.copyOfRange(bytes, 3 << 20, (3 << 20) + 100));
        }
    }
}
