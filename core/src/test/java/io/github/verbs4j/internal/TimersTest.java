package io.github.verbs4j.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimersTest {
    @ParameterizedTest
    @CsvSource({"0,1", "10,1", "11,2", "30,3", "40,4", "60,5", "640,12", "641,13", "491520,31", "491521,0", "655360,0"})
    void rnrDelayRoundsUpToInfiniBandsTable(long microseconds, int code) {
        assertThat(Timers.rnrDelay(Duration.ofNanos(microseconds * 1000))).isEqualTo(code);
    }

    @ParameterizedTest
    @CsvSource({"0,1", "67,14", "68,15", "1000,18"})
    void ackTimeoutRoundsUpAndIsNeverEndless(long milliseconds, int code) {
        assertThat(Timers.ackTimeout(Duration.ofMillis(milliseconds))).isEqualTo(code);
    }

    @Test
    void impossibleDurationsAreRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> Timers.rnrDelay(Duration.ofSeconds(1)));
        assertThatIllegalArgumentException().isThrownBy(() -> Timers.ackTimeout(Duration.ofSeconds(Long.MAX_VALUE)));
        assertThatIllegalArgumentException().isThrownBy(() -> Timers.ackTimeout(Duration.ofNanos(-1)));
    }
}
