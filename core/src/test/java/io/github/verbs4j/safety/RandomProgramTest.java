package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Context;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Footprint;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Probe;
import io.github.verbs4j.testing.Rig;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Runs seeded sequences of calls, in any order and with any values, against a simple reference that predicts what each
 * throws. Freed regions are unmapped, so a stale touch would crash. Set {@code verbs4j.calls} for a longer run, and
 * {@code verbs4j.firstSeed} for other programs.
 */
@Timeout(value = 30, unit = TimeUnit.MINUTES)
class RandomProgramTest extends DeviceFixture {
    private static final int CALLS_PER_PROGRAM = 1000;
    private static final int FIRST_SEED = Integer.getInteger("verbs4j.firstSeed", 0);

    private static Map<String, Integer> run(int usualCalls, ErrorInjector errors, Runnable afterEach) {
        int programs = Integer.getInteger("verbs4j.calls", usualCalls) / CALLS_PER_PROGRAM;
        Map<String, Integer> outcomes = new TreeMap<>();
        for (int seed = FIRST_SEED; seed < FIRST_SEED + programs; seed++) {
            try {
                try (RandomProgram program = new RandomProgram(seed, errors, outcomes)) {
                    for (int call = 0; call < CALLS_PER_PROGRAM; call++) {
                        program.step();
                    }
                }
                afterEach.run();
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("with seed " + seed + errors.recent(), e);
            }
        }
        if (Integer.getInteger("verbs4j.calls") != null) {
            System.out.println(outcomes);
        }
        return outcomes;
    }

    @Test
    void eachCallThrowsWhatIsPredictedAndNoSequenceCrashesLeaksOrLosesARequest() {
        Map<String, Integer> outcomes = run(Rig.current() == Rig.VM ? 2000 : 60_000, new ErrorInjector(1), () -> {});
        if (Rig.current() != Rig.VM) {
            assertThat(outcomes).containsKeys("buffer SUCCESS", "buffer FLUSHED", "did not fit");
        }
        assertThat(outcomes)
                .containsKeys(
                        "returned",
                        "SUCCESS",
                        "FLUSHED",
                        "ResourceClosedException",
                        "IllegalArgumentException",
                        "IllegalStateException",
                        "IndexOutOfBoundsException",
                        "QueueFullException",
                        "TransitionException");
    }

    static final class WithErrors {
        /** The model opens a socket to the parent process, for good, at the first frame that is sent. */
        private static void sendFirstFrame() throws Exception {
            try (Context own = Verbs.open(Rig.deviceName())) {
                RawPacketQueuePair pair =
                        own.createProtectionDomain().rawPacketQueuePair().create();
                pair.send(1, pair.domain().allocate(64), 0, 64);
                succeed(pair.sendCompletions());
            }
        }

        public static void main(String[] arguments) throws Exception {
            sendFirstFrame();
            Footprint before = Footprint.settled();
            ErrorInjector errors = new ErrorInjector(20);
            Probe.listen(errors);
            Map<String, Integer> outcomes =
                    run(60_000, errors, () -> assertThat(Footprint.settled()).isEqualTo(before));
            assertThat(outcomes)
                    .containsKeys("OutOfMemoryError", "StackOverflowError", "repeated", "SUCCESS", "FLUSHED");
            assertThat(errors.sitesHit()).isGreaterThan(500);
            System.out.println(errors.thrown() + " errors at " + errors.sitesHit() + " sites");
        }
    }

    @Test
    @OnRig(Rig.MODEL)
    @Tag("soak")
    void thatAlsoHoldsWhenErrorsStrikeAtRandomPoints() throws Exception {
        System.out.print(Child.runWithProbes(WithErrors.class));
    }
}
