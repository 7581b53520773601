package io.github.verbs4j.direct;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Context;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.direct.Lane.Shape;
import io.github.verbs4j.direct.Request.Verb;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Holds what a queue pair writes to a doorbell register of its own to a {@link RingOracle}. */
@OnRig(Rig.MODEL)
@EnabledOnOs(architectures = "amd64")
@Tag("one-path")
class BlueFlameTest extends DeviceFixture {
    /** A little more than half a register holds. */
    private static final int MOST_INLINE = 270;

    private static RingOracle oracle(ProtectionDomain domain, QueueKind kind, int depth, int scatter) {
        Random random = new Random(Long.getLong("verbs4j.firstSeed", 0));
        return RingOracle.ofWorkers(domain, random, new Shape(kind, depth, scatter, MOST_INLINE, true));
    }

    @ParameterizedTest
    @EnumSource(names = {"RC", "UC", "UD"})
    void loneRequestsOfEveryKindAreCopiedAndBatchesAreNotAlsoAfterAReset(QueueKind kind) {
        RingOracle oracle = oracle(domain, kind, 8, 16);
        for (int round = 0; round < 3; round++) {
            assertThat(oracle.compareRandomPosts(Rig.isThorough() ? 30_000 : 700))
                    .isPositive();
            oracle.restart();
        }
        assertThat(oracle.doorbellSizes).containsExactly(8, 64, 128, 192, 256);
    }

    @ParameterizedTest
    @CsvSource({"RC,SEND", "UC,WRITE_IMMEDIATE", "UD,SEND"})
    void everyInlineLengthIsCopiedAlikeWhereverTheRingEndsInIt(QueueKind kind, Verb verb) {
        RingOracle oracle = oracle(domain, kind, 2, 1);
        oracle.compareInlineLengths(verb);
        assertThat(oracle.doorbellSizes).contains(8, 256);
    }

    static final class UnderAVariable {
        public static void main(String[] arguments) {
            try (Context context = Verbs.open(Rig.deviceName())) {
                for (QueueKind kind : List.of(QueueKind.RC, QueueKind.UD)) {
                    RingOracle oracle = oracle(context.createProtectionDomain(), kind, 4, 4);
                    oracle.compareRandomPosts(300);
                    System.out.println("at most " + Collections.max(oracle.doorbellSizes) + " bytes");
                }
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"MLX5_SHUT_UP_BF,1,8", "MLX5_POST_SEND_PREFER_BF,0,256"})
    void providersVariablesHoldOnTheDirectPathToo(String variable, String value, int longest) throws Exception {
        ProcessBuilder child = Program.command(Program.java(List.of(), UnderAVariable.class));
        child.environment().put(variable, value);
        assertThat(Program.run(child)).contains("at most " + longest + " bytes");
    }
}
