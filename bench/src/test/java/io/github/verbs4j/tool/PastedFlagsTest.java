package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Lines that perftest runs, as they are found in vendors' guides and in scripts. */
@OnRig(Rig.MODEL)
@Tag("one-path")
class PastedFlagsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            write_lat -n 20 --report_gbits | --report_gbits has no effect on write_lat | cq_mod           | 1
            send_lat -n 20 -t 8 -Q 4       | -Q has no effect on send_lat              | cq_mod           | 1
            read_lat -n 20 -l 1            | -l has no effect on read_lat              | post_list        | 1
            write_bw -n 20 -r 1            | -r has no effect on write_bw              | rx_depth         | 20
            send_bw -n 8 -c UD -s 64 -a    | -s has no effect with -a                  | bytes            | 2
            read_lat -n 20 -H -D 1         | -H has no effect with -D                  | duration_seconds | 1
            send_bw -n 20 -c UD -s 64K     | -s is lowered to 4096                     | bytes            | 4096
            read_bw -n 20 -o 200           | -o is lowered to the device's limit of 16 | outs             | 16
            write_bw -n 20 --cpu_util      | --cpu_util has no effect without -D       | iterations       | 20
            """)
    void flagWithoutItsEffectRunsWithAWarning(String line, String warning, String field, int value) throws Exception {
        Invocation client = run(line);
        assertThat(field(client.json(), field)).isEqualTo(value);
        assertThat(client.err()).startsWith("verbs4j: warning: ").contains(warning);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            write_bw --it 20 --report_gbit     | iterations | 20
            write_bw --iter=20 --siz=128       | bytes      | 128
            write_bw -n 20 --conn RC --cq 4    | cq_mod     | 4
            write_bw -n 0x14 -s 0x100          | bytes      | 256
            read_bw -n 20 -o 0                 | outs       | 16
            write_bw -n 20 --bi --force-link IB | iterations | 20
            write_bw -n 20 --use_old_post_send | iterations | 20
            """)
    void otherSpellingRunsInSilence(String line, String field, int value) throws Exception {
        Invocation client = run(line);
        assertThat(field(client.json(), field)).isEqualTo(value);
        assertThat(client.err()).isEmpty();
    }

    @Test
    void carriageReturnIsNoPartOfAWord() throws Exception {
        assertThat(field(run("write_bw -n 20\r").json(), "iterations")).isEqualTo(20);
    }

    @ParameterizedTest
    @ValueSource(strings = {"devinfo", "doctor", "selftest"})
    void deviceNeedsNoFlag(String command) {
        assertThat(Invocation.of(command + " mlx5_1").succeed())
                .contains("mlx5_1")
                .doesNotContainPattern("mlx5_0 port|hca_id: +mlx5_0");
    }

    private static Invocation run(String line) throws Exception {
        return Invocation.both(line + " --json", line + " --json").client();
    }

    private static int field(JsonObject run, String name) {
        JsonObject settings = run.getAsJsonObject("settings");
        return (settings.has(name)
                        ? settings
                        : run.getAsJsonArray("results").get(0).getAsJsonObject())
                .get(name)
                .getAsInt();
    }
}
