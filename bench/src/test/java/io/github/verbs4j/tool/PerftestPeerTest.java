package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Against the C programs, in both roles. */
@OnRig(value = Rig.VM, mainVmOnly = true)
class PerftestPeerTest {
    static List<String> tests() {
        return List.of(
                "send_lat -n 20",
                "send_bw -n 20",
                "write_lat -n 20",
                "write_bw -n 20",
                "read_lat -n 20",
                "read_bw -n 20",
                "atomic_lat -n 20",
                "atomic_bw -n 20 -A CMP_AND_SWAP",
                "send_bw -n 8 -c UD -a -m 256",
                "write_bw -n 20 -c UC -s 1024",
                "send_lat -n 20 -e",
                "send_bw -n 20 -b -q 4 -s 512",
                "read_bw -n 20 -b -l 5",
                "send_bw -n 20 --use-srq -s 64",
                "write_bw -n 20 -R -q 4 -s 512 -m 4096 --report_gbit",
                "send_lat -n 20 -R -c UD",
                "write_lat -n 20 -R -x 0 --report_gbits",
                "send_bw -D 1 -n 20 -s 1024",
                "write_lat -D 2");
    }

    @ParameterizedTest
    @MethodSource("tests")
    void javaIsTheClient(String test) throws Exception {
        runAsClient(test, "");
    }

    @ParameterizedTest
    @MethodSource("tests")
    void javaIsTheServer(String test) throws Exception {
        runAsServer(test, "");
    }

    /** Returns what the tool printed. {@code ownFlags}, each with a space before it, are for the tool alone. */
    static String runAsClient(String test, String ownFlags) throws Exception {
        String line = line(test);
        try (Program server = Program.start(("ib_" + line).split(" "))) {
            String out = Invocation.of(line + ownFlags + " --warm-up 1 " + host(test))
                    .succeed();
            compare(test, out, server.succeed());
            return out;
        }
    }

    /** As {@link #runAsClient}. */
    static String runAsServer(String test, String ownFlags) throws Exception {
        String line = line(test);
        StringWriter out = new StringWriter();
        Future<Integer> server = DeviceFixture.inBackground(() ->
                Main.run(new PrintWriter(out), new PrintWriter(out), (line + ownFlags + " --warm-up 1").split(" ")));
        DeviceFixture.eventually("the server listens", () -> !out.toString().isEmpty());
        try (Program client = Program.start(("ib_" + line + " " + host(test)).split(" "))) {
            assertThat(DeviceFixture.result(server))
                    .as(() -> out + client.output())
                    .isZero();
            compare(test, out.toString(), client.succeed());
            return out.toString();
        }
    }

    @Test
    void aKilledPeerEndsTheRun() throws Exception {
        String line = line("send_lat -n 1000000");
        StringWriter out = new StringWriter();
        try (Program server = Program.start(("ib_" + line).split(" "))) {
            Future<Integer> client = DeviceFixture.inBackground(() ->
                    Main.run(new PrintWriter(out), new PrintWriter(out), (line + " --warm-up 0 localhost").split(" ")));
            DeviceFixture.eventually("the table begins", () -> out.toString().contains("#bytes"));
            server.kill();
            assertThat(DeviceFixture.result(client)).isOne();
            assertThat(out.toString()).contains("The peer");
        }
    }

    /** On the model only the connection manager knows the port's address. TCP must stay on loopback. */
    private static String host(String test) {
        return Rig.current() == Rig.MODEL && !test.contains(" -R") ? "127.0.0.1" : "192.0.2.1";
    }

    private static String line(String test) throws IOException {
        return test + " -F -d " + Rig.deviceName() + " -p " + Invocation.freePort();
    }

    private static void compare(String test, String java, String c) {
        if (test.matches("(read|atomic)_lat.*")) {
            // Only the client has a table.
            assertThat(Invocation.rows(java + c)).singleElement().matches(row -> row.size() == 9 && row.get(1) == 20);
            return;
        }
        assertThat(headings(java)).isEqualTo(headings(c));
        List<List<Double>> ours = Invocation.rows(java);
        List<List<Double>> theirs = Invocation.rows(c);
        int columns = test.contains("-D") ? 1 : 2;
        assertThat(ours.stream().map(row -> row.subList(0, columns)).toList())
                .isEqualTo(theirs.stream().map(row -> row.subList(0, columns)).toList());
        // Where the ends swap results, each prints the same bandwidth in its own way.
        if (test.contains("_bw") && (!test.startsWith("send") || test.contains("-b"))) {
            assertThat(ours.getLast().get(3)).isCloseTo(theirs.getLast().get(3), within(0.011));
        }
    }

    private static List<String> headings(String table) {
        return table.lines().filter(line -> line.contains("#bytes")).toList();
    }
}
