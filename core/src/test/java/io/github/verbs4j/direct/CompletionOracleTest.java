package io.github.verbs4j.direct;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionField;
import io.github.verbs4j.CompletionQueueBuilder;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.Operation;
import io.github.verbs4j.PreparedReceives;
import io.github.verbs4j.RequestQueue;
import io.github.verbs4j.direct.Lane.Shape;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Gives libmlx5 and the direct path the same completion entries, and compares all that a handler can read. */
@OnRig(Rig.MODEL)
@EnabledOnOs(architectures = "amd64")
@Tag("one-path")
class CompletionOracleTest extends DeviceFixture {
    private static final long SEED = Long.getLong("verbs4j.firstSeed", 0);
    private static final int ROUNDS = 1500;
    private static final Set<Operation> FETCHES =
            Set.of(Operation.READ, Operation.FETCH_AND_ADD, Operation.COMPARE_AND_SWAP);

    /** One path. Both take the same random decisions. */
    private final class Side {
        final Lane lane;
        final Set<CompletionStatus> statuses = EnumSet.noneOf(CompletionStatus.class);

        private final Random random = new Random(SEED);
        private final QueueKind kind;
        private final RandomRequests requests;
        private final RandomEntries entries;
        private final Ring ring;

        Side(Shape shape, DataPath path, boolean extended, boolean onWorker) {
            CompletionQueueBuilder builder =
                    context.completionQueue(2 * shape.depth()).dataPath(path);
            lane = new Lane(
                    shape,
                    extended ? builder.extended(CompletionField.values()).solicitedOnly() : builder,
                    onWorker,
                    Lane.Targets.in(domain));
            kind = shape.kind();
            requests = new RandomRequests(random, shape);
            entries = new RandomEntries(~SEED, kind, lane.queue);
            ring = Ring.ofCompletions(lane.completions);
            if (onWorker) {
                lane.receiveInto(
                        shape.depth(),
                        List.of(new PreparedReceives.Piece(0, 5, 5), new PreparedReceives.Piece(1000, 70, 60)));
            }
        }

        void post() {
            for (int posts = random.nextInt(4); posts >= 0; posts--) {
                boolean sends = !kind.sends().isEmpty() && random.nextBoolean();
                int room = lane.room(sends);
                if (room > 0 && lane.worker == null) {
                    lane.post(sends ? requests.sends(room) : requests.receives(room));
                } else if (room > 0 && sends) {
                    lane.post(requests.mixedSends(room));
                }
            }
        }

        /** A receive that is said to be flushed keeps all prepared buffers from the queue until it is reset. */
        void restartIfStarved() {
            if (lane.worker != null && lane.queue.receiveCounters().outstanding() == 0) {
                Model.completeSends(Lane.numberOf(lane.served.getFirst()));
                drain();
                lane.restart();
                requests.forgetWindow();
            }
        }

        /** Has the model complete some requests, and then rewrites its entries. */
        void complete() {
            for (RequestQueue queue : lane.served) {
                Model.completeReceives(Lane.numberOf(queue), random.nextInt(12), 0);
                Model.completeSends(Lane.numberOf(queue));
            }
            List<ByteBuffer> made = new ArrayList<>();
            for (int at = ring.counter(); isHandedOver(at); at++) {
                made.add(ring.entry(at).asByteBuffer());
            }
            if (kind == QueueKind.SHARED_RECEIVES) {
                entries.shuffle(made.stream().map(RandomEntries::entryOf).toList());
            }
            entries.rewrite(made);
        }

        private boolean isHandedOver(int position) {
            int last = ring.entry(position).get(JAVA_BYTE, ring.stride() - 1) & 0xff;
            return last >> 4 != 0xf && (last & 1) == (position / ring.count() & 1);
        }

        /** Polls until the ring is empty, a few completions at a time. */
        List<String> drain() {
            List<String> seen = new ArrayList<>();
            int limit = 1 + random.nextInt(8);
            for (int handled = 1; handled > 0 || isHandedOver(ring.counter()); ) {
                handled = lane.poll(done -> seen.add(describe(done)), limit);
            }
            seen.add("consumed " + ring.counter());
            return seen;
        }

