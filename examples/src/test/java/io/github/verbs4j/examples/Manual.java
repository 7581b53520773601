package io.github.verbs4j.examples;

import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the manual, and the sources that it speaks of. */
final class Manual {
    private Manual() {}

    static String page(String name) {
        return read(Rig.root().resolve("docs").resolve(name));
    }

    /** The text under a second-level heading. */
    static String section(String page, String heading) {
        return matches("(?ms)^## " + Pattern.quote(heading) + "$(.*?)(?=^## |\\z)", page)
                .getFirst();
    }

    /** The first group of each match. */
    static List<String> matches(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    /** The files under a folder of the checkout whose paths from there match, without what a build has written. */
    static List<Path> files(String folder, String pattern) {
        Path top = Rig.root().resolve(folder);
        try (Stream<Path> files = Files.walk(top)) {
            return files.filter(Files::isRegularFile)
                    .filter(file -> top.relativize(file).toString().matches("(?!(.*/)?target/)" + pattern))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
