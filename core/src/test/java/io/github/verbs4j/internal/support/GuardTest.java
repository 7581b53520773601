package io.github.verbs4j.internal.support;

import static io.github.verbs4j.testing.DeviceFixture.blocked;
import static io.github.verbs4j.testing.DeviceFixture.inBackground;
import static io.github.verbs4j.testing.DeviceFixture.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;

class GuardTest {
    private final Guard guard = new Guard();

    @Test
    void secondThreadSleepsUntilTheFirstHasLeft() throws Exception {
        guard.enter();
        Future<String> second = blocked(() -> guard.guarded(() -> "inside"));
        assertThat(second).isNotDone();
        guard.exit();
        assertThat(result(second)).isEqualTo("inside");
    }

    @Test
    void isFreeAfterItsHolderThrew() throws Exception {
        assertThatExceptionOfType(OutOfMemoryError.class)
                .isThrownBy(() -> guard.guarded(() -> {
                    throw new OutOfMemoryError();
                }));
        assertThat(result(inBackground(() -> guard.guarded(() -> "inside")))).isEqualTo("inside");
    }

    @Test
    void isFreeWhicheverFrameTheStackRanOutIn() throws Exception {
        Supplier<String> action = () -> "inside";
        guard.guarded(action);
        for (int round = 0; round < 20; round++) {
            assertThat(result(inBackground(() -> atEveryDepth(action)))).isEqualTo("inside");
        }
    }

    /** Enters with ever more stack, from none, until it has enough. */
    private String atEveryDepth(Supplier<String> action) {
        try {
            return atEveryDepth(action);
        } catch (StackOverflowError full) {
            return guard.guarded(action);
        }
    }

    private static Guard biased() {
        Assumptions.assumeTrue(Biases.arePossible(), "The kernel has no membarrier");
        Guard biased = new Guard(true);
        assertThat(Biases.earn(biased)).isEqualTo(Biases.STREAK);
        return biased;
    }

    @Test
    void secondThreadTakesABiasAwayAndWaitsForItsHolder() throws Exception {
        Guard biased = biased();
        Latch latch = biased.enter();
        assertThat(latch).isNotSameAs(biased);
        Future<Boolean> second = blocked(() -> biased.guarded(biased::isBiased));
        assertThat(second).isNotDone();
        assertThat(biased.isBiased()).isFalse();
        latch.exit();
        assertThat(result(second)).isFalse();
    }

    @Test
    void eachBiasThatIsTakenAwayMakesTheNextTwiceAsHardToEarn() throws Exception {
        Guard biased = biased();
        assertThat(result(inBackground(() -> Biases.earn(biased)))).isEqualTo(2 * Biases.STREAK);
        assertThat(Biases.earn(biased)).isEqualTo(4 * Biases.STREAK);
    }

    @Test
    void guardThatMayNotBeBiasedNeverIs() {
        biased();
        for (int entry = 0; entry < 4 * Biases.STREAK; entry++) {
            guard.enter().exit();
        }
        assertThat(guard.isBiased()).isFalse();
    }
}
