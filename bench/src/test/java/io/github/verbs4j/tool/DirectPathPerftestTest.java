package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The direct path at one end, and C perftest on libmlx5 at the other. */
@OnRig(Rig.MODEL)
@EnabledOnOs(architectures = "amd64")
@Tag("one-path")
class DirectPathPerftestTest {
    private static final String DIRECT = " --data-path direct";
    private static final String TAKEN = "Data path +: DIRECT";

    static List<String> tests() {
        return List.of(
                "send_lat -n 20",
                "write_lat -n 20",
                "read_bw -n 20 -b -l 5",
                "atomic_bw -n 20 -A CMP_AND_SWAP",
                "send_bw -n 500 -b -q 4 -s 512",
                "send_bw -n 20 --use-srq -s 64",
                "send_lat -n 20 -c UD",
                "write_bw -n 20 -c UC -s 1024",
                "write_bw -n 20 -R -q 4 -s 512");
    }

    @ParameterizedTest
    @MethodSource("tests")
    void javaIsTheClient(String test) throws Exception {
        assertThat(Perftest.HOST.serve(test, DIRECT).java()).containsPattern(TAKEN);
    }

    @ParameterizedTest
    @MethodSource("tests")
    void javaIsTheServer(String test) throws Exception {
        assertThat(Perftest.HOST.call(test, DIRECT).java()).containsPattern(TAKEN);
    }
}
