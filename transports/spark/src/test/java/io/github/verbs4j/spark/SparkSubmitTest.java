package io.github.verbs4j.spark;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** The one job that every run has time for. */
class SparkSubmitTest extends SparkFixture {
    @Test
    void theManualsOptionsSortByRdmaAndRemovingTheShuffleFreesIt() throws Exception {
        Facts facts = run(SparkHome.OLDEST, TWO_EXECUTORS, "RddSort");
        assertThat(facts.shareByRdma()).isGreaterThan(0.95);
        assertThat(facts.number("mappedBefore")).isPositive();
        assertThat(facts.number("mappedAfter")).isZero();
    }
}
