package io.github.verbs4j.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.Rig;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A sort with the options that the manual gives. */
class SparkSubmitTest extends SparkFixture {
    @Test
    void theManualsOptionsSortByRdmaAndRemovingTheShuffleFreesIt() throws Exception {
        Facts facts = run(SparkHome.OLDEST, TWO_EXECUTORS, "RddSort");
        assertThat(facts.shareByRdma()).isGreaterThan(0.95);
        assertThat(facts.number("mappedBefore")).isPositive();
        assertThat(facts.number("mappedAfter")).isZero();
    }

    @Test
    @Tag("thorough")
    @OnFabric(Fabric.EFA)
    void deviceWithNoAddressCanBeNamed() throws Exception {
        Facts facts = run(SparkHome.OLDEST, TWO_EXECUTORS, "RddSort", "spark.shuffle.rdma.device=" + Rig.deviceName());
        assertThat(facts.shareByRdma()).isGreaterThan(0.95);
    }
}
