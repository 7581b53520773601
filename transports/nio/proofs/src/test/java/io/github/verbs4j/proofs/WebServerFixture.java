package io.github.verbs4j.proofs;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Program;
import java.nio.file.Path;

/** What is asked of each web server. */
abstract class WebServerFixture extends ProgramFixture {
    private static final int FILE_BYTES = 16 * MIB;
    private static final int ECHO_BYTES = 2 * MIB;

    /**
     * A client with the agent and one without each download the file "large", and have a body echoed. Returns what the
     * server has said.
     */
    String serveBothKindsOfClient(Software software, String main) throws Exception {
        int port = freePort();
        Program server = start(AGENT, software, main, port, folder);
        Path large = randomFile("large", FILE_BYTES);
        Path body = randomFile("body", ECHO_BYTES);
        Path plainBody = randomFile("plain-body", ECHO_BYTES);
        server.awaitOutput("Listening");

        String calls = Path.of(HttpCalls.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI())
                .toString();
        Program client = start(AGENT, calls, HttpCalls.class.getName(), port, "large", "copy", body, "answer");
        try (HttpCalls plain = new HttpCalls(port)) {
            plain.download("large", folder.resolve("plain-copy"));
            plain.echo(plainBody, folder.resolve("plain-answer"));
        }
        Report ofClient = Report.ofFinished(client);
        Report ofServer = Report.ofStopped(server);

        assertHolds("copy", large);
        assertHolds("answer", body);
        assertHolds("plain-copy", large);
        assertHolds("plain-answer", plainBody);
        assertThat(ofServer.sent()).isGreaterThan(FILE_BYTES + ECHO_BYTES);
        assertThat(ofServer.received()).isGreaterThan(ECHO_BYTES);
        assertThat(ofServer.tcpConnections()).isPositive();
        assertThat(ofClient.received()).isGreaterThan(FILE_BYTES + ECHO_BYTES);
        assertThat(ofClient.sent()).isGreaterThan(ECHO_BYTES);
        assertThat(ofClient.tcpConnections()).isZero();
        return server.output();
    }
}
