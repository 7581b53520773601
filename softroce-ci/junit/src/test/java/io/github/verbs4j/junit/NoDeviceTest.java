package io.github.verbs4j.junit;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Context;
import io.github.verbs4j.testing.Program;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NoDeviceTest {
    private static final String REASON = " This test needs an RDMA device. ";

    static class Subject {
        @Test
        @WithRdma
        void asConfigured(Context context) {}

        @Test
        @WithRdma(ifNoDevice = IfNoDevice.SKIP)
        void skips(ConnectedPair pair) {}

        @Test
        void needsNone() {}

        @Nested
        @WithRdma(ifNoDevice = IfNoDevice.FAIL)
        class Insisting {
            @Test
            void failsWithoutParameters() {}

            @Test
            @WithRdma(ifNoDevice = IfNoDevice.SKIP)
            void nearestWins() {}
        }

        static void main(String[] arguments) {
            System.out.println(
                    "Outcome: " + Outcomes.of(Subject.class, Map.of()).get("asConfigured"));
        }
    }

    @ParameterizedTest
    @CsvSource({"skip, SKIPPED", "FAIL, FAILED", "'', FAILED"})
    void annotationComesBeforeConfiguration(String configured, String expected) {
        Map<String, String> outcomes =
                Outcomes.of(Subject.class, Map.of("verbs4j.device", "absent0", "verbs4j.ifNoDevice", configured));
        assertThat(outcomes).hasSize(5).containsEntry("needsNone", Outcomes.PASSED);
        assertThat(outcomes.get("asConfigured")).startsWith(expected + REASON);
        assertThat(outcomes.get("skips")).startsWith("SKIPPED" + REASON);
        assertThat(outcomes.get("failsWithoutParameters")).startsWith("FAILED" + REASON);
        assertThat(outcomes.get("nearestWins")).startsWith("SKIPPED" + REASON);
    }

    /** Without native access no host has a device. */
    @ParameterizedTest
    @CsvSource({"'', SKIPPED", "rxe0, FAILED"})
    void byDefaultOnlyANamedDeviceIsInsistedOn(String named, String expected) throws Exception {
        ProcessBuilder java = Program.command(Program.java(List.of("--illegal-native-access=deny"), Subject.class));
        java.environment().put("VERBS4J_DEVICE", named);
        assertThat(Program.run(java)).contains("Outcome: " + expected + REASON, "--enable-native-access");
    }

    @Test
    void aMisspeltSettingIsNamed() {
        assertThat(Outcomes.of(Subject.class, Map.of("verbs4j.ifNoDevice", "ignore"))
                        .get("asConfigured"))
                .startsWith("FAILED")
                .contains("verbs4j.ifNoDevice is skip or fail, not 'ignore'");
    }
}
