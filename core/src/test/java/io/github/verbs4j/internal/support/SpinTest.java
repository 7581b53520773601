package io.github.verbs4j.internal.support;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SpinTest {
    private final Spin spin = new Spin();

    @BeforeEach
    void needsTwoProcessors() {
        Assumptions.assumeTrue(Runtime.getRuntime().availableProcessors() > 1, "With one CPU nothing spins");
    }

    /** Returns how many of the waits started with a spin. */
    private int spinsIn(int waits, boolean paying) {
        int spins = 0;
        for (int wait = 0; wait < waits; wait++) {
            if (spin.nextNanos() > 0) {
                spin.ended(paying);
                spins++;
            }
        }
        return spins;
    }

    @Test
    void everyWaitSpinsWhileThatPays() {
        assertThat(spinsIn(1000, true)).isEqualTo(1000);
    }

    @Test
    void spinsThatFindNothingThinOutToOneWaitIn256() {
        assertThat(spinsIn(510, false)).isEqualTo(8);
        assertThat(spinsIn(10 * 256, false)).isEqualTo(10);
    }

    @Test
    void oneSpinThatPaysBringsTheNextAtOnce() {
        spinsIn(510, false);
        assertThat(spinsIn(1000, true)).isEqualTo(1000);
    }

    @Test
    void singleMissAmongSpinsThatPaySkipsOneWait() {
        for (int round = 0; round < 20; round++) {
            assertThat(spinsIn(1, false) + spinsIn(9, true)).isEqualTo(9);
        }
    }
}
