package io.github.verbs4j.direct;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.PreparedReceives;
import io.github.verbs4j.direct.Lane.Shape;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Holds the ring that a worker keeps full, on each path, to one on which libmlx5 is given the same buffers as plain
 * receives. The rings start as zeros and are compared whole, since an entry that is right already is not written again.
 */
@OnRig(Rig.MODEL)
@EnabledOnOs(architectures = "amd64")
@Tag("one-path")
class PreparedReceivesOracleTest extends DeviceFixture {
    private final Random random = new Random(Long.getLong("verbs4j.firstSeed", 0));
    private final List<Integer> kept = new ArrayList<>();
    private final Map<Lane, PreparedReceives> workers = new LinkedHashMap<>();
    private final Map<Lane, Ring> rings = new LinkedHashMap<>();
    private Lane reference;
    private RandomRequests requests;
    private List<PreparedReceives.Piece> pieces;

    private void open(Shape shape, int count) {
        Model.setPaused(true);
        Lane.Targets targets = Lane.Targets.in(domain);
        requests = new RandomRequests(random, shape);
        pieces = requests.pieces(count);
        reference = lane(shape, DataPath.VERBS, false, targets);
        IntStream.range(0, count).forEach(this::postPlainly);
        for (DataPath path : DataPath.values()) {
            Lane lane = lane(shape, path, true, targets);
            workers.put(lane, lane.receiveInto(count, pieces));
        }
    }

    private Lane lane(Shape shape, DataPath path, boolean onWorker, Lane.Targets targets) {
        Lane lane = new Lane(shape, context.completionQueue(2 * shape.depth()).dataPath(path), onWorker, targets);
        rings.put(lane, Ring.ofReceives(lane.queue));
        if (shape.kind() == QueueKind.WORK_QUEUE) {
            // libmlx5 clears only the other rings.
            rings.get(lane).entries().fill((byte) 0);
        }
        return lane;
    }

    private void postPlainly(int index) {
        reference.post(List.of(requests.receive(index, pieces)));
    }

    /** Handles all that has ended, and keeps the buffers whose bits are set in {@code keeping}. */
    private void handle(long keeping) {
        List<Integer> expected = new ArrayList<>();
        while (reference.poll(done -> expected.add((int) done.id()), 64) > 0) {
            Thread.onSpinWait();
        }
        for (int index : expected) {
            if ((keeping >> index & 1) != 0) {
                kept.add(index);
            } else {
                postPlainly(index);
            }
        }
        workers.forEach((lane, buffers) -> {
            List<Integer> handled = new ArrayList<>();
            CompletionHandler handler =
                    done -> handled.add((keeping >> done.id() & 1) != 0 ? buffers.keep(done) : (int) done.id());
            while (lane.poll(handler, 1 + random.nextInt(8)) > 0) {
                Thread.onSpinWait();
            }
            assertThat(handled).isEqualTo(expected);
        });
    }

    private void releaseSome() {
        Collections.shuffle(kept, random);
        List<Integer> chosen = kept.subList(0, random.nextInt(kept.size() + 1));
        int[] indexes = chosen.stream().mapToInt(Integer::intValue).toArray();
        chosen.clear();
        IntStream.of(indexes).forEach(this::postPlainly);
        for (PreparedReceives buffers : workers.values()) {
            if (random.nextBoolean()) {
                buffers.release(indexes.clone(), 0, indexes.length);
            } else {
                IntStream.of(indexes).forEach(buffers::release);
            }
        }
    }

    /** With {@code keeps}, buffers come back out of order. */
    private void compareRounds(int rounds, boolean keeps) {
        Ring expected = rings.get(reference);
        for (int round = 0; round < rounds; round++) {
            int count = random.nextInt(reference.queue.receiveCounters().outstanding() + 1);
            rings.keySet().forEach(lane -> Model.completeReceives(Lane.numberOf(lane.served.getFirst()), count, 0));
            handle(keeps ? random.nextLong() & random.nextLong() : 0);
            releaseSome();
            for (Ring ring : rings.values()) {
                assertThat(ring.counter()).as("the doorbell record").isEqualTo(expected.counter());
                if (ring.entries().mismatch(expected.entries()) >= 0) {
                    assertThat(RingOracle.dump(ring.entries().toArray(JAVA_BYTE)))
                            .as("in round %d, of %s", round, pieces)
                            .isEqualTo(RingOracle.dump(expected.entries().toArray(JAVA_BYTE)));
                }
            }
        }
    }

    @Test
    void fullRingIsTheSamePastTheWrapOfTheCounter() {
        open(new Shape(QueueKind.RC, 32, 3, 0), 32);
        while (reference.queue.receiveCounters().posted() < RingOracle.COUNTER_RANGE + 100) {
            compareRounds(50, random.nextInt(4) == 0);
        }
    }

    @ParameterizedTest
    @EnumSource
    void buffersOfEveryShapeAreTheSameInAnyOrderAlsoAfterAReset(QueueKind kind) {
        for (int shape = 0; shape < (Rig.isThorough() ? 100 : 6); shape++) {
            int depth = 1 + random.nextInt(20);
            open(new Shape(kind, depth, 1 + random.nextInt(6), 0), 1 + random.nextInt(depth));
            compareRounds(10, false);
            compareRounds(30, true);
            rings.keySet().forEach(Lane::restart);
            handle(0);
            compareRounds(30, true);
            rings.keySet().forEach(lane -> lane.completions.close());
            reference.regions.forEach(MemoryRegion::close);
            rings.clear();
            workers.clear();
            kept.clear();
        }
    }
}
