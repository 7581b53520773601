package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Captures;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What holds for the files of every command. */
class FileNamesTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {" ", "\t", "\r"})
    void whiteSpaceIsPartOfANameAndOfNoOtherWord(String space) throws Exception {
        Captures.write(folder.resolve("in"), Captures.ETHERNET, List.of(new byte[60]));
        Path named = Captures.write(folder.resolve("in" + space), Captures.ETHERNET, List.of());
        Invocation apart = Invocation.ofWords("rss_hash" + space, "--pcap", "" + named, "--queues", "2" + space);
        Invocation joined = Invocation.ofWords("rss_hash", "--pcap=" + named, "--json" + space);
        assertThat(apart.succeed()).startsWith("packets  0,");
        assertThat(joined.json().get("packets").getAsInt()).isZero();
        assertThat(apart.err().contains("carriage return")).isEqualTo(space.equals("\r"));
    }

    @Test
    void badUsageIsStillNamedBesideWhiteSpace() {
        Invocation.ofWords("rss_hash", "--nonsense\r").failWith(2, "Unknown option: '--nonsense'");
        Invocation.ofWords("nonsense\r").failWith(2, "'nonsense'");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "serve",
                "fetch 192.0.2.1 a -o",
                "capture --all -w",
                "rss_hash --pcap",
                "rss_bw --replay",
                "write_bw --html",
                "write_bw --out_json_file",
                "write_bw --mmap"
            })
    void nameThatJavaWouldTakeForAnotherIsRefused(String command) {
        with(command, "").failWith(2, "the name is empty");
        with(command, folder + "/absent/").failWith(2, "ends in a slash");
        with(command, folder + "/caf\ufffd").failWith(2, "character set");
        assertThat(folder).isEmptyDirectory();
    }

    private static Invocation with(String command, String name) {
        return Invocation.ofWords((command + " " + name).split(" ", -1));
    }

    @Test
    void outputThatCannotBeWrittenIsAFailure() throws Exception {
        StringWriter err = new StringWriter();
        try (PrintWriter full = new PrintWriter(new FileOutputStream("/dev/full"), false, StandardCharsets.UTF_8)) {
            assertThat(Main.run(full, new PrintWriter(err), "rss_hash", "::1", "::2"))
                    .isEqualTo(1);
        }
        assertThat(err.toString()).contains("Standard output could not be written");
    }
}
