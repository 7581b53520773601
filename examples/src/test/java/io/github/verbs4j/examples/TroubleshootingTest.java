package io.github.verbs4j.examples;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Program;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Each message that docs/troubleshooting.md quotes, in a table's first column, can still be met. */
class TroubleshootingTest {
    private static final String COMMENT_CHARACTER_OR_STRING =
            "(?s)(/\\*.*?\\*/|//[^\n]*|'(?:[^'\\\\]|\\\\.)++'|\"(?:[^\"\\\\]++|\\\\.)*+\")";

    private final String page = Manual.page("troubleshooting.md");
    private final String fromTheJvm = Manual.section(page, "From the JVM");

    @Test
    void quotedMessagesStandInTheSources() {
        String messages = Stream.of("core", "rss", "transports", "bench", "softroce-ci", "scripts")
                .flatMap(folder -> Stream.concat(
                        Manual.files(folder, "(junit/|stream/|netty/|nio/|blocks/)?src/main/.*\\.java").stream()
                                .map(TroubleshootingTest::literals),
                        Manual.files(folder, "(.*/)?[\\w-]+(\\.sh)?").stream().map(TroubleshootingTest::commands)))
                .collect(joining("\n"));
        List<String> quotes = quotes(page.replace(fromTheJvm, ""));
        assertThat(quotes).isNotEmpty();
        assertThat(quotes).filteredOn(quote -> !messages.contains(quote)).isEmpty();
    }

    @Test
    void jvmWithoutTheFlagPrintsWhatIsQuoted() throws Exception {
        List<String> java = Program.java(List.of("--illegal-native-access=warn"), FirstWrite.class, "absent");
        try (Program program = Program.start(Program.command(java))) {
            assertThat(program.exitStatus()).isOne();
            assertThat(program.output()).contains(quotes(fromTheJvm));
        }
    }

    /** An ellipsis stands for a part that varies. */
    private static List<String> quotes(String text) {
        return Manual.matches("(?m)^\\| (`[^|]*)\\|", text).stream()
                .flatMap(cell -> Manual.matches("`([^`]+)`", cell).stream())
                .flatMap(quote -> Stream.of(quote.split("…")))
                .map(String::strip)
                .toList();
    }

    /** The string literals, with those that a line break has split joined again. */
    private static String literals(Path source) {
        return Manual.matches(COMMENT_CHARACTER_OR_STRING, Manual.read(source).replaceAll("\"\\s*\\+\\s*\"", ""))
                .stream()
                .filter(token -> token.startsWith("\""))
                .collect(joining("\n"));
    }

    private static String commands(Path script) {
        return Manual.read(script).replaceAll("(?m)^\\s*#.*", "");
    }
}
