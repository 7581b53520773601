package io.github.verbs4j.internal.support;

import static io.github.verbs4j.testing.DeviceFixture.blocked;
import static io.github.verbs4j.testing.DeviceFixture.inBackground;
import static io.github.verbs4j.testing.DeviceFixture.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.util.concurrent.Future;
import java.util.function.Supplier;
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
}
