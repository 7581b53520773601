package io.github.verbs4j.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A sort, a skewed join and an aggregation in SQL, with adaptive execution, beside the stock shuffle's results. */
@Tag("thorough")
class QueriesTest extends SparkFixture {
    private static Map<String, String> stock;

    private Facts assertStockResults(Facts facts) throws Exception {
        if (stock == null) {
            stock = submit(SparkHome.OLDEST, "local[2]", "Queries", List.of()).values();
        }
        for (String query : List.of("sort", "join", "aggregation")) {
            assertThat(facts.values().get(query)).as(query).isNotNull().isEqualTo(stock.get(query));
        }
        assertThat(facts.values()).containsEntry("joinWasSplit", "true");
        return facts;
    }

    @ParameterizedTest
    @EnumSource
    void theyGoByRdma(SparkHome spark) throws Exception {
        Facts facts = assertStockResults(run(spark, TWO_EXECUTORS, "Queries"));
        assertThat(facts.shareByRdma()).isGreaterThan(0.95);
        assertThat(facts.number("fetchFailures")).isZero();
    }

    @Test
    void anExecutorThatIsKilledGivesFetchFailedAndEachQueryRecovers() throws Exception {
        Facts facts = assertStockResults(
                run(SparkHome.NEWEST, THREE_EXECUTORS, "Queries kill", "spark.shuffle.io.retryWait=1s"));
        assertThat(facts.number("killed")).isEqualTo(3);
        assertThat(facts.number("fetchFailures")).isPositive();
        assertThat(facts.shareByRdma()).isGreaterThan(0.95);
    }

    @Test
    void anExecutorWithNoDeviceLeavesOnlyItsOwnPairsToTcp() throws Exception {
        Facts facts = assertStockResults(run(SparkHome.OLDEST, THREE_EXECUTORS, "Queries no-device"));
        assertThat(facts.shareByRdma()).isBetween(0.05, 0.8);
        assertThat(facts.number("fetchFailures")).isZero();
    }

    @Test
    void theyGoByRdmaUnderALockedMemoryLimitOfEightMebibytes() throws Exception {
        Facts facts = assertStockResults(run(SparkHome.OLDEST, TWO_EXECUTORS, "Queries limit"));
        assertThat(facts.shareByRdma()).isGreaterThan(0.95);
    }
}
