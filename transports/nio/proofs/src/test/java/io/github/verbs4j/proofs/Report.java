package io.github.verbs4j.proofs;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Program;
import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the agent says as its JVM exits. The bytes are those that went by RDMA. */
record Report(long rdmaConnections, long sent, long received, long tcpConnections) {
    private static final Pattern LINE = Pattern.compile(
            "verbs4j: (\\d+) connections by RDMA sent (\\d+) bytes and received (\\d+); (\\d+) by TCP \\{");

    /** Waits for a client to succeed. */
    static Report ofFinished(Program client) throws InterruptedException {
        return parse(client.succeed());
    }

    /** Asks a server to end, as a service manager would. */
    static Report ofStopped(Program server) throws IOException, InterruptedException {
        assertThat(server.isAlive()).as("the server is still running").isTrue();
        server.signal("TERM");
        server.exitStatus();
        return parse(server.output());
    }

    private static Report parse(String output) {
        Matcher line = LINE.matcher(output);
        assertThat(line.find()).as("the agent has reported").isTrue();
        return new Report(
                Long.parseLong(line.group(1)),
                Long.parseLong(line.group(2)),
                Long.parseLong(line.group(3)),
                Long.parseLong(line.group(4)));
    }
}
