package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.Model.Quirk;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.Rig;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@OnFabric(Fabric.EFA)
class SrdTest extends DeviceFixture {
    private static final int DEPTH = 64;

    private SrdQueuePair near;
    private SrdQueuePair far;
    private Destination toFar;

    @BeforeEach
    void meet() {
        near = pair().create();
        far = pair().create();
        toFar = near.createDestination(far.localAddress());
    }

    private QueuePairBuilder<SrdQueuePair> pair() {
        return domain.srdQueuePair().sendDepth(DEPTH).receiveDepth(DEPTH).maxScatter(2);
    }

    private static List<Long> ids(List<Done> completions) {
        return completions.stream().map(Done::id).toList();
    }

    private static List<Long> upTo(int count) {
        return LongStream.range(0, count).boxed().toList();
    }

    @Test
    void messageArrivesWithItsSenderAndImmediate() throws Exception {
        int length = near.maxMessage();
        MemoryRegion inbox = blank(length);
        far.receive(1, inbox, 0, length);
        near.sendWithImmediate(2, filled(random(length, 1)), 0, length, toFar, -7, SendFlags.NONE);
        assertThat(succeed(near.sendCompletions()).id()).isEqualTo(2);
        assertThat(succeed(far.receiveCompletions()))
                .isEqualTo(new Done(1, CompletionStatus.SUCCESS, Operation.RECEIVE, far, length, -7, near.number()));
        assertThat(bytes(inbox)).isEqualTo(random(length, 1));
    }

    @Test
    void sendsAreGatheredOrInlineAndWaitForAReceive() throws Exception {
        MemoryRegion source = filled(random(32, 1));
        near.newBatch(2)
                .send(0, source, 0, 8, toFar)
                .and(source, 8, 24)
                .send(1, source, 0, 32, toFar, SendFlags.INLINE)
                .post();
        assertQuiet(near.sendCompletions());
        MemoryRegion inbox = blank(64);
        far.receive(0, inbox, 0, 32);
        far.receive(1, inbox, 32, 32);
        assertThat(take(far.receiveCompletions(), 2))
                .extracting(Done::byteCount)
                .containsExactly(32, 32);
        assertThat(bytes(inbox, 0, 32)).isEqualTo(bytes(inbox, 32, 32)).isEqualTo(random(32, 1));
    }

    @Test
    void consecutiveSendsFillTheQueueAndEachArrivesWhole() throws Exception {
        int count = DEPTH + 10;
        MemoryRegion source = filled(random(3 + count * 100, 1));
        assertThat(near.sendConsecutive(0, source, 3, 100, 3, toFar)).isEqualTo(3);
        assertThat(near.sendConsecutive(3, source, 303, 100, count - 3, toFar)).isEqualTo(DEPTH - 3);
        assertThat(near.sendConsecutive(-1, source, 0, 100, 1, toFar)).isZero();
        toFar.close();

        MemoryRegion inbox = blank(DEPTH * 100);
        for (int id = 0; id < DEPTH; id++) {
            far.receive(id, inbox, id * 100, 100);
        }
        assertThat(take(far.receiveCompletions(), DEPTH)).allMatch(done -> done.byteCount() == 100);
        assertThat(ids(take(near.sendCompletions(), DEPTH))).containsExactlyInAnyOrderElementsOf(upTo(DEPTH));
        assertThat(pieces(bytes(inbox), 0)).containsExactlyInAnyOrderElementsOf(pieces(random(3 + count * 100, 1), 3));
    }

    @Test
    void memoryOfConsecutiveSendsIsKeptUntilTheLastHasEnded() throws Exception {
        MemoryRegion source = blank(16);
        Model.setSeed(0);
        near.sendConsecutive(0, source, 0, 8, 2, toFar);
        far.receive(0, blank(8), 0, 8);
        assertThat(succeed(near.sendCompletions()).id()).isZero();
        source.close();
        assertThatExceptionOfType(TimeoutException.class)
                .isThrownBy(() -> source.released().get(100, TimeUnit.MILLISECONDS));
        far.receive(1, blank(8), 0, 8);
        take(near.sendCompletions(), 1);
        assertThat(source.released()).succeedsWithin(PATIENCE);
    }

