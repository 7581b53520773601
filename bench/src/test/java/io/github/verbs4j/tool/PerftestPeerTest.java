package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Against two releases of the C programs, in both roles. */
@OnRig(value = Rig.VM, mainVmOnly = true)
class PerftestPeerTest {
    private static final List<String> ON_BOTH = List.of(
            "send_lat -n 20",
            "send_bw -n 20",
            "write_lat -n 20",
            "write_bw -n 20",
            "read_lat -n 20",
            "read_bw -n 20",
            "atomic_lat -n 20",
            "atomic_bw -n 20 -A CMP_AND_SWAP");

    private static final List<String> ON_THE_OLDER = List.of(
            "send_bw -n 8 -c UD -a -m 256",
            "write_bw -n 20 -c UC -s 1024",
            "send_bw -n 20 -b -q 4 -s 512",
            "read_bw -n 20 -b -l 5",
            "send_bw -n 20 --use-srq -s 64",
            "write_bw -n 20 -R -q 4 -s 512 -m 4096 --report_gbit",
            "send_lat -n 20 -R -c UD",
            "write_lat -n 20 -R -x 0 --report_gbits",
            "send_bw -D 1 -n 20 -s 1024",
            "write_lat -D 2");

    private static final List<String> ON_THE_NEWER = List.of(
            "write_bw -n 20 -s 512 -u 0 -N --reversed --perform_warm_up -Q 1 --tclass=104 --ipv6-addr",
            "write_bw -n 20 -s 512 --write_with_imm",
            "write_lat -n 20 --write_with_imm",
            "send_lat -n 20 -g -M 0:0:0:0:0:0:0:0:0:0:255:255:239:1:1:2",
            "send_bw -n 300 -s 512 -r 30 -R -d siw0",
            // Release 4.5 has one channel for both its queues, and hangs if a reply overtakes an acknowledgement.
            "send_lat -n 20 -e");

    static Stream<Arguments> asClient() {
        return tests(0);
    }

    static Stream<Arguments> asServer() {
        return tests(1);
    }

    /** Unless the run is thorough, the two roles take the lines by turns, and change places for the other release. */
    private static Stream<Arguments> tests(int turn) {
        return Stream.concat(
                share(Perftest.HOST, ON_THE_OLDER, turn), share(Perftest.DEBIAN_13, ON_THE_NEWER, 1 - turn));
    }

    private static Stream<Arguments> share(Perftest peer, List<String> own, int turn) {
        List<String> lines = Stream.concat(ON_BOTH.stream(), own.stream()).toList();
        return IntStream.range(0, lines.size())
                .filter(line -> Rig.isThorough() || line % 2 == turn)
                .mapToObj(line -> arguments(peer, lines.get(line)));
    }

    @ParameterizedTest
    @MethodSource("asClient")
    void javaIsTheClient(Perftest peer, String test) throws Exception {
        assertThat(peer.serve(test, "").java()).containsPattern("Peer +: perftest");
    }

    @ParameterizedTest
    @MethodSource("asServer")
    void javaIsTheServer(Perftest peer, String test) throws Exception {
        assertThat(peer.call(test, "").java()).containsPattern("Peer +: perftest");
    }

    /** Not the other way: soft-RoCE receives only groups that the host's IP stack has joined, and C joins none. */
    @Test
    void javaReceivesMulticast() throws Exception {
        String test = "send_bw -n 20 -s 512 -g -M 0:0:0:0:0:0:0:0:0:0:255:255:239:1:1:1";
        assertThat(Perftest.DEBIAN_13.call(test, "").java()).contains("Multicast");
    }

    @Test
    void aKilledPeerEndsTheRun() throws Exception {
        String line = Perftest.line("send_lat -n 1000000");
        try (Program server = Perftest.HOST.start(line)) {
            Running client = Running.start(line + " --warm-up 0 localhost").until("#bytes");
            server.kill();
            assertThat(client.status()).isOne();
            assertThat(client.output()).contains("The peer");
        }
    }

    @Test
    void anEndlessServerReportsUntilItsClientIsKilled() throws Exception {
        String line = Perftest.line("send_bw -s 512 -D 1 --run_infinitely");
        Running server = Running.start(line + " --warm-up 0").until("Waiting");
        try (Program _ = Perftest.DEBIAN_13.start(line + " localhost")) {
            DeviceFixture.eventually(
                    "two results", () -> Invocation.rows(server.output()).size() >= 2);
        }
        assertThat(Invocation.rows(server.succeed()).get(1).get(1)).isPositive();
    }
}
