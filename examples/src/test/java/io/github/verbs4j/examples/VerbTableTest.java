package io.github.verbs4j.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Verbs;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** docs/verbs.md agrees with the installed headers, the bindings and the API. */
class VerbTableTest {
    private final String page = Manual.page("verbs.md");
    private final String later = Manual.section(page, "Added after rdma-core 44");

    @Test
    void pageHasTheFunctionsOfTheHeaders(@TempDir Path scratch) throws Exception {
        List<String> declared = declaredFunctions(scratch);
        List<String> listed = functions(page.replace(later, ""));
        assertThat(listed)
                .filteredOn(name -> !declared.contains(name))
                .as("not in the headers")
                .isEmpty();

        // Newer headers, which have some of the later functions, may have others that the page cannot know of.
        if (Collections.disjoint(declared, functions(later))) {
            assertThat(declared)
                    .filteredOn(name -> !listed.contains(name))
                    .as("not on the page")
                    .isEmpty();
        }
    }

    @Test
    void nothingThatIsGeneratedIsListedAsNotBound() {
        String includes = Manual.read(Rig.root().resolve("bindings/includes.txt"));
        List<String> generated = Manual.matches("(?m)^function (.*)", includes).stream()
                .flatMap(names -> Stream.of(names.split(" ")))
                .map(name -> name.replaceFirst("^_+", ""))
                .toList();
        assertThat(functions(Manual.section(page, "Not bound") + later)).doesNotContainAnyElementsOf(generated);
    }

    @Test
    void everyJavaMethodExistsAndIsPublic() {
        List<String> methods = Manual.matches("`([A-Z]\\w+\\.[a-z]\\w*)`", page);
        assertThat(methods).isNotEmpty();
        assertThat(methods).filteredOn(name -> !isPublicMethod(name)).isEmpty();
    }

    private static boolean isPublicMethod(String name) {
        String[] parts = name.split("\\.", 2);
        for (String folder : List.of("", "address.", "cm.", "event.", "flow.")) {
            Class<?> type = Class.forName(Verbs.class.getModule(), "io.github.verbs4j." + folder + parts[0]);
            if (type != null) {
                return Modifier.isPublic(type.getModifiers())
                        && Stream.of(type.getMethods())
                                .anyMatch(method -> method.getName().equals(parts[1]));
            }
        }
        return false;
    }

    private static List<String> functions(String text) {
        return Manual.matches("`((?:ibv|rdma|mbps|mult|verbs)_\\w+)`", text);
    }

    /** As the compiler sees them, static inlines too. A leading underscore marks the body of another function. */
    private static List<String> declaredFunctions(Path scratch) throws Exception {
        Path source = Files.writeString(
                scratch.resolve("headers.c"), "#include <infiniband/verbs.h>\n#include <rdma/rdma_cma.h>\n");
        Path prototypes = scratch.resolve("prototypes");
        Program.run(new ProcessBuilder("gcc", "-fsyntax-only", "-aux-info", prototypes.toString(), source.toString()));
        return Manual.matches(
                "(?m)^/\\* \\S*/(?:verbs|rdma_cma)\\.h:[^(]*\\b([a-z]\\w*) \\(", Files.readString(prototypes));
    }
}
