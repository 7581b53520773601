package io.github.verbs4j.checks;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.github.verbs4j.testing.Rig;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The table of docs/architecture.md. Every part may also use the JDK's standard packages, and JSpecify. */
class ArchitectureTest {
    private static final String SUPPORT = "io.github.verbs4j.internal.support";

    /** A part may use what the {@code modules} export, and the packages of the {@code libraries}. */
    record Part(String folder, List<String> modules, List<String> libraries) {
        JavaClasses load() {
            return new ClassFileImporter().importPath(built(folder));
        }

        @Override
        public String toString() {
            return folder;
        }
    }

    static Stream<Part> parts() {
        List<String> apis = List.of("core", "rss", "transports/stream", "transports/blocks");
        return Stream.of(
                new Part("bindings", List.of(), List.of()),
                new Part("core", List.of(), List.of("io.github.verbs4j.bindings..", "org.slf4j", "jdk.jfr")),
                new Part("rss", List.of("core"), List.of(SUPPORT)),
                new Part("transports/stream", List.of("core"), List.of(SUPPORT, "javax.net")),
                new Part(
                        "transports/netty",
                        List.of("core", "transports/stream"),
                        List.of("io.github.verbs4j.stream.internal", "io.netty..")),
                new Part("transports/blocks", List.of("core"), List.of(SUPPORT, "org.slf4j")),
                new Part("softroce-ci/junit", apis, List.of(SUPPORT, "org.junit..")),
                new Part("bench", apis, List.of("picocli..", "org.HdrHistogram", "com.google.gson", "jdk.net")),
                new Part(
                        "bench/overhead", apis, List.of("com.sun.management", "io.netty..", "io.github.verbs4j.netty")),
                new Part("examples", apis, List.of()));
    }

    @ParameterizedTest
    @MethodSource("parts")
    void usesOnlyWhatItMay(Part part) {
        JavaClasses own = part.load();
        List<String> allowed = new ArrayList<>(List.of("java..", "org.jspecify.annotations"));
        allowed.addAll(part.libraries());
        part.modules().stream().flatMap(ArchitectureTest::exports).forEach(allowed::add);
        classes()
                .should()
                .onlyDependOnClassesThat(JavaClass.Predicates.resideInAnyPackage(allowed.toArray(String[]::new))
                        .or(DescribedPredicate.describe(
                                "are its own",
                                used -> own.contain(used.getBaseComponentType().getName()))))
                .check(own);
    }

    /** Maven allows no cycle between parts. */
    @ParameterizedTest
    @MethodSource("parts")
    void packagesHaveNoCycles(Part part) {
        slices().matching("io.github.(**)").should().beFreeOfCycles().check(part.load());
    }

    @Test
    void theEngineNamesNoResourceOfTheApi() {
        classes()
                .that()
                .resideInAPackage("io.github.verbs4j.internal..")
                .should()
                .onlyDependOnClassesThat()
                .resideOutsideOfPackages("io.github.verbs4j", "io.github.verbs4j.cm")
                .check(new ClassFileImporter().importPath(built("core")));
    }

    private static Stream<String> exports(String folder) {
        return ModuleFinder.of(built(folder)).findAll().stream()
                .flatMap(module -> module.descriptor().exports().stream())
                .filter(export -> !export.isQualified())
                .map(ModuleDescriptor.Exports::source);
    }

    private static Path built(String folder) {
        return Rig.root().resolve(folder, "target/classes");
    }
}
