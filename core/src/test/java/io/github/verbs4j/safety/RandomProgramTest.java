package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Rig;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Runs seeded sequences of calls, in any order and with any values, against a simple reference. Freed regions are
 * unmapped, so a stale touch would crash. Set {@code verbs4j.calls} for a longer run.
 */
class RandomProgramTest extends DeviceFixture {
    private static final int CALLS_PER_PROGRAM = 1000;

    @Test
    @Timeout(value = 30, unit = TimeUnit.MINUTES)
    void noSequenceCrashesLeaksOrLosesARequest() {
        int programs =
                Integer.getInteger("verbs4j.calls", Rig.current() == Rig.VM ? 3000 : 100_000) / CALLS_PER_PROGRAM;
        Map<String, Integer> outcomes = new TreeMap<>();
        for (int seed = 0; seed < programs; seed++) {
            try (RandomProgram program = new RandomProgram(seed, outcomes)) {
                for (int call = 0; call < CALLS_PER_PROGRAM; call++) {
                    program.step();
                }
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("with seed " + seed, e);
            }
        }
        if (Integer.getInteger("verbs4j.calls") != null) {
            System.out.println(outcomes);
        }
        assertThat(outcomes)
                .containsKeys(
                        "accepted",
                        "SUCCESS",
                        "FLUSHED",
                        "ResourceClosedException",
                        "IllegalArgumentException",
                        "IndexOutOfBoundsException",
                        "TransitionException");
    }
}
