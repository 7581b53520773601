package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.util.List;

/** A release of the C programs, and how to run a test between it and the tool. */
enum Perftest {
    /** The host's own, which on Debian 12 is 4.5. */
    HOST(""),
    DEBIAN_13(Program.compiled("perftest-25.01") + "/bin/");

    private final String folder;

    Perftest(String folder) {
        this.folder = folder;
    }

    /** What each end printed. */
    record Tables(String java, String c) {}

    /** Starts the program for a command line of the tool's. */
    Program start(String line) throws IOException {
        return Program.start((folder + (line.startsWith("raw_") ? "" : "ib_") + line).split(" "));
    }

    /** {@code ownFlags}, each with a space before it, are for the tool alone. */
    Tables serve(String test, String ownFlags) throws Exception {
        String line = line(test);
        try (Program server = start(line)) {
            String out = Invocation.of(line + ownFlags + " --warm-up 1 " + host(test))
                    .succeed();
            return compare(test, out, server.succeed());
        }
    }

    Tables call(String test, String ownFlags) throws Exception {
        String line = line(test);
        Running server = Running.start(line + ownFlags + " --warm-up 1").until("Waiting");
        try (Program client = start(line + " " + host(test))) {
            assertThat(server.exit())
                    .as(() -> server.output() + client.output())
                    .succeedsWithin(DeviceFixture.PATIENCE)
                    .isEqualTo(0);
            return compare(test, server.output(), client.succeed());
        }
    }

    /** On the model only the connection manager knows the port's address. TCP must stay on loopback. */
    static String host(String test) {
        if (test.contains("--ipv6-addr")) {
            return "::1";
        }
        if (test.contains("siw0")) {
            return Hosts.IWARP;
        }
        return Rig.current() == Rig.MODEL && !test.contains(" -R") ? "127.0.0.1" : Hosts.ROCE;
    }

    static String line(String test) throws IOException {
        return test + " -F" + (test.contains(" -d ") ? "" : " -d " + Rig.deviceName()) + " -p " + Invocation.freePort();
    }

    private static Tables compare(String test, String java, String c) {
        if (test.matches("(read|atomic)_lat.*")) {
            // Only the client has a table.
            assertThat(Invocation.rows(java + c)).singleElement().matches(row -> row.size() == 9 && row.get(1) == 20);
            return new Tables(java, c);
        }
        // Later releases call the same unit by its right name.
        assertThat(headings(java)).isEqualTo(headings(c.replace("MiB/sec", "MB/sec")));
        List<List<Double>> ours = Invocation.rows(java);
        List<List<Double>> theirs = Invocation.rows(c);
        int columns = test.contains("-D") ? 1 : 2;
        assertThat(ours.stream().map(row -> row.subList(0, columns)).toList())
                .isNotEmpty()
                .isEqualTo(theirs.stream().map(row -> row.subList(0, columns)).toList());
        // Where the ends swap results, each prints the same bandwidth in its own way.
        boolean twoSided = test.startsWith("send") || test.contains("_imm");
        if (test.contains("_bw") && (!twoSided || test.contains(" -b"))) {
            assertThat(ours.getLast().get(3)).isCloseTo(theirs.getLast().get(3), within(0.011));
        }
        return new Tables(java, c);
    }

    private static List<String> headings(String table) {
        return table.lines().filter(line -> line.contains("#bytes")).toList();
    }
}
