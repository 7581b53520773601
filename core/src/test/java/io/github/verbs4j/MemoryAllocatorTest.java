package io.github.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@OnRig(Rig.MODEL)
@Tag("one-path")
class MemoryAllocatorTest extends DeviceFixture {
    private static final int KIB = 1 << 10;
    private static final int MIB = 1 << 20;

    private static MemoryPiece piece(MemoryAllocator allocator, long size) {
        return requireNonNull(allocator.tryAllocate(size));
    }

    @Test
    @OnRig
    void peerWritesIntoAPieceAndNotItsNeighbours() throws Exception {
        MemoryAllocator allocator = domain.createAllocator(MIB, Access.REMOTE_WRITE);
        MemoryPiece source = piece(allocator, 1000);
        MemoryPiece target = piece(allocator, 1000);
        MemoryPiece neighbour = piece(allocator, 1);
        source.buffer().put(random(1000, 1));
        Link<RcQueuePair> link = link();

        link.near().write(1, source.region(), source.offset(), 1000, target.remoteBuffer(), 0);
        succeed(link.near().sendCompletions());

        assertThat(target.segment().toArray(JAVA_BYTE)).isEqualTo(random(1000, 1));
        assertThat(neighbour.segment().toArray(JAVA_BYTE)).containsExactly(0);
        assertThat(allocator.usage()).isEqualTo(new MemoryAllocator.Usage(MIB, 256 * KIB, 2048 + 64, 3, 0, 0));
    }

    @Test
    void piecesOfAnySizeNeverOverlapAndMergeAgain() {
        MemoryAllocator allocator = domain.createAllocator(2 * MIB);
        Random random = new Random(1);
        List<MemoryPiece> open = new ArrayList<>();
        int refusals = 0;
        for (int step = 0; step < 10_000; step++) {
            MemoryPiece piece = allocator.tryAllocate(1 + random.nextInt(1 << random.nextInt(19)));
            if (piece != null) {
                assertThat(piece.segment().address() % 64).isZero();
                assertThat(open)
                        .noneMatch(other -> other.segment()
                                .asOverlappingSlice(piece.segment())
                                .isPresent());
                open.add(piece);
            } else {
                refusals++;
                for (int left = random.nextInt(open.size()); open.size() > left; ) {
                    open.remove(random.nextInt(open.size())).close();
                }
            }
            assertThat(context.registeredBytes()).isLessThanOrEqualTo(2 * MIB);
        }
        open.forEach(MemoryPiece::close);
        assertThat(refusals).isGreaterThan(20);
        assertThat(allocator.usage().usedBytes()).isZero();
        assertThat(piece(allocator, 2 * MIB).size()).isEqualTo(2 * MIB);
    }

