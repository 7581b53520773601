package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What only mlx5 has, against the C programs on libmlx5. */
@OnRig(Rig.MODEL)
@EnabledOnOs(architectures = "amd64")
class PerftestOnModelTest {
    private static final String SERVER = " -d mlx5_0 --server -B 02:00:00:00:00:0a -E 02:00:00:00:00:0b";
    private static final String CLIENT = " -d mlx5_0 --client -B 02:00:00:00:00:0b -E 02:00:00:00:00:0a";
    private static final String UDP = " -J 198.18.0.1 -j 198.18.0.2 -K 4000 -k 5000";

    @ParameterizedTest
    @ValueSource(
            strings = {
                "send_bw -n 20 -s 512 -q 2",
                "write_bw -n 20 -s 512 -b",
                "read_lat -n 20",
                "write_lat -n 20",
                "send_lat -n 20"
            })
    void xrcInBothRoles(String test) throws Exception {
        assertThat(Perftest.HOST.serve(test + " -c XRC", "").java()).containsPattern("Connection type +: XRC");
        assertThat(Perftest.HOST.call(test + " -c XRC", "").c()).containsPattern("Connection type +: XRC");
    }

    /** The client's first datagram, which tells the server where to answer, is longer than the test's. */
    @ParameterizedTest
    @ValueSource(strings = {"send_lat -n 20 -s 2", "send_bw -n 20 -s 2 -b --recv_post_list 5"})
    void datagramsThroughTheConnectionManagerInBothRoles(String test) throws Exception {
        assertThat(Perftest.HOST.serve(test + " -c UD -R", "").java()).containsPattern("Connection type +: UD");
        assertThat(Perftest.HOST.call(test + " -c UD -R", "").c()).containsPattern("Connection type +: UD");
    }

    static List<String> rawTests() {
        return List.of(
                "raw_ethernet_bw -n 100 -s 200",
                "raw_ethernet_bw -n 100 -s 1518 --vlan_en --flows 4" + UDP,
                "raw_ethernet_bw -n 100 -s 128 --tcp --raw_ipv6 -J 2001:db8::1 -j 2001:db8::2 -K 4000 -k 5000",
                "raw_ethernet_lat -n 100 -s 64 --ethertype 0x88b5");
    }

    @ParameterizedTest
    @MethodSource("rawTests")
    void framesFromCReachJava(String test) throws Exception {
        try (Running server = Running.start(test + SERVER).until("#bytes");
                Program client = Perftest.HOST.start(test + CLIENT + " -F")) {
            client.succeed();
            assertThat(Invocation.rows(server.succeed())).singleElement().matches(row -> row.get(1) == 100);
        }
    }

    @ParameterizedTest
    @MethodSource("rawTests")
    void framesFromJavaReachC(String test) throws Exception {
        try (Program server = Program.start(("stdbuf -oL " + test + SERVER + " -F").split(" "))) {
            DeviceFixture.eventually(
                    "the server is ready",
                    () -> !server.isAlive() || server.output().contains("#bytes"));
            Invocation.of(test + CLIENT).succeed();
            assertThat(Invocation.rows(server.succeed())).singleElement().matches(row -> row.get(1) == 100);
        }
    }

    @Test
    void latencyUnderLoadTimesTheAnsweredFrames() throws Exception {
        String test = "raw_ethernet_burst_lat -n 100 --reply_every 10";
        try (Running server = Running.start(test + SERVER).until("Peer")) {
            String out = Invocation.of(test + CLIENT + " -U").succeed();
            assertThat(out.lines().filter(line -> line.matches("\\d+, .*"))).hasSize(10);
            assertThat(Invocation.rows(server.succeed())).isEmpty();
        }
    }

    @Test
    void flowRulesAreTimed() {
        String out = Invocation.of("raw_ethernet_fs_rate -d mlx5_0 -n 50" + UDP).succeed();
        assertThat(out).contains("#flows");
        assertThat(Invocation.rows(out)).singleElement().matches(row -> row.getFirst() == 50 && row.get(1) > 0);
    }
}