    private static List<ByteBuffer> pieces(byte[] bytes, int offset) {
        return IntStream.range(0, DEPTH)
                .mapToObj(i -> ByteBuffer.wrap(bytes, offset + i * 100, 100))
                .toList();
    }

    @Test
    void consecutiveSendsAreCheckedAsAWhole() {
        MemoryRegion memory = blank(1 << 16);
        assertThat(near.sendConsecutive(0, memory, 1 << 16, 8, 0, toFar)).isZero();
        assertThatExceptionOfType(IndexOutOfBoundsException.class)
                .isThrownBy(() -> near.sendConsecutive(0, memory, 1, 64, 1 << 10, toFar));
        assertThatExceptionOfType(IndexOutOfBoundsException.class)
                .isThrownBy(() -> near.sendConsecutive(0, memory, 0, 1 << 12, 1 << 20, toFar));
        assertThatIllegalArgumentException().isThrownBy(() -> near.sendConsecutive(0, memory, 0, 8, -1, toFar));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> near.sendConsecutive(0, memory, 0, near.maxMessage() + 1, 2, toFar));
        MemoryRegion closed = blank(8);
        closed.close();
        assertThatIllegalStateException().isThrownBy(() -> near.sendConsecutive(0, closed, 0, 8, 1, toFar));
        toFar.close();
        assertThatIllegalStateException().isThrownBy(() -> near.sendConsecutive(0, memory, 0, 8, 1, toFar));
        assertThat(near.sendSpace()).isEqualTo(DEPTH);
    }

    private List<Long> orderOfReads(long seed) throws InterruptedException {
        MemoryRegion source = filled(random(DEPTH * 100, seed));
        MemoryRegion target = blank(DEPTH * 100);
        SrdBatch batch = near.newBatch(DEPTH);
        for (int id = 0; id < DEPTH; id++) {
            batch.read(id, target, id * 100, 100, toFar, source.remoteBuffer(), id * 100);
        }
        Model.setSeed(seed);
        Model.setPaused(true);
        batch.post();
        Model.setPaused(false);
        List<Long> order = ids(take(near.sendCompletions(), DEPTH));
        assertThat(bytes(target)).isEqualTo(bytes(source));
        return order;
    }

    @Test
    void completionsComeInTheDevicesOrder() throws Exception {
        assertThat(orderOfReads(0)).isEqualTo(upTo(DEPTH));
        for (long seed = 1; seed <= 5; seed++) {
            assertThat(orderOfReads(seed)).isNotEqualTo(upTo(DEPTH)).containsExactlyInAnyOrderElementsOf(upTo(DEPTH));
        }
    }

    /** The send waits for a receive while the reads go round the queue many times. */
    @Test
    void slowRequestKeepsOnlyItsOwnPlace() throws Exception {
        MemoryRegion memory = blank(64);
        near.send(-1, memory, 0, 8, toFar);
        for (int id = 0; id < 10 * DEPTH; id++) {
            near.read(id, memory, 8, 8, toFar, memory.remoteBuffer(), 16);
            assertThat(succeed(near.sendCompletions()).id()).isEqualTo(id);
        }
        assertThat(near.sendSpace()).isEqualTo(DEPTH - 1);
        far.receive(0, memory, 32, 8);
        assertThat(succeed(near.sendCompletions()).id()).isEqualTo(-1);
    }

    @Test
    void writesLandAndCanUseUpAReceive() throws Exception {
        assumeTrue(context.attributes().supportsSrdWrites());
        MemoryRegion source = filled(random(1 << 20, 1));
        MemoryRegion target = blank(1 << 20);
        far.receive(9, blank(8), 0, 8);
        near.write(1, source, 0, 1000, toFar, target.remoteBuffer(), 0);
        near.newBatch(1)
                .writeWithImmediate(2, source, 1000, (1 << 20) - 1000, toFar, target.remoteBuffer(), 1000, 5)
                .post();
        assertThat(take(near.sendCompletions(), 2))
                .allMatch(done -> done.status() == CompletionStatus.SUCCESS && done.operation() == Operation.WRITE);
        assertThat(Arrays.mismatch(bytes(target), bytes(source))).isEqualTo(-1);
        Done told = succeed(far.receiveCompletions());
        assertThat(told.immediate()).isEqualTo(5);
        assertThat(told.byteCount()).isEqualTo((1 << 20) - 1000);
    }

    @Test
    void deviceOrLibraryThatLacksReadsOrWritesSaysSo() {
        Model.setQuirks(Quirk.NO_READS, Quirk.NO_WRITES);
        try (Context early = Verbs.open(Rig.deviceName())) {
            ProtectionDomain own = early.createProtectionDomain();
            SrdQueuePair pair = own.srdQueuePair().create();
            Destination self = pair.createDestination(pair.localAddress());
            MemoryRegion memory = own.allocate(8, Access.LOCAL_WRITE);
            RemoteBuffer remote = new RemoteBuffer(4096, 8, 1);
            assertThatExceptionOfType(UnsupportedVerbException.class)
                    .isThrownBy(() -> pair.read(1, memory, 0, 8, self, remote, 0))
                    .withMessageContaining("no RDMA reads");
            assertThatExceptionOfType(UnsupportedVerbException.class)
                    .isThrownBy(() -> pair.newBatch(1).write(1, memory, 0, 8, self, remote, 0))
                    .withMessageContaining("rdma-core 46");
        }
    }

    @Test
    void whatSrdCannotDoIsRefusedBeforeItIsPosted() {
        MemoryRegion memory = blank(1 << 16);
        assertThatIllegalArgumentException().isThrownBy(() -> near.send(1, memory, 0, near.maxMessage() + 1, toFar));
        for (SendFlags flags : List.of(SendFlags.UNSIGNALLED, SendFlags.FENCE, SendFlags.SOLICITED)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> near.send(1, memory, 0, 8, toFar, flags))
                    .withMessageContaining("only flag");
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> near.newBatch(1)
                        .read(1, memory, 0, 8, toFar, memory.remoteBuffer(), 0)
                        .and(memory, 8, 8))
                .withMessageContaining("scatter");
        assertThatExceptionOfType(IndexOutOfBoundsException.class)
                .isThrownBy(() -> near.read(1, memory, 0, 8, toFar, memory.remoteBuffer(), 1 << 16));
        toFar.close();
        assertThatIllegalStateException().isThrownBy(() -> near.send(1, memory, 0, 8, toFar));
        assertThat(near.sendSpace()).isEqualTo(DEPTH);
    }

    @Test
    void requestThatFailsLeavesTheOthersAndThePair() throws Exception {
        MemoryRegion memory = blank(64);
        MemoryRegion closed = blank(8);
        RemoteBuffer stale = closed.remoteBuffer();
        closed.close();
        SrdQueuePair gone = pair().create();
        Destination toGone = near.createDestination(gone.localAddress());
        gone.close();
        near.newBatch(3)
                .read(0, memory, 0, 8, toFar, stale, 0)
                .send(1, memory, 8, 8, toGone)
                .read(2, memory, 16, 8, toFar, memory.remoteBuffer(), 24)
                .post();
        assertThat(take(near.sendCompletions(), 3).stream().sorted(Comparator.comparing(Done::id)))
                .extracting(Done::status)
                .containsExactly(
                        CompletionStatus.REMOTE_ACCESS_ERROR,
                        CompletionStatus.RETRY_EXCEEDED,
                        CompletionStatus.SUCCESS);
        assertThat(near.state()).isEqualTo(QueuePairState.RTS);
    }

    @Test
    void closingAPairWithRequestsInFlightDisturbsNoOtherOnItsQueue() throws Exception {
        CompletionQueue shared = context.completionQueue(8 * DEPTH).create();
        SrdQueuePair stays = pair().completions(shared).create();
        MemoryRegion memory = blank(64);
        for (int round = 0; round < 20; round++) {
            Model.setPaused(round % 2 == 0);
            try (SrdQueuePair brief = pair().completions(shared).create()) {
                for (int id = 0; id < DEPTH; id++) {
                    brief.read(-1, memory, 0, 8, toFar, memory.remoteBuffer(), 8);
                }
            }
            Model.setPaused(false);
            stays.read(round, memory, 16, 8, toFar, memory.remoteBuffer(), 24);
            Done done;
            do {
                done = take(shared, 1).getFirst();
            } while (done.id() == -1);
            assertThat(done.id()).isEqualTo(round);
            assertThat(done.status()).isEqualTo(CompletionStatus.SUCCESS);
        }
    }

    /** The command that stops the pair fails, so the device flushes its sends only as it is destroyed. */
    @Test
    void completionsThatAClosedPairLeavesBehindFailNoPoll() throws Exception {
        CompletionQueue shared = context.completionQueue(8 * DEPTH).create();
        SrdQueuePair stays = pair().completions(shared).create();
        SrdQueuePair brief = pair().completions(shared).create();
        // libefa looks only at the rings of a completion queue that some pair uses.
        SrdQueuePair _ = pair().completions(shared).create();
        SrdQueuePair _ = pair().completions(shared).create();
        MemoryRegion memory = blank(64);
        for (int id = 0; id < DEPTH; id++) {
            brief.send(-1, memory, 0, 8, toFar);
        }
        assertQuiet(shared);
        Model.failCommand(1, Model.ENOMEM);
        brief.close();

        stays.read(1, memory, 16, 8, toFar, memory.remoteBuffer(), 24);
        assertThat(ids(take(shared, DEPTH + 1))).containsOnly(-1L, 1L).containsOnlyOnce(1L);
    }

    @Test
    void requestsEndWhenTheDeviceIsRemoved() throws Exception {
        near.send(1, blank(8), 0, 8, toFar);
        Model.removeDevice();
        eventually("the context has failed", context::hasFailed);
        assertThat(take(near.sendCompletions(), 1).getFirst().status()).isEqualTo(CompletionStatus.FLUSHED);
    }

    @Test
    void failureOfAnyCommandLeavesNothing() {
        int objects = Model.liveObjects();
        for (int nth = 1; ; nth++) {
            Model.failCommand(nth, Model.ENOMEM);
            try (SrdQueuePair _ = pair().create()) {
                Model.failCommand(0, 0);
                assertThat(nth).isGreaterThan(3);
                return;
            } catch (VerbsException expected) {
                assertThat(Model.liveObjects())
                        .as("objects after command %d", nth)
                        .isEqualTo(objects);
            }
        }
    }

    /** Each round posts what fits of a random mix, so that completions and posts interleave in every way. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void onAWorkerEachRequestCompletesOnceWithItsBytes(long seed) throws Exception {
        int count = 2000;
        Model.setSeed(seed);
        Random random = new Random(seed);
        Worker worker = context.createWorker();
        SrdQueuePair pair = pair().worker(worker).create();
        Destination self = pair.createDestination(pair.localAddress());
        MemoryRegion source = filled(random(count * 8, seed));
        MemoryRegion target = blank(count * 8);
        MemoryRegion inbox = blank(4 * 8);
        List<Long> completed = new ArrayList<>();
        pair.onCompletion(done -> completed.add(done.requireSuccess().id()));
        int[] awaited = new int[1];
        PreparedReceives _ = pair.receiveInto(inbox, 8, done -> {
            target.copyIn(done.immediate() * 8L, inbox.segment().asSlice(done.id() * 8, 8));
            awaited[0]--;
        });
        int kinds = context.attributes().supportsSrdWrites() ? 3 : 2;
        SrdBatch batch = pair.newBatch(DEPTH);
        for (int id = 0; completed.size() < count || awaited[0] > 0; ) {
            for (int room = random.nextInt(pair.sendSpace() + 1); room > 0 && id < count; room--, id++) {
                switch (random.nextInt(kinds)) {
                    case 0 -> {
                        batch.sendWithImmediate(id, source, id * 8L, 8, self, id, SendFlags.NONE);
                        awaited[0]++;
                    }
                    case 1 -> batch.read(id, target, id * 8L, 8, self, source.remoteBuffer(), id * 8L);
                    default -> batch.write(id, source, id * 8L, 8, self, target.remoteBuffer(), id * 8L);
                }
            }
            batch.post();
            worker.await(Duration.ofMillis(1));
        }
        assertThat(completed.stream().sorted()).isEqualTo(upTo(count));
        assertThat(bytes(target)).isEqualTo(bytes(source));
    }
}
