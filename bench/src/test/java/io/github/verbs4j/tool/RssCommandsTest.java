package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.List;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RssCommandsTest {
    @ParameterizedTest
    @CsvSource({
        "rss_bw --flows 0, --flows",
        "rss_bw --listen localhost, not both",
        "rss_bw -s 10K, -s is from",
        "rss_bw --listen --replay x, to the sender"
    })
    void badUsageIsNamed(String line, String words) {
        Invocation.of(line).failWith(2, words);
    }

    private static void assertSpread(String output) {
        List<Long> counts = Pattern.compile("(?m)^queue +\\d+  #+ +[\\d.]+% +(\\d+)")
                .matcher(output)
                .results()
                .map(row -> Long.parseLong(row.group(1)))
                .toList();
        assertThat(counts).as(output).hasSize(4).allMatch(count -> count > 0);
        assertThat(output)
                .contains(" " + counts.stream().mapToLong(Long::longValue).sum() + " received");
    }

    @Test
    @OnRig
    void datagramsToItselfAreSpreadAndAddUp() {
        assertSpread(Invocation.of("rss_bw --queues 4 --flows 32 -D 0.2 -d " + Rig.deviceName())
                .succeed());
    }

    @ParameterizedTest
    @OnRig(Rig.MODEL)
    @ValueSource(strings = {"--engine hardware", "--ethernet", ""})
    void peerSendsWhatTheReceiverAsksFor(String options) throws Exception {
        String common = "rss_bw -d mlx5_0 -p " + Invocation.freePort();
        Future<Invocation> receiver = DeviceFixture.inBackground(() -> Invocation.of(common + " --listen " + options));
        DeviceFixture.eventually(
                "the sender gets through",
                () -> Invocation.of(common + " -D 0.2 localhost").status() == 0);
        assertSpread(DeviceFixture.result(receiver).succeed());
    }

    @ParameterizedTest
    @OnRig(Rig.MODEL)
    @ValueSource(strings = {"--engine hardware --data-path direct", "--ethernet --data-path verbs"})
    @EnabledOnOs(architectures = "amd64")
    void longFramesToItselfArriveWhereTheyDoNotLoopBackToTheirContext(String options) {
        Model.setQuirks(Model.Quirk.NO_SELF_LOOPBACK);
        try {
            JsonObject run = Invocation.of("rss_bw -d mlx5_0 -D 0.1 -s 4000 --json " + options)
                    .json();
            assertThat(options).endsWithIgnoringCase(run.get("data_path").getAsString());
            long sent = run.get("sent").getAsLong();
            assertThat(run.get("total"))
                    .hasToString(
                            "{\"packets\":%d,\"bytes\":%d,\"dropped\":0,\"oversized\":0}".formatted(sent, 4000 * sent));
        } finally {
            Model.restore();
        }
    }

    @Test
    @OnRig(Rig.MODEL)
    void sizeThatCannotArriveIsRefusedWithTheFix() throws Exception {
        Invocation.of("rss_bw -d mlx5_0 -s 5000").failWith(1, "which is 4096");
        String common = "rss_bw -d mlx5_0 -p " + Invocation.freePort();
        Future<Invocation> receiver = DeviceFixture.inBackground(() -> Invocation.of(common + " --listen"));
        DeviceFixture.eventually(
                "the sender is told",
                () -> Invocation.of(common + " -s 2K localhost").err().contains("Start it with '-s 2048'"));
        assertThat(DeviceFixture.result(receiver).status()).isEqualTo(1);
    }

    @Test
    @OnRig({Rig.MODEL, Rig.VM})
    void portWithoutFramesSaysWhatWouldWork() {
        String device = Rig.current() == Rig.VM ? "rxe0" : "mlx5_1";
        Invocation refused = Invocation.of("rss_bw --engine hardware -d " + device);
        refused.failWith(1, "cannot receive Ethernet frames");
        refused.failWith(1, "Run with '--engine software'");
        Invocation.of("capture -w never --all -d " + device).failWith(1, "Use tcpdump");
    }
}
