package io.github.verbs4j.examples;

import static io.github.verbs4j.testing.DeviceFixture.random;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Agent;
import io.github.verbs4j.testing.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("agent")
class DownloadTest {
    @Test
    void theJdksFileServerSendsByRdma(@TempDir Path folder) throws Exception {
        Path file = Files.write(folder.resolve("file"), random(1 << 20, 1));
        String jwebserver =
                Path.of(System.getProperty("java.home"), "bin", "jwebserver").toString();
        try (Program server =
                Program.start(jwebserver, "-J" + Agent.flag(""), "-b", "127.0.0.1", "-p", "0", "-d", "" + folder)) {
            server.awaitOutput("URL http");
            String url = server.output().replaceAll("(?s).*URL (\\S+).*", "$1") + "file";
            long before = Agent.count("BytesReceived");
            try (Transcript transcript = new Transcript()) {
                transcript.run(Download::main, url, folder.resolve("copy").toString());
                assertThat(transcript.lines()).containsExactly("Saved 1048576 bytes");
            }
            assertThat(folder.resolve("copy")).hasSameBinaryContentAs(file);
            assertThat(Agent.count("BytesReceived") - before).isGreaterThan(1 << 20);
        }
    }
}
