package io.github.verbs4j.direct;

import static io.github.verbs4j.direct.RingOracle.COUNTER_RANGE;
import static io.github.verbs4j.direct.RingOracle.MOST_INLINE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.direct.Lane.Shape;
import io.github.verbs4j.direct.Request.Verb;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Holds the rings of the direct path, and of prepared requests on both paths, to a {@link RingOracle}. */
@OnRig(Rig.MODEL)
@EnabledOnOs(architectures = "amd64")
@Tag("one-path")
class RingOracleTest extends DeviceFixture {
    private final Random random = new Random(Long.getLong("verbs4j.firstSeed", 0));

    @ParameterizedTest
    @EnumSource(names = {"RC", "UC", "UD", "RAW_PACKET"})
    void sendsAreTheSamePastTheWrapOfTheCounter(QueueKind kind) {
        RingOracle oracle = RingOracle.of(domain, random, new Shape(kind, 16, 5, 200), true);
        assertThat(oracle.compareRandomPosts(COUNTER_RANGE + 100)).isGreaterThan(100);
    }

    @ParameterizedTest
    @EnumSource
    void receivesAreTheSamePastTheWrapOfTheCounter(QueueKind kind) {
        RingOracle oracle = RingOracle.of(domain, random, new Shape(kind, 32, 3, 0), false);
        assertThat(oracle.compareRandomPosts(COUNTER_RANGE + 100)).isGreaterThan(100);
    }

    /** The sizes of a ring and of its entries follow from the shape. */
    private Shape shape(QueueKind kind, int round) {
        int inline = List.of(0, 64, random.nextInt(MOST_INLINE)).get(round % 3);
        int scatter = List.of(1, 2, 4, 1 + random.nextInt(16)).get(round % 4);
        return new Shape(kind, 1 + random.nextInt(20), scatter, inline);
    }

    private static void compareAroundAReset(RingOracle oracle) {
        oracle.compareRandomPosts(100);
        oracle.restart();
        oracle.compareRandomPosts(100);
        oracle.close();
    }

    @ParameterizedTest
    @EnumSource
    void queuesOfEveryShapeAreTheSameAlsoAfterAReset(QueueKind kind) {
        for (int round = 0; round < 40; round++) {
            boolean sends = round % 5 > 1 && !kind.sends().isEmpty();
            compareAroundAReset(RingOracle.of(domain, random, shape(kind, round), sends));
        }
    }

    @ParameterizedTest
    @CsvSource({"RC,SEND", "RC,WRITE_IMMEDIATE", "UC,SEND_IMMEDIATE", "UC,WRITE", "UD,SEND", "RAW_PACKET,SEND"})
    void everyInlineLengthIsTheSameWhereverTheRingEndsInIt(QueueKind kind, Verb verb) {
        RingOracle.of(domain, random, new Shape(kind, 2, 1, MOST_INLINE), true).compareInlineLengths(verb);
    }

    @Test
    void preparedRequestsAmongOthersAreTheSamePastTheWrapOfTheCounter() {
        RingOracle oracle = RingOracle.ofWorkers(domain, random, new Shape(QueueKind.RC, 16, 5, 200));
        assertThat(oracle.compareRandomPosts(COUNTER_RANGE + 100)).isGreaterThan(100);
    }

    @ParameterizedTest
    @EnumSource(names = {"RC", "UC"})
    void preparedRequestsAreTheSameInEveryShapeAlsoAfterAReset(QueueKind kind) {
        for (int round = 0; round < 12; round++) {
            compareAroundAReset(RingOracle.ofWorkers(domain, random, shape(kind, round)));
        }
    }

    @ParameterizedTest
    @CsvSource({"RC,SEND_IMMEDIATE", "UC,WRITE"})
    void everyPreparedInlineLengthIsTheSameWhereverTheRingEndsInIt(QueueKind kind, Verb verb) {
        RingOracle.ofWorkers(domain, random, new Shape(kind, 2, 1, MOST_INLINE)).compareInlineLengths(verb);
    }
}
