package io.github.verbs4j.checks;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaMethod;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.platform.commons.annotation.Testable;

/** Each method in docs/verbs.md is called by a test on each rig that its row names. */
class RigColumnTest {
    private static final Pattern ROW =
            Pattern.compile("(?m)^\\| .* \\| (.*) \\| ([^|]*\\b(?:both|model|VM)\\b[^|]*) \\|$");
    private static final Pattern METHOD = Pattern.compile("`([A-Z]\\w+\\.[a-z]\\w*)`");

    @Test
    void everyClaimHasATest() throws IOException {
        Map<String, Set<String>> called = calledOnEachRig();
        String page = Files.readString(Rig.root().resolve("docs/verbs.md"));
        List<String> claims = new ArrayList<>();
        List<String> unfounded = new ArrayList<>();
        ROW.matcher(page.substring(0, page.indexOf("## Not bound"))).results().forEach(row -> {
            List<String> methods = METHOD.matcher(row.group(1))
                    .results()
                    .map(match -> match.group(1))
                    .toList();
            for (String rig : rigsIn(row.group(2))) {
                // A row may name alternatives of which iWARP has only some.
                List<String> missing = methods.stream()
                        .filter(method -> !called.get(rig).contains(method))
                        .toList();
                claims.add(rig);
                if (!missing.isEmpty() && (!rig.equals("siw") || missing.equals(methods))) {
                    unfounded.add(missing + " on " + rig);
                }
            }
        });
        assertThat(claims).hasSizeGreaterThan(100);
        assertThat(unfounded).isEmpty();
    }

    private static List<String> rigsIn(String cell) {
        String words = cell.replace("both", "model VM");
        return Stream.of("model", "VM", "siw").filter(words::contains).toList();
    }

    private static Map<String, Set<String>> calledOnEachRig() {
        Map<String, Set<String>> called =
                Map.of("model", new HashSet<>(), "VM", new HashSet<>(), "siw", new HashSet<>());
        JavaClasses tests = new ClassFileImporter().importPath(Rig.root().resolve("core/target/test-classes"));
        for (JavaClass type : tests) {
            for (JavaMethod test : type.getMethods()) {
                Optional<OnRig> rigs = test.tryGetAnnotationOfType(OnRig.class)
                        .or(() -> type.getClassHierarchy().stream()
                                .flatMap(each -> each.tryGetAnnotationOfType(OnRig.class).stream())
                                .findFirst());
                if (rigs.isPresent() && test.isMetaAnnotatedWith(Testable.class)) {
                    Set<String> reached = reachedBy(test, tests);
                    rigsOf(rigs.get(), test).forEach(rig -> called.get(rig).addAll(reached));
                }
            }
        }
        return called;
    }

    private static Stream<String> rigsOf(OnRig rigs, JavaMethod test) {
        // These two lists of addresses have siw's beside rxe's.
        boolean siw = test.tryGetAnnotationOfType(MethodSource.class)
                .filter(source -> Stream.of(source.value()).anyMatch(name -> name.matches("hosts|ipv4Hosts")))
                .isPresent();
        return Stream.of(rigs.value()).flatMap(rig -> switch (rig) {
            case MODEL -> Stream.of("model");
            case VM -> siw ? Stream.of("VM", "siw") : Stream.of("VM");
            case HOST -> Stream.empty();
        });
    }

    /** The library's methods that a test calls, itself or through fixtures, under each type that has them. */
    private static Set<String> reachedBy(JavaMethod test, JavaClasses tests) {
        Deque<JavaCodeUnit> waiting = new ArrayDeque<>(List.of(test));
        test.getOwner().getAllMethods().stream()
                .filter(method -> method.isAnnotatedWith(BeforeEach.class))
                .forEach(waiting::add);
        Set<JavaCodeUnit> seen = new HashSet<>(waiting);
        Set<String> reached = new HashSet<>();
        while (!waiting.isEmpty()) {
            for (JavaAccess<?> access : waiting.pop().getAccessesFromSelf()) {
                if (!tests.contain(access.getTargetOwner().getName())) {
                    access.getTargetOwner()
                            .getClassHierarchy()
                            .forEach(type -> reached.add(type.getSimpleName() + "." + access.getName()));
                } else if (access.getTarget().resolveMember().orElse(null) instanceof JavaCodeUnit helper
                        && seen.add(helper)) {
                    waiting.add(helper);
                }
            }
        }
        return reached;
    }
}
