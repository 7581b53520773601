package io.github.verbs4j.checks;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The table of docs/architecture.md. Every part may also use the JDK's standard packages, and JSpecify. */
class ArchitectureTest {
    private static final String SUPPORT = "io.github.verbs4j.internal.support";
    private static final String STREAMS_ENGINE = "io.github.verbs4j.stream.internal..";
    private static final String JMX = "javax.management";
    private static final String TRACKING = "io.github.verbs4j.internal.tracking";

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
                new Part("core", List.of(), List.of("io.github.verbs4j.bindings..", "org.slf4j", "jdk.jfr", JMX)),
                new Part("rss", List.of("core"), List.of(SUPPORT)),
                new Part("transports/stream", List.of("core"), List.of(SUPPORT, "javax.net")),
                new Part(
                        "transports/netty",
                        List.of("core", "transports/stream"),
                        List.of(STREAMS_ENGINE, "io.netty..")),
                new Part("transports/nio", List.of("core"), List.of(SUPPORT, STREAMS_ENGINE, JMX)),
                new Part("transports/blocks", List.of("core"), List.of(SUPPORT, "org.slf4j")),
                new Part(
                        "transports/spark",
                        List.of("core", "transports/blocks"),
                        List.of(
                                SUPPORT,
                                "org.slf4j",
                                "org.apache.spark..",
                                "scala..",
                                "io.netty.buffer",
                                "io.netty.util",
                                "com.codahale.metrics")),
                new Part("softroce-ci/junit", apis, List.of(SUPPORT, TRACKING, "org.junit..")),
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

    /** A sealed interface's implementation is let off, since on the class path Java wants both in one package. */
    @ParameterizedTest
    @CsvSource({"core, io.github.verbs4j", "rss, io.github.verbs4j.rss", "transports/blocks, io.github.verbs4j.blocks"})
    void theRootPackageHoldsOnlyTheApi(String folder, String root) throws IOException {
        List<String> hidden = new ArrayList<>();
        for (JavaClass type : new ClassFileImporter().importPath(built(folder))) {
            if (type.getPackageName().equals(root) && type.isTopLevelClass() && !isApi(type, folder)) {
                hidden.add(type.getSimpleName());
            }
        }
        assertThat(hidden).isSubsetOf("package-info");
    }

    private static boolean isApi(JavaClass type, String folder) throws IOException {
        if (type.getModifiers().contains(JavaModifier.PUBLIC)) {
            return true;
        }
        for (JavaClass face : type.getRawInterfaces()) {
            if (face.getPackageName().equals(type.getPackageName()) && isSealed(face, folder)) {
                return face.getModifiers().contains(JavaModifier.PUBLIC);
            }
        }
        return false;
    }

    private static boolean isSealed(JavaClass type, String folder) throws IOException {
        Path file = built(folder).resolve(type.getName().replace('.', '/') + ".class");
        return ClassFile.of()
                .parse(file)
                .findAttribute(Attributes.permittedSubclasses())
                .isPresent();
    }

    /**
     * The other modules may use this package, so it must hold only what an outsider could write. It can reach a
     * resource neither by naming the API or the engine, nor through a static field in which those could leave
     * something.
     */
    @Test
    void supportGivesNoAccessToAnyResource() {
        JavaClasses support =
                new ClassFileImporter().importPath(built("core")).that(JavaClass.Predicates.resideInAPackage(SUPPORT));
        classes()
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(
                        SUPPORT, "io.github.verbs4j.bindings..", "java..", "org.jspecify.annotations", "org.slf4j", JMX)
                .check(support);
        List<Class<?>> holders = List.of(ThreadLocal.class, AtomicReference.class, Map.class);
        assertThat(support.stream().flatMap(type -> type.getFields().stream()))
                .filteredOn(field -> field.getModifiers().contains(JavaModifier.STATIC))
                .filteredOn(field -> !field.getRawType().isPrimitive())
                .isNotEmpty()
                .allMatch(field -> field.getModifiers().contains(JavaModifier.FINAL), "is final")
                .noneMatch(field -> holders.stream().anyMatch(field.getRawType()::isAssignableTo));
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
