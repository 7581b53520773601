package io.github.verbs4j.blocks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.blocks.internal.protocol.SessionPage;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class TransferTest extends BlockFixture {
    @ParameterizedTest
    @MethodSource("transports")
    void blocksOfEverySizeArriveFromAFileAndFromMemory(String host) throws Exception {
        start(host, patient());
        byte[] bytes = random(700_000, 1);
        List<Export> exports =
                List.of(server.export(file(bytes), 1000, 650_000), server.export(served(bytes), 1000, 650_000));
        int[] sizes = {0, 1, 32, 33, 4096, 256 << 10, (256 << 10) + 1, 649_993};
        for (Export export : exports) {
            List<CompletableFuture<Block>> blocks = client.fetchAll(
                    IntStream.of(sizes).mapToObj(size -> export.slice(7, size)).toList());
            for (int i = 0; i < sizes.length; i++) {
                assertThat(bytes(blocks.get(i))).isEqualTo(Arrays.copyOfRange(bytes, 1007, 1007 + sizes[i]));
            }
        }
        assertThat(bytes(client.fetch(server.export(file(new byte[0])).ticket().toBytes())))
                .isEmpty();
        assertThat(client.reconnections()).isZero();
        assertThat(client.allocator().usage().pieces()).isZero();
    }

    @ParameterizedTest
    @MethodSource("transports")
    void fetchesFillTheCallersMemoryAndFileAndPutsReachTheExport(String host) throws Exception {
        start(host, patient().budget(64 << 10));
        byte[] bytes = random(300_000, 1);
        MemoryRegion exported = served(new byte[bytes.length]);
        Ticket ticket = server.export(exported, Access.REMOTE_WRITE).ticket();
        result(client.put(ticket, MemorySegment.ofArray(bytes)));
        assertThat(bytes(exported)).isEqualTo(bytes);

        MemoryRegion own = client.domain().allocate(bytes.length + 5, Access.REMOTE_WRITE);
        result(client.fetch(ticket, own, 5));
        assertThat(bytes(own, 5, bytes.length)).isEqualTo(bytes);
        byte[] onHeap = new byte[bytes.length];
        result(client.fetch(ticket, MemorySegment.ofArray(onHeap)));
        assertThat(onHeap).isEqualTo(bytes);
        Path copy = file(new byte[0]);
        try (FileChannel channel = FileChannel.open(copy, StandardOpenOption.WRITE)) {
            Transfer transfer = client.fetch(ticket, channel, 0);
            result(transfer);
            assertThat(transfer.transferredBytes()).isEqualTo(bytes.length);
        }
        assertThat(copy).hasBinaryContent(bytes);

        result(client.put(ticket.slice(0, 5), own, 0));
        assertThat(bytes(exported, 0, 6)).containsExactly(0, 0, 0, 0, 0, bytes[5]);
    }

    @Test
    @OnRig(Rig.MODEL)
    void morePutsThanTheServerHasEntriesForAllLandAmongFetches() throws Exception {
        start();
        int count = 3 * SessionPage.ENTRIES;
        byte[] bytes = random(100 * count, 1);
        MemoryRegion exported = served(new byte[bytes.length]);
        Export writable = server.export(exported, Access.REMOTE_WRITE);
        Export readable = server.export(served(bytes));
        MemoryRegion source = client.domain().allocate(bytes.length);
        source.copyIn(0, MemorySegment.ofArray(bytes));
        byte[] fetched = new byte[bytes.length];
        List<Transfer> transfers = new ArrayList<>();
        for (long at = 0; at < bytes.length; at += 100) {
            transfers.add(client.put(writable.slice(at, 100), source, at));
            transfers.add(client.fetch(
                    readable.slice(at, 100), MemorySegment.ofArray(fetched).asSlice(at)));
        }
        for (Transfer transfer : transfers) {
            result(transfer);
        }
        assertThat(bytes(exported)).isEqualTo(bytes);
        assertThat(fetched).isEqualTo(bytes);
    }

    /** A provider could copy so short an answer with the CPU, which does not reach this memory. */
    @Test
    @OnRig(Rig.MODEL)
    @OnFabric(except = Fabric.EFA)
    void aFetchWhoseLastPieceIsAFewBytesFillsMemoryThatIsNotTheHosts() throws Exception {
        start(Hosts.ROCE, patient().window(4096));
        byte[] bytes = random(1028, 1);
        MemoryRegion target = client.domain().allocateOnDevice(bytes.length, Access.LOCAL_WRITE);
        result(client.fetch(server.export(served(bytes)).ticket(), target, 0));
        byte[] copy = new byte[bytes.length];
        target.copyOut(0, MemorySegment.ofArray(copy));
        assertThat(copy).isEqualTo(bytes);
        assertThat(client.reconnections()).isZero();
    }

    @Test
    void misuseIsRefusedWithTheCause() throws Exception {
        start(Hosts.ROCE, patient().budget(64 << 10));
        Ticket ticket = server.export(served(new byte[70_000])).ticket();
        assertThatThrownBy(() -> result(client.fetch(ticket))).hasMessageContaining("more than the budget of 64 KiB");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> client.put(ticket, MemorySegment.ofArray(new byte[70_000])))
                .withMessageContaining("read-only");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> client.fetch(ticket, blank(70_000), 0))
                .withMessageContaining("client.domain()");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> server.export(server.domain().allocate(1)))
                .withMessageContaining("REMOTE_READ");
        assertThatThrownBy(() -> server.export(scratch.resolve("absent"))).isInstanceOf(UncheckedIOException.class);
        client.close();
        assertThatThrownBy(() -> result(client.fetch(ticket.slice(0, 1))))
                .hasCauseInstanceOf(ResourceClosedException.class);
    }

    @Test
    @OnRig(Rig.MODEL)
    void manyVirtualThreadsShareOneClient() throws Exception {
        start();
        byte[] bytes = random(100_000, 1);
        Export export = server.export(served(bytes));
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<byte[]>> fetched = IntStream.range(0, 1000)
                    .mapToObj(i -> threads.submit(() -> bytes(client.fetch(export.slice(i, 3 * i)))))
                    .toList();
            for (int i = 0; i < fetched.size(); i++) {
                assertThat(result(fetched.get(i))).isEqualTo(Arrays.copyOfRange(bytes, i, 4 * i));
            }
        }
    }

    @Test
    @OnRig(Rig.MODEL)
    @Tag("soak")
    void aHundredThousandQueuedFetchesStayWithinTheBudget() throws Exception {
        start(Hosts.ROCE, patient().budget(1 << 20));
        byte[] bytes = random(104_096, 1);
        Export export = server.export(served(bytes));
        List<CompletableFuture<Block>> blocks = client.fetchAll(
                IntStream.range(0, 100_000).mapToObj(i -> export.slice(i, 4096)).toList());
        long most = 0;
        for (int i = 0; i < blocks.size(); i++) {
            assertThat(Arrays.equals(bytes(blocks.get(i)), 0, 4096, bytes, i, i + 4096))
                    .isTrue();
            most = Math.max(most, client.domain().context().registeredBytes());
        }
        assertThat(most).isBetween(1L << 19, (1L << 20) + (48 << 10));
    }

    /** The model is stepped by hand, so this counts bytes, not time. */
    @Test
    @OnRig(Rig.MODEL)
    void aSmallBlockWaitsBehindWindowsOfAHugeOneNotAllOfIt() throws Exception {
        start(Hosts.ROCE, patient().window(1 << 20));
        Export export = server.export(server.domain().allocate(64 << 20, Access.REMOTE_READ));
        MemoryRegion target = client.domain().allocate(64 << 20, Access.LOCAL_WRITE);
        bytes(client.fetch(export.slice(0, 1)));
        Model.setPaused(true);
        Transfer huge = client.fetch(export.ticket(), target, 0);
        Thread.sleep(MOMENT);
        CompletableFuture<Block> small = client.fetch(export.slice(0, 100));
        while (!small.isDone()) {
            Model.progress();
            Thread.sleep(MOMENT);
        }
        assertThat(huge.transferredBytes()).isBetween(1L, 16L << 20);
        Model.setPaused(false);
        result(huge);
    }

    @Test
    @OnRig(Rig.MODEL)
    void aCancelledFetchEndsAtOnceAndKeepsItsMemoryUntilTheDeviceIsDone() throws Exception {
        start();
        Ticket ticket = server.export(served(random(1000, 1))).ticket();
        MemoryRegion target = client.domain().allocate(1000, Access.LOCAL_WRITE);
        bytes(client.fetch(ticket));
        Model.setPaused(true);
        CompletableFuture<Block> block = client.fetch(ticket);
        eventually("the first is posted", () -> outstanding() >= 1);
        Transfer transfer = client.fetch(ticket, target, 0);
        eventually("both are posted", () -> outstanding() >= 2);
        assertThat(block.cancel(true)).isTrue();
        assertThatThrownBy(() -> result(transfer.orTimeout(1, TimeUnit.MILLISECONDS)))
                .hasCauseInstanceOf(TimeoutException.class);
        Thread.sleep(MOMENT);
        assertThat(client.allocator().usage().pieces()).isOne();
        assertThat(transfer.released()).isNotDone();
        Model.setPaused(false);
        result(transfer.released());
        eventually(
                "the block's memory is free", () -> client.allocator().usage().pieces() == 0);
    }

    private int outstanding() {
        return client.domain().context().liveResources().stream()
                .mapToInt(each ->
                        each instanceof QueuePair pair ? pair.sendCounters().outstanding() : 0)
                .sum();
    }

    @Test
    @OnRig(Rig.MODEL)
    @OnFabric(except = Fabric.EFA)
    void aFileBeyondTheLockedMemoryLimitIsPagedOrElseRefused() throws Exception {
        start(Hosts.ROCE, patient().budget(1 << 20));
        byte[] bytes = random(8 << 20, 1);
        Path file = file(bytes);
        Model.setQuirks(Model.Quirk.NO_PAGING);
        BlockServer pinning = closeLater(BlockServer.listen(Hosts.at(Hosts.ROCE, 0)));
        Model.setQuirks();
        Model.setLockedMemoryLimit(Model.pinnedBytes() + (2 << 20));
        byte[] copy = new byte[bytes.length];
        result(client.fetch(server.export(file).ticket(), MemorySegment.ofArray(copy)));
        assertThat(copy).isEqualTo(bytes);
        assertThatThrownBy(() -> pinning.export(file)).hasMessageContaining("ulimit -l");
    }
}
