package io.github.verbs4j.blocks;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.blocks.internal.server.SpareMemory;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Blocks on an ordinary host, whose locked-memory limit is far below the budget, and on one that has no limit. */
@OnRig(Rig.MODEL)
class MemoryLimitTest extends BlockFixture {
    private static final int MIB = 1 << 20;

    private void startUnderUsualLimit(BlockClientBuilder builder) throws InterruptedException {
        Model.setLockedMemoryLimit(Model.pinnedBytes() + 8 * MIB);
        start(Hosts.ROCE, builder);
    }

    private BlockServer serverThatCannotPage() throws InterruptedException {
        Model.setQuirks(Model.Quirk.NO_PAGING);
        BlockServer pinning = closeLater(BlockServer.listen(at(Hosts.ROCE, 0)));
        Model.setQuirks();
        return pinning;
    }

    @Test
    void blocksThatAreClosedAsTheyComeAllArrive() throws Exception {
        startUnderUsualLimit(patient());
        byte[] bytes = random(MIB, 1);
        Ticket ticket = server.export(served(bytes)).ticket();
        for (CompletableFuture<Block> block : client.fetchAll(Collections.nCopies(40, ticket))) {
            assertSame(bytes(block), bytes);
        }
    }

    @Test
    void allThatFitsTheBudgetArrivesAtOnceAndNoMore() throws Exception {
        startUnderUsualLimit(patient().budget(12 * MIB));
        byte[] bytes = random(MIB, 1);
        List<CompletableFuture<Block>> blocks = client.fetchAll(
                Collections.nCopies(13, server.export(served(bytes)).ticket()));
        result(CompletableFuture.allOf(blocks.subList(0, 12).toArray(CompletableFuture[]::new)));
        Thread.sleep(MOMENT);
        assertThat(blocks.getLast()).isNotDone();
        for (CompletableFuture<Block> block : blocks) {
            assertSame(bytes(block), bytes);
        }
    }

    @Test
    @OnFabric(except = Fabric.EFA)
    void aBlockAndAFileThatAreLargerThanTheLimitArrive() throws Exception {
        startUnderUsualLimit(patient());
        byte[] bytes = random(9 * MIB + 1, 1);
        Ticket ticket = server.export(file(bytes)).ticket();
        assertSame(bytes(client.fetch(ticket)), bytes);
        MemorySegment kept = result(client.fetch(ticket)).segment();
        client.close();
        assertThat(kept.scope().isAlive()).isFalse();
    }

    @Test
    void copiesAndPutsGoOnWhenNothingMoreCanBeRegistered() throws Exception {
        start();
        byte[] bytes = random(700_000, 1);
        MemoryRegion exported = served(new byte[bytes.length]);
        Ticket ticket = server.export(exported, Access.REMOTE_WRITE).ticket();
        bytes(client.fetch(ticket.slice(0, 0)));
        Model.setLockedMemoryLimit(0);
        result(client.put(ticket, MemorySegment.ofArray(bytes)));
        assertSame(bytes(exported), bytes);
        byte[] copy = new byte[bytes.length];
        result(client.fetch(ticket, MemorySegment.ofArray(copy)));
        assertSame(copy, bytes);
    }

    @Test
    @OnFabric(except = Fabric.EFA)
    void exportsTakeNoneOfALowLimitWhereTheDeviceCanPage() throws Exception {
        startUnderUsualLimit(patient());
        byte[] bytes = random(3 * MIB, 1);
        MemoryRegion region = served(bytes);
        long pinned = Model.pinnedBytes();
        List<Export> exports = List.of(server.export(region), server.export(file(bytes)));
        assertThat(Model.pinnedBytes()).isEqualTo(pinned);
        for (Export export : exports) {
            assertSame(bytes(client.fetch(export.ticket())), bytes);
        }
    }

    @Test
    void whereItCannotTheExportDomainSparesTheSecondRegistration() throws Exception {
        BlockServer pinning = serverThatCannotPage();
        Model.setLockedMemoryLimit(Model.pinnedBytes() + 8 * MIB);
        try (MemoryRegion region = pinning.domain().allocate(5 * MIB, Access.REMOTE_READ)) {
            assertThatThrownBy(() -> pinning.export(region))
                    .isInstanceOf(VerbsException.class)
                    .hasMessageContainingAll("ulimit -l", "server.exportDomain()");
        }
        MemoryRegion region = pinning.exportDomain().allocate(5 * MIB, Access.REMOTE_READ);
        region.segment().fill((byte) 7);
        client = closeLater(patient().connect(pinning.localAddress()));
        assertThat(bytes(client.fetch(pinning.export(region).slice(4 * MIB, 100))))
                .containsOnly(7);
    }

