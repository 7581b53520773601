package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.List;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RssCommandsTest {
    @ParameterizedTest
    @CsvSource({"rss_bw --flows 0, --flows", "rss_bw --listen localhost, not both"})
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

    @Test
    @OnRig(Rig.VM)
    void hardwareEngineIsRefusedOnSoftRoce() {
        Invocation.of("rss_bw --engine hardware -d rxe0").failWith(1, "cannot receive Ethernet frames");
    }
}
