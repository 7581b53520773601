package io.github.verbs4j.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("thorough")
class SparksOwnSuiteTest extends SparkFixture {
    @ParameterizedTest
    @EnumSource
    void shuffleSuitePasses(SparkHome spark) throws Exception {
        // The suite's runner passes --jars by.
        String classPath = SparkHome.JOBS + ":" + SparkHome.JAR;
        List<String> options =
                List.of("--driver-class-path", classPath, "--conf", "spark.executor.extraClassPath=" + classPath);
        Facts facts = submit(spark, "local", "RdmaShuffleSuite", options);
        assertThat(facts.values()).containsEntry("failed", "[]").containsEntry("unwrapped", "[]");
        assertThat(facts.number("passed")).isGreaterThan(15);
        assertThat(facts.number("byRdma")).isGreaterThan(20 * facts.number("byTcp"));
    }
}
