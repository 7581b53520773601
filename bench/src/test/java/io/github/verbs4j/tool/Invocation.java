package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.ServerSocket;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/** One run of the tool in this JVM. */
record Invocation(int status, String out, String err) {
    record Ends(Invocation server, Invocation client) {}

    static Invocation of(String line) {
        return ofWords(line.strip().split(" +"));
    }

    static Invocation ofWords(String... words) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Main.run(new PrintWriter(out), new PrintWriter(err), words);
        return new Invocation(status, out.toString(), err.toString());
    }

    static Ends both(String server, String client) throws Exception {
        String common = " --warm-up 1 -d " + Rig.deviceName() + " -p " + freePort();
        Future<Invocation> served = DeviceFixture.inBackground(() -> of(server + common));
        Invocation called = of(client + common + " localhost");
        return new Ends(DeviceFixture.result(served), called);
    }

    static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0)) {
            return socket.getLocalPort();
        }
    }

    /** The numbers in each row of a table, whether this tool's or perftest's. */
    static List<List<Double>> rows(String table) {
        return table.lines()
                .filter(line -> line.matches(" \\d+\\s[\\d.\\s]+"))
                .map(line -> Stream.of(line.strip().split("\\s+"))
                        .map(Double::valueOf)
                        .toList())
                .toList();
    }

    String succeed() {
        assertThat(status).as(err + out).isZero();
        return out;
    }

    JsonObject json() {
        return JsonParser.parseString(succeed()).getAsJsonObject();
    }

    void failWith(int expected, String words) {
        assertThat(status).as(err).isEqualTo(expected);
        assertThat(err).startsWith("verbs4j: ").contains(words).hasLineCount(1);
    }
}
