package io.github.verbs4j.internal.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class BackgroundTest {
    @Test
    void aStepIsRepeatedWhenOneErrorStrikesBothABodyAndItsClosing() {
        OutOfMemoryError theJvmsLast = new OutOfMemoryError();
        Runnable strike = () -> {
            throw theJvmsLast;
        };
        AtomicInteger runs = new AtomicInteger();
        Background.persist(() -> {
            if (runs.incrementAndGet() == 1) {
                try (Undo undo = new Undo()) {
                    undo.add(strike);
                    strike.run();
                }
            }
        });
        assertThat(runs).hasValue(2);
    }
}