        /** Leaves out what ibv_poll_cq(3) does not define for this completion. */
        private String describe(Completion done) {
            statuses.add(done.status());
            List<Object> fields = new ArrayList<>(List.of(done.id(), done.status(), lane.served.indexOf(done.queue())));
            if (!done.isSuccess()) {
                return fields + " " + done.operation() + " vendor " + done.vendorError();
            }
            fields.add(done.operation());
            if (done.operation() == Operation.RECEIVE || done.operation() == Operation.RECEIVE_OF_WRITE) {
                fields.addAll(List.of("bytes", done.byteCount(), "immediate", done.hasImmediate(), done.immediate()));
                fields.addAll(List.of("invalidated", done.hasInvalidatedKey(), done.invalidatedKey()));
                fields.addAll(List.of("source", done.sourceQueuePair(), done.sourceLid(), done.serviceLevel()));
                fields.addAll(List.of("header", done.hasRouteHeader(), "checksum", done.isChecksumValid()));
                if (!lane.completions.fields().isEmpty() && kind.receivesFrames()) {
                    fields.addAll(List.of("VLAN", done.vlanTag(), "tag", done.flowTag()));
                }
            } else if (FETCHES.contains(done.operation())) {
                fields.addAll(List.of("bytes", done.byteCount()));
            }
            if (!lane.completions.fields().isEmpty()) {
                fields.addAll(List.of("time", done.timestamp(), done.wallClockNanos()));
            }
            return fields.toString();
        }

        /** Arms the queue, and returns what that tells the card. */
        int arm() throws InterruptedException {
            Duration instant = Duration.ofNanos(1);
            assertThat(lane.worker == null ? lane.completions.await(_ -> {}, 1, instant) : lane.worker.await(instant))
                    .isZero();
            return ring.record().get(Ring.BIG_INT, Integer.BYTES);
        }
    }

    /** libmlx5 reads this variable whenever it makes a completion queue. */
    private static void setSlotSize(int bytes) throws Throwable {
        Linker linker = Linker.nativeLinker();
        MethodHandle set = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("setenv"),
                FunctionDescriptor.of(JAVA_INT, ValueLayout.ADDRESS, ValueLayout.ADDRESS, JAVA_INT));
        try (Arena arena = Arena.ofConfined()) {
            assertThat((int) set.invokeExact(arena.allocateFrom("MLX5_CQE_SIZE"), arena.allocateFrom("" + bytes), 1))
                    .isZero();
        }
    }

    @AfterEach
    void restoreSlotSize() throws Throwable {
        setSlotSize(64);
    }

    static Stream<Arguments> queues() {
        return Stream.of(QueueKind.values())
                .flatMap(kind -> Stream.of(
                        Arguments.of(kind, false, 64), Arguments.of(kind, true, 64), Arguments.of(kind, false, 128)));
    }

    @ParameterizedTest
    @MethodSource("queues")
    void theSameEntriesGiveTheSameCompletionsAndData(QueueKind kind, boolean extended, int slotBytes) throws Throwable {
        assertThat(compare(kind, extended, slotBytes, false, ROUNDS)).hasSizeGreaterThan(12);
    }

    @ParameterizedTest
    @MethodSource("queues")
    void thatAlsoHoldsOnWorkersWithPreparedRequestsAndReceives(QueueKind kind, boolean extended, int slotBytes)
            throws Throwable {
        assertThat(compare(kind, extended, slotBytes, true, Rig.isThorough() ? ROUNDS : ROUNDS / 8))
                .contains(CompletionStatus.SUCCESS)
                .hasSizeGreaterThan(6);
    }

    /** Returns the statuses that came up. */
    private Set<CompletionStatus> compare(
            QueueKind kind, boolean extended, int slotBytes, boolean onWorkers, int rounds) throws Throwable {
        Model.setPaused(true);
        Shape shape = new Shape(kind, 12, 4, 100);
        setSlotSize(slotBytes);
        Side verbs = new Side(shape, DataPath.VERBS, extended, onWorkers);
        Side direct = new Side(shape, DataPath.DIRECT, extended, onWorkers);
        assertThat(direct.ring.stride()).isEqualTo(slotBytes);
        for (int round = 0; round < rounds; round++) {
            for (Side side : List.of(verbs, direct)) {
                side.restartIfStarved();
                side.post();
                side.complete();
            }
            assertThat(direct.drain()).as("in round %d", round).containsExactlyElementsOf(verbs.drain());
            for (int i = 0; i < Lane.REGIONS; i++) {
                assertThat(direct.lane
                                .regions
                                .get(i)
                                .segment()
                                .mismatch(verbs.lane.regions.get(i).segment()))
                        .as("the first byte of memory that differs in round %d", round)
                        .isEqualTo(-1);
            }
        }
        assertThat(direct.arm()).as("the arming word").isEqualTo(verbs.arm());
        return verbs.statuses;
    }
}