    @Test
    @OnFabric(except = Fabric.EFA)
    @Tag("no-qemu-user")
    void withNoLimitAFileIsPinnedUnlessItIsLargerThanFreeMemory() throws Exception {
        start();
        Path small = file(random(100_000, 1));
        long pinned = Model.pinnedBytes();
        server.export(small);
        assertThat(Model.pinnedBytes()).isGreaterThan(pinned + 100_000 - 1);

        Path huge = file(random(100, 2));
        try (RandomAccessFile sparse = new RandomAccessFile(huge.toFile(), "rw")) {
            sparse.setLength(new SpareMemory(Path.of("/")).bytes() * 2);
        }
        if (Files.getFileStore(huge).type().equals("tmpfs")) {
            // Its pages are memory already, so pinning takes none.
            return;
        }
        pinned = Model.pinnedBytes();
        Export export = server.export(huge);
        assertThat(Model.pinnedBytes()).isEqualTo(pinned);
        assertThat(bytes(client.fetch(export.slice(0, 100)))).isEqualTo(random(100, 2));
        BlockServer pinning = serverThatCannotPage();
        assertThatThrownBy(() -> pinning.export(huge))
                .isInstanceOf(VerbsException.class)
                .hasMessageContaining("short of memory");
    }

    /** A write by the device to a pinned page does not mark it dirty, so the file system would not save it. */
    @Test
    @OnFabric(except = Fabric.EFA)
    void aWritableFileOnADiskIsNeverPinned() throws Exception {
        start();
        Path onDisk = Files.write(Files.createTempFile(Rig.root().resolve("target"), "block", ""), new byte[5000]);
        closeLater(() -> Files.delete(onDisk));
        long pinned = Model.pinnedBytes();
        Export export = server.export(onDisk, Access.REMOTE_WRITE);
        assertThat(Model.pinnedBytes()).isEqualTo(pinned);
        result(client.put(export.ticket(), MemorySegment.ofArray(random(5000, 1))));
        assertThat(onDisk).hasBinaryContent(random(5000, 1));

        BlockServer pinning = serverThatCannotPage();
        assertThatThrownBy(() -> pinning.export(onDisk, Access.REMOTE_WRITE))
                .isInstanceOf(UnsupportedVerbException.class)
                .hasMessageContaining("tmpfs");
        Path inMemory = Files.write(Files.createTempFile(Path.of("/dev/shm"), "block", ""), new byte[5000]);
        closeLater(() -> Files.delete(inMemory));
        assertThat(pinning.export(inMemory, Access.REMOTE_WRITE).ticket().isWritable())
                .isTrue();
    }

    @Test
    void twoBlocksThatFitTheBudgetTogetherArriveWhateverCameBefore() throws Exception {
        start(Hosts.ROCE, patient().budget(4 * MIB));
        byte[] bytes = random(3 * MIB, 1);
        Export export = server.export(served(bytes));
        bytes(client.fetch(export.slice(0, 5 * MIB / 2)));
        List<CompletableFuture<Block>> both = client.fetchAll(List.of(export.slice(0, 1024), export.ticket()));
        result(CompletableFuture.allOf(both.toArray(CompletableFuture[]::new)));
        assertThat(bytes(both.getFirst())).isEqualTo(Arrays.copyOf(bytes, 1024));
        assertSame(bytes(both.getLast()), bytes);
    }

    @Test
    @OnFabric(except = Fabric.EFA)
    void aClientWhoseServerStallsLeavesASharedBudgetToTheOthers() throws Exception {
        MemoryAllocator shared = domain.createAllocator(4 * MIB, Access.LOCAL_WRITE);
        start(Hosts.ROCE, patient().allocator(shared).window(MIB));
        BlockClient other = closeLater(patient().allocator(shared).connect(server.localAddress()));
        byte[] bytes = random(MIB / 4, 1);
        Ticket ticket = server.export(served(bytes), Access.REMOTE_WRITE).ticket();
        bytes(other.fetch(ticket));
        Model.holdWrites(bytes.length, true);
        Transfer stalling = client.put(ticket, MemorySegment.ofArray(bytes));
        eventually("the connection has stalled", () -> Model.heldWrites() > 0);
        List<CompletableFuture<Block>> stalled = client.fetchAll(Collections.nCopies(50, ticket));
        Thread.sleep(MOMENT.multipliedBy(2));
        assertSame(bytes(other.fetch(ticket)), bytes);
        Model.holdWrites(0, false);
        result(stalling);
        for (CompletableFuture<Block> block : stalled) {
            assertSame(bytes(block), bytes);
        }
    }
}
