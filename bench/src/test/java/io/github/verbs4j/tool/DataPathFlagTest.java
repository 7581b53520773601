package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The tool on the direct path, and where there is none. */
class DataPathFlagTest {
    @ParameterizedTest
    @OnRig(Rig.MODEL)
    @CsvSource({
        "send_bw -c UD, direct, DIRECT",
        "write_lat, Direct, DIRECT",
        "read_bw -R, direct, DIRECT",
        "send_bw --use-srq -e, auto, DIRECT",
        "atomic_bw, verbs, VERBS"
    })
    @EnabledOnOs(architectures = "amd64")
    void resultsRecordThePathThatCarriedTheCheckedData(String test, String asked, String taken) throws Exception {
        String line = test + " -n 100 --verify --json --data-path ";
        String common = " --warm-up 1 -d mlx5_0 -p " + Invocation.freePort();
        var server = DeviceFixture.inBackground(() -> Invocation.of(line + "verbs" + common));
        JsonObject client = Invocation.of(line + asked + common + (test.contains("-R") ? " 192.0.2.1" : " localhost"))
                .json();
        JsonObject served = DeviceFixture.result(server).json();
        assertThat(client.get("data_path").getAsString()).isEqualTo(taken);
        assertThat(served.get("data_path").getAsString()).isEqualTo("VERBS");
        assertThat(client.get("verified_payloads").getAsInt()
                        + served.get("verified_payloads").getAsInt())
                .isPositive();
    }

    @Test
    @OnRig(Rig.MODEL)
    void withoutTheFlagThePropertyChooses() throws Exception {
        assertThat(Invocation.both("write_bw -n 5", "write_bw -n 5").client().succeed())
                .containsPattern("Data path +: "
                        + System.getProperty("verbs4j.dataPath", "verbs").toUpperCase(Locale.ROOT));
    }

    @Test
    @OnRig(Rig.MODEL)
    @EnabledOnOs(architectures = "amd64")
    void selftestAndDoctorTryBothPaths() {
        assertThat(Invocation.of("selftest").succeed())
                .containsPattern("rc-inline +verbs +passed")
                .containsPattern("rc-inline +direct +passed")
                .containsPattern("worker +verbs +passed")
                .containsPattern("worker +direct +passed")
                .containsPattern("thread-domain +direct +passed")
                .containsPattern("hardware-rss +direct +passed");
        assertThat(Invocation.of("doctor mlx5_0").succeed())
                .contains("the same data and completions on both paths in 18");
    }

    @Test
    @OnRig(Rig.MODEL)
    @EnabledOnOs(architectures = "amd64")
    void doctorAdvisesAgainstThePathWhenDataArrivesWrong() {
        Model.setQuirks(Model.Quirk.NO_INLINE_DATA);
        try {
            assertThat(Invocation.of("doctor mlx5_0").succeed()).contains("rc-inline", "WRONG DATA", "Do not turn");
        } finally {
            Model.restore();
        }
    }

    @Test
    @OnRig(Rig.VM)
    void softRoceRefusesDirectAtOnceAndTakesAutoAsVerbs() throws Exception {
        Invocation.of("write_bw -d rxe0 --data-path direct").failWith(1, "needs an mlx5 adapter");
        Invocation.of("selftest rxe0 --data-path direct").failWith(1, "needs an mlx5 adapter");
        String line = "write_bw -n 5 -s 64 --json --data-path auto";
        assertThat(Invocation.both(line, line).client().json().get("data_path").getAsString())
                .isEqualTo("VERBS");
    }
}
