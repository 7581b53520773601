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
    private static final String KEY = "6d:5a:56:da:25:5b:0e:c2:41:67:25:3d:43:a3:8f:b0:d0:ca:2b:cb:"
            + "ae:7b:30:b4:77:cb:2d:a3:80:30:f2:0c:6a:42:b7:3b:be:ac:01:fa";

    /** The hashes are Microsoft's published values. */
    @ParameterizedTest
    @CsvSource({
        "66.9.149.187:2794 161.142.100.80:1766 --queues 16, 51ccc178, 8 of 16",
        "66.9.149.187 161.142.100.80 --key " + KEY + ", 323e8fc2, 2 of 4",
        "[3ffe:1900:4545:3:200:f8ff:fe21:67cf]:44251 [fe80::200:f8ff:fe21:67cf]:38024 --queues 3, 02d1feef, 0 of 3",
        "3ffe:501:8::260:97ff:fe40:efab [ff02::1], 0f0c461c, 0 of 4"
    })
    void hashIsEightDigitsAndItsQueue(String arguments, String hash, String queue) {
        assertThat(Invocation.of("rss_hash " + arguments).succeed().lines())
                .containsExactly("hash " + hash, "queue " + queue);
    }

    @ParameterizedTest
    @CsvSource({
        "rss_hash 192.0.2.1:80 192.0.2.2, both ends", "rss_hash 192.0.2.1 ::1, both IPv6",
                "rss_hash 10.1 localhost, not an address", "rss_hash 192.0.2.1:65536 192.0.2.2:1, A port",
        "rss_hash ::1 ::2 --key 6d5a, at least 40 bytes", "rss_hash ::1 ::2 --queues 0, --queues",
                "rss_bw --flows 0, --flows", "rss_bw --listen localhost, not both"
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

    @Test
    @OnRig(Rig.VM)
    void hardwareEngineIsRefusedOnSoftRoce() {
        Invocation.of("rss_bw --engine hardware -d rxe0").failWith(1, "cannot receive Ethernet frames");
    }
}