    @Test
    void freedNeighboursMakeRoomForALargerPiece() {
        MemoryAllocator allocator = domain.createAllocator(256 * KIB);
        List<MemoryPiece> quarters = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            quarters.add(piece(allocator, 64 * KIB));
        }
        quarters.get(0).close();
        quarters.get(2).close();
        assertThat(allocator.tryAllocate(192 * KIB)).isNull();
        quarters.get(1).close();
        assertThat(piece(allocator, 192 * KIB).offset()).isZero();
    }

    @Test
    void equalPiecesFillTheBudgetFromAFewRegions() {
        MemoryAllocator allocator = domain.createAllocator(1024 * 4 * KIB);
        List<MemoryRegion> regions = new ArrayList<>();
        for (int i = 0; i < 1024; i++) {
            regions.add(piece(allocator, 4 * KIB).region());
        }
        assertThat(allocator.tryAllocate(1)).isNull();
        assertThat(regions.stream().distinct()).hasSizeLessThan(10);
    }

    @Test
    void hugeRegionIsReusedOnlyForAHugePiece() {
        MemoryAllocator allocator = domain.createAllocator(4L << 30);
        MemoryPiece huge = piece(allocator, 3L << 30);
        MemoryRegion region = huge.region();
        huge.segment().set(JAVA_BYTE, huge.size() - 1, (byte) 1);
        huge.close();
        assertThat(piece(allocator, 1).region()).isNotSameAs(region);
        assertThat(piece(allocator, 11L << 28).region()).isSameAs(region);
    }

    @Test
    void waitersAreServedInOrderAndNobodyJumpsTheLine() throws Exception {
        MemoryAllocator allocator = domain.createAllocator(64 * KIB);
        MemoryPiece held = piece(allocator, 48 * KIB);
        Future<MemoryPiece> large = blocked(() -> allocator.allocate(64 * KIB, PATIENCE));
        Future<MemoryPiece> small = allocator.allocateAsync(1);
        assertThat(allocator.tryAllocate(1)).isNull();
        assertThat(allocator.usage().waiters()).isEqualTo(2);

        held.close();
        MemoryPiece second = result(large);
        assertThat(small).isNotDone();
        second.close();
        assertThat(result(small).size()).isOne();
        assertThat(allocator.allocateAsync(1)).isCompleted();
    }

    @Test
    void waiterThatGivesUpLetsTheNextOneThrough() throws Exception {
        MemoryAllocator allocator = domain.createAllocator(64 * KIB);
        MemoryPiece held = piece(allocator, 48 * KIB);
        assertThatExceptionOfType(TimeoutException.class)
                .isThrownBy(() -> allocator.allocate(32 * KIB, MOMENT))
                .withMessageContainingAll("No room for 32 KiB", "1 open pieces take 48 KiB", "raise the budget");
        CompletableFuture<MemoryPiece> cancelled = allocator.allocateAsync(32 * KIB);
        Future<MemoryPiece> interrupted = blocked(() -> allocator.allocate(32 * KIB, PATIENCE));
        CompletableFuture<MemoryPiece> next = allocator.allocateAsync(KIB);

        cancelled.cancel(false);
        interrupted.cancel(true);
        result(next).close();
        held.close();
        allocator.trim();
        assertThat(allocator.usage()).isEqualTo(new MemoryAllocator.Usage(64 * KIB, 0, 0, 0, 0, 0));
    }

    @Test
    void smallPieceDoesNotWaitWhileALargeOneIsRegistered() throws Exception {
        MemoryAllocator allocator = domain.createAllocator(2 * MIB);
        piece(allocator, 1);
        Model.delayCommands(1_500_000);
        CompletableFuture<MemoryPiece> large = allocator.allocateAsync(MIB);
        result(allocator.allocateAsync(1));
        assertThat(large.cancel(false)).as("it is still being registered").isTrue();
        Model.delayCommands(0);
        eventually("the region has come", () -> allocator.usage().registeredBytes() > MIB);
        eventually("its piece is given back", () -> allocator.usage().pieces() == 2);
    }

    @Test
    void threadsThatContendForTheBudgetKeepTheirOwnBytes() throws Exception {
        MemoryAllocator allocator = domain.createAllocator(512 * KIB);
        List<Future<?>> threads = new ArrayList<>();
        for (int seed = 0; seed < 4; seed++) {
            Random random = new Random(seed);
            byte mark = (byte) seed;
            threads.add(inBackground(() -> {
                for (int step = 0; step < 300; step++) {
                    long size = 1 + random.nextInt(512 * KIB >> random.nextInt(4));
                    allocator.allocateAsync(size).thenAccept(MemoryPiece::close).get(30, TimeUnit.SECONDS);
                    try (MemoryPiece piece = allocator.allocate(size, PATIENCE)) {
                        MemorySegment memory = piece.segment().fill(mark);
                        Thread.yield();
                        assertThat(memory.asSlice(1).mismatch(memory.asSlice(0, size - 1)))
                                .isNegative();
                        assertThat(memory.get(JAVA_BYTE, 0)).isEqualTo(mark);
                    }
                }
                return null;
            }));
        }
        for (Future<?> thread : threads) {
            result(thread);
        }
        assertThat(allocator.usage().pieces()).isZero();
    }

    @Test
    void idleRegionsAreGivenBackOnRequestOrInTime() throws Exception {
        MemoryAllocator allocator = domain.createAllocator(2 * MIB);
        MemoryPiece kept = piece(allocator, 256 * KIB);
        piece(allocator, MIB).close();
        allocator.trim();
        assertThat(context.registeredBytes()).isEqualTo(256 * KIB);

        piece(allocator, MIB).close();
        eventually("the idle region has gone", () -> context.registeredBytes() == 256 * KIB);
        assertThat(kept.isOpen()).isTrue();
    }

    @Test
    void smallPieceDoesNotKeepALargeIdleRegionPinned() {
        MemoryAllocator allocator = domain.createAllocator(8 * MIB);
        piece(allocator, 5 * MIB).close();
        piece(allocator, KIB);
        assertThat(allocator.tryAllocate(7 * MIB)).isNotNull();
        assertThat(context.registeredBytes()).isLessThanOrEqualTo(8 * MIB);
    }

    @Test
    void requestThatFitsArrivesHoweverTheOpenPiecesAreScattered() throws Exception {
        MemoryAllocator allocator = domain.createAllocator(MIB);
        List<MemoryPiece> pieces = new ArrayList<>();
        for (int i = 0; i < 512; i++) {
            pieces.add(piece(allocator, 2 * KIB));
        }
        for (int i = 0; i < pieces.size(); i += 2) {
            pieces.get(i).close();
        }
        assertThat(allocator.tryAllocate(500 * KIB)).isNull();

        MemoryPiece large = result(allocator.allocateAsync(500 * KIB));
        MemoryPiece rest = allocator.allocate(12 * KIB, PATIENCE);
        assertThat(allocator.tryAllocate(1)).as("a piece beyond the budget").isNull();
        large.close();
        rest.close();
        eventually("the regions are within the budget again", () -> context.registeredBytes() <= MIB);
    }

    @Test
    void cacheOfMixedSizesFillsMostOfTheBudget() {
        MemoryAllocator allocator = domain.createAllocator(96 * MIB, Access.ON_DEMAND);
        Random random = new Random(1);
        List<MemoryPiece> cache = new ArrayList<>();
        LongSummaryStatistics usedWhenFull = new LongSummaryStatistics();
        for (int step = 0; step < 4000; step++) {
            long size = (long) (100 * Math.pow(8.0 * MIB / 100, random.nextDouble()));
            MemoryPiece piece = allocator.tryAllocate(size);
            if (piece == null) {
                usedWhenFull.accept(allocator.usage().usedBytes());
            }
            for (; piece == null; piece = allocator.tryAllocate(size)) {
                cache.remove(random.nextInt(cache.size())).close();
            }
            cache.add(piece);
        }
        assertThat(usedWhenFull.getAverage()).isGreaterThan(0.8 * 96 * MIB);
        assertThat(usedWhenFull.getMin()).isGreaterThan(48 * MIB);
    }

    @Test
    void lockedMemoryLimitIsUsedUpAndThenRequestsWaitForPieces() throws Exception {
        Model.setLockedMemoryLimit(Model.pinnedBytes() + MIB);
        MemoryAllocator allocator = domain.createAllocator(64 * MIB);
        piece(allocator, 300 * KIB).close();
        piece(allocator, 900 * KIB).close();
        List<MemoryPiece> pieces = new ArrayList<>();
        for (int i = 0; i < 256; i++) {
            pieces.add(piece(allocator, 4 * KIB));
        }
        assertThat(allocator.tryAllocate(1)).isNull();
        CompletableFuture<MemoryPiece> whole = allocator.allocateAsync(MIB);
        assertThatExceptionOfType(TimeoutException.class)
                .isThrownBy(() -> allocator.allocate(1, MOMENT.multipliedBy(10)))
                .withMessageContaining("ibv_reg_mr on mlx5_0 failed with ENOMEM");

        pieces.forEach(MemoryPiece::close);
        assertThat(result(whole).size()).isEqualTo(MIB);
    }

    @Test
    void piecesOfManySizesPassInOrderThroughASmallLimit() throws Exception {
        Model.setLockedMemoryLimit(Model.pinnedBytes() + 2 * MIB);
        MemoryAllocator allocator = domain.createAllocator(64 * MIB);
        long[] sizes = new Random(1)
                .doubles(200)
                .mapToLong(power -> (long) Math.pow(1.5 * MIB, power))
                .toArray();
        List<CompletableFuture<MemoryPiece>> all =
                LongStream.of(sizes).mapToObj(allocator::allocateAsync).toList();
        for (int i = 0; i < sizes.length; i++) {
            try (MemoryPiece piece = result(all.get(i))) {
                assertThat(piece.size()).isEqualTo(sizes[i]);
            }
        }
    }

    @Test
    void requestThatTheLimitNeverCouldHoldFailsWhilePiecesAreOpen() throws Exception {
        Model.setLockedMemoryLimit(Model.pinnedBytes() + MIB);
        MemoryAllocator allocator = domain.createAllocator(64 * MIB);
        piece(allocator, 300 * KIB);
        assertThat(allocator.tryAllocate(MIB)).isNull();
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> allocator.tryAllocate(2 * MIB))
                .withMessageContaining("ibv_reg_mr on mlx5_0 failed with ENOMEM");

        CompletableFuture<MemoryPiece> tooLarge = allocator.allocateAsync(2 * MIB);
        assertThat(result(allocator.allocateAsync(500 * KIB)).size()).isEqualTo(500 * KIB);
        assertThatThrownBy(() -> result(tooLarge)).hasCauseInstanceOf(VerbsException.class);
    }

    @Test
    void waiterIsServedWhenOtherMemoryLeavesRoomInTheLimit() throws Exception {
        Model.setLockedMemoryLimit(Model.pinnedBytes() + MIB);
        MemoryAllocator allocator = domain.createAllocator(64 * MIB);
        MemoryRegion other = domain.allocate(512 * KIB);
        piece(allocator, 512 * KIB);
        Future<MemoryPiece> waiter = blocked(() -> allocator.allocate(512 * KIB, PATIENCE));
        other.close();
        assertThat(result(waiter).size()).isEqualTo(512 * KIB);
    }

    @Test
    void busyAllocatorGivesAnotherItsShareOfTheLimit() throws Exception {
        Model.setLockedMemoryLimit(Model.pinnedBytes() + MIB);
        MemoryAllocator busy = domain.createAllocator(64 * MIB);
        Queue<CompletableFuture<MemoryPiece>> stream = new ArrayDeque<>();
        for (int i = 0; i < 8; i++) {
            stream.add(busy.allocateAsync(256 * KIB));
        }
        eventually("it has taken the whole limit", () -> context.registeredBytes() == MIB);

        CompletableFuture<MemoryPiece> other = domain.createAllocator(64 * MIB).allocateAsync(256 * KIB);
        eventually("the other is answered", () -> {
            stream.add(busy.allocateAsync(256 * KIB));
            stream.remove().join().close();
            return other.isDone();
        });
        assertThat(result(other).size()).isEqualTo(256 * KIB);
    }

    @ParameterizedTest
    @ValueSource(ints = {Model.ENOMEM, Model.EINVAL})
    void commandThatFailsCostsAtMostItsOwnRequest(int errno) throws Exception {
        for (int nth = 1; nth <= 4; nth++) {
            try (MemoryAllocator allocator = domain.createAllocator(MIB)) {
                Model.failCommand(nth, errno);
                int failures = 0;
                for (int size : new int[] {KIB, 600 * KIB, 900 * KIB, 100 * KIB}) {
                    try {
                        result(allocator.allocateAsync(size)).close();
                    } catch (ExecutionException e) {
                        assertThat(e).cause().hasMessageContaining("ibv_reg_mr on mlx5_0 failed with EINVAL");
                        failures++;
                    }
                }
                assertThat(failures).isEqualTo(errno == Model.ENOMEM ? 0 : 1);
                assertThat(piece(allocator, MIB).size()).isEqualTo(MIB);
                assertThat(context.registeredBytes()).isEqualTo(MIB);
            }
        }
    }

    @Test
    void regionThatCannotBeDeregisteredFailsNoRequest() {
        MemoryAllocator allocator = domain.createAllocator(MIB);
        piece(allocator, 600 * KIB).close();
        Model.failDestroy(1, Model.EINVAL);
        assertThat(piece(allocator, MIB).size()).isEqualTo(MIB);
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(context::close)
                .withMessageContaining("ibv_dealloc_pd");
    }

    @Test
    void closedPieceIsRefusedAndCannotFreeItsSuccessor() {
        MemoryAllocator allocator = domain.createAllocator(MIB);
        MemoryPiece first = piece(allocator, 100);
        MemorySegment stale = first.segment();
        first.close();
        MemoryPiece second = piece(allocator, 100);
        first.close();

        assertThat(second.offset()).isEqualTo(first.offset());
        assertThat(second.isOpen()).isTrue();
        assertThatExceptionOfType(ResourceClosedException.class).isThrownBy(first::segment);
        assertThatExceptionOfType(ResourceClosedException.class).isThrownBy(first::remoteBuffer);
        second.close();
        allocator.trim();
        assertThatIllegalStateException().isThrownBy(() -> stale.get(JAVA_BYTE, 0));
    }

    @Test
    void closingFailsWaitersAndFreesEverything() throws Exception {
        MemoryAllocator allocator = domain.createAllocator(64 * KIB);
        MemoryPiece held = piece(allocator, 64 * KIB);
        Future<MemoryPiece> sleeper = blocked(() -> allocator.allocate(1, PATIENCE));
        Future<MemoryPiece> queued = allocator.allocateAsync(1);
        allocator.close();

        assertThatThrownBy(() -> result(sleeper)).hasCauseInstanceOf(ResourceClosedException.class);
        assertThatThrownBy(() -> result(queued)).hasCauseInstanceOf(ResourceClosedException.class);
        assertThatExceptionOfType(ResourceClosedException.class).isThrownBy(() -> allocator.tryAllocate(1));
        assertThat(held.isOpen()).isFalse();
        held.close();
        assertThat(context.registeredBytes()).isZero();
    }

    @Test
    void impossibleSizesAreRefusedAtOnce() {
        assertThatIllegalArgumentException().isThrownBy(() -> domain.createAllocator(0));
        assertThat(piece(domain.createAllocator(Long.MAX_VALUE), 1).size()).isOne();
        assertThat(piece(domain.createAllocator(1001), 1001).size()).isEqualTo(1001);
        MemoryAllocator allocator = domain.createAllocator(MIB);
        for (long size : new long[] {0, -1, MIB + 1, Long.MAX_VALUE}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> allocator.allocate(size, PATIENCE))
                    .withMessage("A piece must have from 1 byte to the budget of 1 MiB, not " + size);
        }
    }

    @Test
    void droppedPieceIsReportedWithThePlaceOfItsAllocation() throws Exception {
        MemoryAllocator allocator = domain.createAllocator(MIB);
        allocator.traceLeaks(1);
        PrintStream stderr = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, StandardCharsets.UTF_8));
        try {
            piece(allocator, 11).close();
            piece(allocator, 22);
            eventually("the leak is found", () -> {
                System.gc();
                return allocator.usage().leaks() > 0;
            });
        } finally {
            System.setErr(stderr);
        }
        assertThat(log.toString(StandardCharsets.UTF_8))
                .contains("22 bytes was dropped", "droppedPieceIsReportedWithThePlaceOfItsAllocation")
                .doesNotContain("11 bytes");
        assertThat(allocator.usage()).isEqualTo(new MemoryAllocator.Usage(MIB, 256 * KIB, 64, 1, 0, 1));
    }
}
