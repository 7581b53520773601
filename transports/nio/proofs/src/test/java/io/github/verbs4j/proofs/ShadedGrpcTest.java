package io.github.verbs4j.proofs;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Program;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("thorough")
class ShadedGrpcTest extends ProgramFixture {
    private static final int BYTES = 16 * MIB;

    @Test
    void streamsBothWaysToOneClientByRdmaAndToAnotherByTcp() throws Exception {
        List<String> onNio = new ArrayList<>(AGENT);
        onNio.add("-Dio.grpc.netty.shaded.io.netty.transport.noNative=true");
        int port = freePort();
        Program server = start(onNio, Software.GRPC, "EchoServer", port);
        Path messages = randomFile("messages", BYTES);
        Path plainMessages = randomFile("plain-messages", BYTES);
        server.awaitOutput("Listening");

        Program client = start(onNio, Software.GRPC, "EchoClient", port, messages, "answers");
        start(PLAIN, Software.GRPC, "EchoClient", port, plainMessages, "plain-answers")
                .succeed();
        Report ofClient = Report.ofFinished(client);
        Report ofServer = Report.ofStopped(server);

        assertHolds("answers", messages);
        assertHolds("plain-answers", plainMessages);
        assertThat(List.of(ofClient, ofServer)).allSatisfy(report -> {
            assertThat(report.sent()).isGreaterThan(BYTES);
            assertThat(report.received()).isGreaterThan(BYTES);
        });
        assertThat(ofClient.tcpConnections()).isZero();
        assertThat(ofServer.tcpConnections()).isPositive();
    }
}
