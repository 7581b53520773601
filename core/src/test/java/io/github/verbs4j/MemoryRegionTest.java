package io.github.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MemoryRegionTest extends DeviceFixture {
    @TempDir
    Path scratch;

    @Test
    void newMemoryIsZeroedAndCounted() {
        for (int round = 0; round < 3; round++) {
            try (MemoryRegion region = domain.allocate(10_000, Access.REMOTE_WRITE)) {
                assertThat(bytes(region)).hasSize(10_000).containsOnly(0);
                assertThat(region.access()).containsExactly(Access.LOCAL_WRITE, Access.REMOTE_WRITE);
                assertThat(context.registeredBytes()).isEqualTo(10_000);
                region.segment().fill((byte) 1);
            }
        }
        assertThat(context.registeredBytes()).isZero();
    }

    @Test
    void readOnlyFileIsServedFromAnOffset() throws Exception {
        byte[] data = random(20_000, 1);
        MemoryRegion file = domain.map(Files.write(scratch.resolve("data"), data), 5001, 9000, Access.REMOTE_READ);
        RcQueuePair pair = link().near();
        MemoryRegion target = blank(9000);
        pair.read(1, target, 0, 9000, file.remoteBuffer(), 0);

        succeed(pair.sendCompletions());
        assertThat(bytes(target)).isEqualTo(Arrays.copyOfRange(data, 5001, 14_001));
        assertThat(file.segment().isReadOnly()).isTrue();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pair.receive(1, file, 0, 1))
                .withMessageContaining("LOCAL_WRITE");
    }

    @Test
    @OnRig(Rig.MODEL)
    void fileOnADiskIsNotPinnedForWritingWhereLinuxWouldLoseTheWrites() throws Exception {
        Path path = Files.write(Files.createTempFile(Rig.root(), "written", null), new byte[1]);
        String version = System.setProperty("os.version", "6.1.0-40-amd64");
        try {
            assumeFalse(Files.getFileStore(path).type().equals("tmpfs"), "the checkout is in memory");
            assertThatExceptionOfType(VerbsException.class)
                    .isThrownBy(() -> domain.map(path, Access.REMOTE_WRITE))
                    .withMessageContainingAll("might not be saved", "tmpfs", "ON_DEMAND");
            assertThat(domain.map(path, Access.REMOTE_WRITE, Access.ON_DEMAND).access())
                    .contains(Access.ON_DEMAND);
        } finally {
            System.setProperty("os.version", version);
            Files.delete(path);
        }
    }

    @Test
    void writableFileTakesWritesPastTwoGibibytes() throws Exception {
        long offset = (1L << 31) + 12_345;
        Path path = Files.createTempFile(Path.of("/dev/shm"), "verbs4j", null);
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            file.setLength(offset + 100);
            RcQueuePair pair = link().near();
            pair.write(
                    1,
                    filled(random(100, 2)),
                    0,
                    100,
                    domain.map(path, offset, 100, Access.REMOTE_WRITE).remoteBuffer(),
                    0);
            succeed(pair.sendCompletions());

            byte[] stored = new byte[100];
            file.seek(offset);
            file.readFully(stored);
            assertThat(stored).isEqualTo(random(100, 2));
        } finally {
            Files.delete(path);
        }
    }

    @Test
    @OnRig(Rig.MODEL)
    void offsetsWithinARegionPassFourGibibytes() throws Exception {
        MemoryRegion huge = blank((1L << 32) + 4096);
        RcQueuePair pair = link().near();
        huge.buffer(1L << 31, 8).putLong(42);
        pair.write(1, huge, 1L << 31, 8, huge.remoteBuffer(), (1L << 32) + 8);
        succeed(pair.sendCompletions());
        assertThat(huge.buffer((1L << 32) + 8, 8).getLong()).isEqualTo(42);
    }

    @Test
    void callersOwnSegmentAndBufferWork() throws Exception {
        try (Arena arena = Arena.ofShared()) {
            ByteBuffer buffer = ByteBuffer.allocateDirect(20).position(10);
            MemoryRegion source = domain.registerUnchecked(arena.allocateFrom(JAVA_BYTE, random(10, 3)));
            MemoryRegion target = domain.registerUnchecked(buffer, Access.REMOTE_WRITE);
            RcQueuePair pair = link().near();
            pair.write(1, source, 0, 10, target.remoteBuffer(), 0);
            succeed(pair.sendCompletions());
            assertThat(buffer).isEqualTo(ByteBuffer.wrap(random(10, 3)));
            source.close();
            result(source.released());
        }
    }

    @Test
    @OnRig(Rig.VM)
    void hugePagesAreUsedOrExplained() throws Exception {
        long kib = Long.parseLong(
                Files.readString(Path.of("/proc/meminfo")).replaceAll("(?s).*Hugepagesize: *(\\d+).*", "$1"));
        long size = kib * 1536;
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> domain.allocateHugePages(size))
                .withMessageContainingAll("2 free huge pages", "vm.nr_hugepages");
        Path reserved = Path.of("/proc/sys/vm/nr_hugepages");
        Path free = Path.of("/sys/kernel/mm/hugepages/hugepages-" + kib + "kB/free_hugepages");
        Files.writeString(reserved, "2");
        try (MemoryRegion region = domain.allocateHugePages(size, Access.LOCAL_WRITE)) {
            assertThat(region.size()).isEqualTo(size);
            assertThat(free).content().isEqualTo("0\n");
        }
        assertThat(free).content().isEqualTo("2\n");
        Files.writeString(reserved, "0");
    }

    @Test
    void badMemoryIsRefusedByName() throws Exception {
        Path file = Files.write(scratch.resolve("short"), new byte[10]);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> domain.allocate(0))
                .withMessageContaining("at least 1 byte");
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> domain.allocate(Long.MAX_VALUE))
                .withMessageContaining("no room");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> domain.map(file, 5, 6))
                .withMessageContaining("which has 10");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> domain.map(scratch))
                .withMessageContaining("not a regular file");
        assertThatThrownBy(() -> domain.map(scratch.resolve("absent")))
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageContaining("absent");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> domain.registerUnchecked(ByteBuffer.allocate(8)))
                .withMessageContaining("Heap");
        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        domain.registerUnchecked(ByteBuffer.allocateDirect(8).asReadOnlyBuffer(), Access.LOCAL_WRITE))
                .withMessageContaining("Read-only");
    }

    @Test
    void closingRevokesViewsAtOnceAndFreesAfterTheLastRequest() throws Exception {
        Link<RcQueuePair> link = Link.of(domain.rcQueuePair().maxScatter(2));
        MemoryRegion other = blank(64);
        MemoryRegion region = blank(64);
        MemorySegment segment = region.segment();
        ByteBuffer buffer = region.buffer(0, 8);
        link.far().receive(1, other, 0, 8);
        link.far().newReceiveBatch(1).receive(2, other, 0, 8).and(region, 0, 8).post();
        link.far().receive(3, other, 0, 8);
        region.close();

        assertThatIllegalStateException().isThrownBy(() -> segment.get(JAVA_BYTE, 0));
        assertThatIllegalStateException().isThrownBy(buffer::get);
        link.near().send(1, other, 0, 1);
        succeed(link.far().receiveCompletions());
        assertThat(region.released()).failsWithin(MOMENT);
        link.near().send(2, other, 0, 1);
        assertThat(take(link.far().receiveCompletions(), 1).getFirst().id()).isEqualTo(2);
        result(region.released());
    }

    /** libmlx5 copies a small message out of the completion, which would fault if the memory had gone. */
    @Test
    void regionClosedBetweenArrivalAndPollSurvivesThePoll() throws Exception {
        Link<RcQueuePair> link = link();
        MemoryRegion target = blank(16);
        link.far().receive(1, target, 0, 16);
        link.near().send(1, blank(16), 0, 16);
        succeed(link.near().sendCompletions());
        target.close();

        assertThat(succeed(link.far().receiveCompletions()).byteCount()).isEqualTo(16);
        result(target.released());
    }

    @Test
    void unreachableMemoryStaysUntilItsRequestsEnd() throws Exception {
        Link<RcQueuePair> link = link();
        ByteBuffer buffer = ByteBuffer.allocateDirect(16);
        WeakReference<ByteBuffer> weak = new WeakReference<>(buffer);
        link.far().receive(1, domain.registerUnchecked(buffer, Access.LOCAL_WRITE), 0, 16);
        buffer = null;
        System.gc();
        link.near().send(1, filled(random(16, 4)), 0, 16);
        succeed(link.far().receiveCompletions());
        assertThat(weak.get()).isEqualTo(ByteBuffer.wrap(random(16, 4)));
    }

    @Test
    void regionClosedAfterJoiningABatchStopsThePost() {
        RcQueuePair pair = link().near();
        MemoryRegion source = blank(16);
        RcBatch batch = pair.newBatch(2).send(1, blank(16), 0, 16).send(2, source, 0, 16, SendFlags.INLINE);
        source.close();

        assertThatExceptionOfType(ResourceClosedException.class).isThrownBy(batch::post);
        assertThat(pair.sendCounters().posted()).isZero();
    }

    @Test
    void closingDoesNotWaitForAChannelThatIsReadingIntoTheRegion() throws Exception {
        MemoryRegion region = blank(16);
        ByteBuffer buffer = region.buffer(0, 16);
        Pipe pipe = Pipe.open();
        try (var sink = pipe.sink();
                var source = pipe.source()) {
            FutureTask<Integer> read = new FutureTask<>(() -> source.read(buffer));
            Thread reader = Thread.ofPlatform().daemon().start(read);
            eventually(
                    "the read blocks",
                    () -> Arrays.toString(reader.getStackTrace()).contains("read0"));
            region.close();
            assertThat(region.released()).failsWithin(MOMENT);
            sink.write(ByteBuffer.allocate(4));
            assertThat(result(read)).isEqualTo(4);
            result(region.released());
        }
    }

    @Test
    void poolHandsOutEachBufferOnceWithoutAllocating() throws Exception {
        BufferPool pool = new BufferPool(blank(1000), 300);
        assertThat(List.of(pool.acquire(), pool.acquire(), pool.acquire(), pool.acquire()))
                .containsExactly(0L, 300L, 600L, BufferPool.NONE);
        List.of(0L, 300L, 600L).forEach(pool::release);
        for (long wrong : new long[] {0, 1, 900, -300}) {
            assertThatIllegalArgumentException().isThrownBy(() -> pool.release(wrong));
        }
        AtomicIntegerArray holders = new AtomicIntegerArray(3);
        AtomicInteger clashes = new AtomicInteger();
        Runnable churn = () -> {
            for (int i = 0; i < 20_000; i++) {
                long offset = pool.acquire();
                clashes.addAndGet(holders.getAndIncrement((int) offset / 300));
                holders.decrementAndGet((int) offset / 300);
                pool.release(offset);
            }
        };
        Future<Object> rival = inBackground(Executors.callable(churn));
        churn.run();
        result(rival);
        assertThat(clashes).hasValue(0);
        assertThat(allocatedBy(churn)).isLessThan(20_000);
    }
}
