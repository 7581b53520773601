package io.github.verbs4j.proofs;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Program;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The recipes of docs/frameworks.md, without the agent. A JVM holds both ends, so it both sends and receives each byte.
 */
class FrameworksTest extends ProgramFixture {
    private static final int BYTES = 2 * MIB;
    private static final Pattern COUNTS = Pattern.compile("RDMA sent (\\d+) and received (\\d+) bytes");

    @ParameterizedTest
    @CsvSource({"VERTX, VertxEcho", "REACTOR, ReactorEcho"})
    void aClientFindsItsServerByDnsAndUsesRdmaWhileAnotherUsesTcp(Software software, String main) throws Exception {
        int port = freePort();
        Path body = randomFile("body", BYTES);
        try (NameServer names = new NameServer();
                HttpCalls plain = new HttpCalls(port)) {
            Program program = start(options(), software, main, port, body, "answer", names.port());
            program.awaitOutput("RDMA sent");
            plain.echo(body, folder.resolve("plain-answer"));

            assertHolds("answer", body);
            assertHolds("plain-answer", body);
            assertCarriedByRdma(program, 2 * BYTES);
        }
    }

    @Test
    void flightServesItsOwnClientByRdmaAndAnotherByTcp() throws Exception {
        Path column = randomFile("column", BYTES);
        List<String> options =
                options("--add-opens=java.base/java.nio=ALL-UNNAMED", "--sun-misc-unsafe-memory-access=allow");
        Program program = start(options, Software.FLIGHT, "FlightFetch", freePort(), column, "copy", "plain-copy");
        program.awaitOutput("RDMA sent");

        assertHolds("copy", column);
        assertHolds("plain-copy", column);
        assertCarriedByRdma(program, BYTES);
    }

    private static List<String> options(String... more) {
        return Stream.concat(
                        Stream.of("--enable-native-access=ALL-UNNAMED", "-Dverbs4j.fallback=" + LONG_WAIT),
                        Stream.of(more))
                .toList();
    }

    private static void assertCarriedByRdma(Program program, long bytes) {
        MatchResult counts =
                COUNTS.matcher(program.output()).results().findFirst().orElseThrow();
        assertThat(Long.parseLong(counts.group(1))).as("sent").isGreaterThan(bytes);
        assertThat(Long.parseLong(counts.group(2))).as("received").isGreaterThan(bytes);
    }
}
