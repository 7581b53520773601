package io.github.verbs4j.examples;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Rig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;

class ManualTest {
    @Test
    void everyRelativeLinkAndAnchorResolves() {
        List<Path> pages = new ArrayList<>(Manual.files("docs", ".*\\.md"));
        pages.add(Rig.root().resolve("README.md"));
        List<String> broken = new ArrayList<>();
        int links = 0;
        for (Path page : pages) {
            for (String link : Manual.matches("]\\((?![a-z]+:)([^) ]+)", prose(page))) {
                links++;
                if (!resolves(page, link)) {
                    broken.add(page.getFileName() + ": " + link);
                }
            }
        }
        assertThat(links).isGreaterThan(pages.size());
        assertThat(broken).isEmpty();
    }

    @Test
    void everyExampleIsRunByATest() {
        String tests = Manual.files("examples/src/test", ".*\\.java").stream()
                .map(Manual::read)
                .collect(joining());
        List<String> programs = Manual.files("examples/src/main", ".*\\.java").stream()
                .filter(file -> Manual.read(file).contains("void main("))
                .map(file -> file.getFileName().toString().replace(".java", ""))
                .toList();
        assertThat(Manual.matches("(\\w+)(?:::main|\\.class)", tests)).containsAll(programs);
    }

    private static boolean resolves(Path page, String link) {
        String[] parts = link.split("#", 2);
        Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
        return Files.exists(target) && (parts.length == 1 || anchors(target).contains(parts[1]));
    }

    /** As GitHub makes them from headings. */
    private static List<String> anchors(Path page) {
        return Manual.matches("(?m)^#+ (.*)", prose(page)).stream()
                .map(heading -> heading.toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }

    private static String prose(Path page) {
        return Manual.read(page).replaceAll("(?s)```.*?```", "");
    }
}
