package io.github.verbs4j.direct;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Completion;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.direct.Lane.Shape;
import io.github.verbs4j.direct.Request.Verb;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Gives libmlx5 and the direct path the same requests, and compares the rings byte for byte.
 *
 * <p>libmlx5 leaves padding and reserved bytes as they were. So it gets each request twice, on rings that are filled
 * with different bytes: where those two agree it has written, and there the direct path must have written the same.
 */
@OnRig(Rig.MODEL)
@EnabledOnOs(architectures = "amd64")
class RingOracleTest extends DeviceFixture {
    private static final int COUNTER_RANGE = 1 << 16;
    private static final int MOST_INLINE = 400;

    private final Random random = new Random(Long.getLong("verbs4j.firstSeed", 0));
    private List<RingWatch> watches;
    private RandomRequests requests;
    private boolean sends;

    private void open(Shape shape, boolean forSends) {
        Model.setPaused(true);
        sends = forSends;
        Lane.Targets targets = Lane.Targets.in(domain);
        watches = Stream.of(DataPath.VERBS, DataPath.VERBS, DataPath.DIRECT)
                .map(path -> new Lane(
                        shape, context.completionQueue(2 * shape.depth()).dataPath(path), targets))
                .map(lane -> new RingWatch(lane, sends))
                .toList();
        requests = new RandomRequests(random, shape);
    }

    /** Returns how many entries they took. */
    private int compare(List<Request> post) {
        int before = watches.getFirst().counter();
        byte[] onZeros = watches.get(0).post(post, (byte) 0);
        byte[] onOnes = watches.get(1).post(post, (byte) -1);
        byte[] direct = watches.get(2).post(post, (byte) random.nextInt());
        byte[] expected = onZeros.clone();
        for (int i = 0; i < Math.min(expected.length, direct.length); i++) {
            expected[i] = onZeros[i] == onOnes[i] ? onZeros[i] : direct[i];
        }
        if (!Arrays.equals(direct, expected)) {
            assertThat(dump(direct)).as("at entry %d, for %s", before, post).isEqualTo(dump(expected));
        }
        assertThat(watches.get(2).counter())
                .as("the doorbell record")
                .isEqualTo(watches.get(0).counter());
        complete(post.size());
        return (watches.getFirst().counter() - before) & (COUNTER_RANGE - 1);
    }

    private static String dump(byte[] bytes) {
        return HexFormat.of().formatHex(bytes).replaceAll(".{8}", "$0 ").replaceAll(".{36}", "\n$0");
    }

    private void complete(int count) {
        for (RingWatch watch : watches) {
            Lane lane = watch.lane();
            int number = Lane.numberOf(lane.served.getFirst());
            if (sends) {
                Model.completeSends(number);
            } else {
                Model.completeReceives(number, count, 1);
            }
            while (lane.completions.poll(Completion::requireSuccess, count) > 0) {
                Thread.onSpinWait();
            }
        }
    }

    /** Returns how many posts went across the ring's end. */
    private int compareRandomPosts(int entries) {
        int crossings = 0;
        for (int posted = 0; posted < entries; ) {
            int room = watches.getFirst().lane().room(sends);
            int toEnd = watches.getFirst().entriesToEnd();
            int taken = compare(sends ? requests.sends(room) : requests.receives(room));
            crossings += taken > toEnd ? 1 : 0;
            posted += taken;
        }
        return crossings;
    }

    @ParameterizedTest
    @EnumSource(names = {"RC", "UC", "UD", "RAW_PACKET"})
    void sendsAreTheSamePastTheWrapOfTheCounter(QueueKind kind) {
        open(new Shape(kind, 16, 5, 200), true);
        assertThat(compareRandomPosts(COUNTER_RANGE + 100)).isGreaterThan(100);
    }

    @ParameterizedTest
    @EnumSource
    void receivesAreTheSamePastTheWrapOfTheCounter(QueueKind kind) {
        open(new Shape(kind, 32, 3, 0), false);
        assertThat(compareRandomPosts(COUNTER_RANGE + 100)).isGreaterThan(100);
    }

    /** The sizes of a ring and of its entries follow from the shape. */
    @ParameterizedTest
    @EnumSource
    void queuesOfEveryShapeAreTheSameAlsoAfterAReset(QueueKind kind) {
        for (int round = 0; round < 40; round++) {
            int inline = List.of(0, 64, random.nextInt(MOST_INLINE)).get(round % 3);
            int scatter = List.of(1, 2, 4, 1 + random.nextInt(16)).get(round % 4);
            open(
                    new Shape(kind, 1 + random.nextInt(20), scatter, inline),
                    round % 5 > 1 && !kind.sends().isEmpty());
            compareRandomPosts(100);
            watches.forEach(watch -> watch.lane().restart());
            requests.forgetWindow();
            compareRandomPosts(100);
            watches.forEach(watch -> watch.lane().completions.close());
            watches.getFirst().lane().regions.forEach(MemoryRegion::close);
        }
    }

    @ParameterizedTest
    @CsvSource({"RC,SEND", "RC,WRITE_IMMEDIATE", "UC,SEND_IMMEDIATE", "UC,WRITE", "UD,SEND", "RAW_PACKET,SEND"})
    void everyInlineLengthIsTheSameWhereverTheRingEndsInIt(QueueKind kind, Verb verb) {
        open(new Shape(kind, 2, 1, MOST_INLINE), true);
        List<Request> oneEntry = List.of(requests.single(Verb.SEND, kind.shortestSend(), SendFlags.NONE));
        for (int length = kind.shortestSend(); length <= MOST_INLINE; length++) {
            for (int toEnd = 1, taken = 1; toEnd <= taken; toEnd++) {
                while (watches.getFirst().entriesToEnd() != toEnd) {
                    watches.forEach(watch -> watch.lane().post(oneEntry));
                    complete(1);
                }
                taken = compare(List.of(requests.single(verb, length, SendFlags.INLINE)));
            }
        }
    }
}
