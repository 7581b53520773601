package io.github.verbs4j.checks;

import static io.github.verbs4j.checks.Workshop.command;
import static io.github.verbs4j.checks.Workshop.list;
import static io.github.verbs4j.checks.Workshop.maven;
import static io.github.verbs4j.checks.Workshop.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;
import org.w3c.dom.Document;

/** Deploys one clone of the checkout to a folder, installs another, and uses both as a stranger would. */
@Tag("packages")
@Timeout(value = 12, unit = TimeUnit.MINUTES)
class PackagesTest {
    static final List<String> LIBRARIES = List.of("bindings", "core", "junit", "rss");

    enum Source {
        BUILT,
        CLONED
    }

    private static Workshop workshop;
    private static String version;
    private static Path deployed;
    private static Path clone;
    private static Path installed;
    private static Path archive;

    @BeforeAll
    @Timeout(value = 12, unit = TimeUnit.MINUTES)
    static void buildTwice(@TempDir Path scratch) throws Exception {
        workshop = new Workshop(scratch);
        version = text(Rig.root().resolve("pom.xml"), "properties/revision");
        deployed = scratch.resolve("deployed");
        // Not the checkout itself, whose classes other rigs are running meanwhile.
        Path deployer = workshop.cloneCheckout("deploying");
        run(maven(
                deployer,
                "-DskipTests",
                "-Dmaven.repo.local=" + workshop.localRepository("deployer"),
                "-DaltDeploymentRepository=built::" + deployed.toUri(),
                "deploy"));
        archive = workshop.unpack(archiveOf(deployer));

        clone = workshop.cloneCheckout("a clone");
        installed = workshop.localRepository("installed");
        ProcessBuilder install = maven(clone, "-Dmaven.repo.local=" + installed, "-DskipTests", "install");
        install.command().addAll(0, List.of("sh", "-c", "umask g+w && TZ=Asia/Tokyo exec \"$@\"", "sh"));
        run(install);
    }

    /** JUnit would warn of each link as it deletes the folder. */
    @AfterAll
    static void deleteLinks() throws Exception {
        Workshop.shell(workshop.folder(), "find . -type l -delete");
    }

    @Test
    void onlyTheLibrariesAndTheBomArePublished() throws IOException {
        for (Path repository : List.of(deployed, installed)) {
            assertThat(list(repository.resolve(Workshop.GROUP)))
                    .map(folder -> folder.getFileName().toString().replace("verbs4j-", ""))
                    .containsExactly("bindings", "bom", "core", "junit", "rss");
            for (String library : LIBRARIES) {
                assertThat(files(repository, library))
                        .map(file -> file.getFileName().toString().replaceFirst(".*(\\d|SNAPSHOT)", ""))
                        .containsExactly("-javadoc.jar", "-sources.jar", ".jar", ".pom");
            }
        }
    }

    @Test
    void bothBuildsAreTheSameByteForByte() throws IOException {
        for (String name : Stream.concat(LIBRARIES.stream(), Stream.of("bom")).toList()) {
            assertThat(files(deployed, name))
                    .isNotEmpty()
                    .zipSatisfy(
                            files(installed, name),
                            (one, other) -> assertThat(one).hasSameBinaryContentAs(other));
        }
        assertThat(archiveOf(Rig.root())).hasSameBinaryContentAs(archiveOf(clone));
    }

    @ParameterizedTest
    @FieldSource("LIBRARIES")
    void aLibraryIsComplete(String library) throws Exception {
        List<Path> files = files(deployed, library);
        assertThat(entries(files.get(0)))
                .anyMatch(name -> name.endsWith("/module-summary.html"))
                .noneMatch(name -> name.matches(".*/(internal|generated)/.*"));
        assertThat(entries(files.get(1))).contains("module-info.java");
        assertThat(entries(files.get(2))).contains("module-info.class", "META-INF/LICENSE");
        Path pom = files.get(3);
        for (String field : List.of("name", "description", "licenses/license/name", "developers/developer/name")) {
            assertThat(text(pom, field)).as(field).isNotBlank();
        }
        assertThat(text(pom, "url")).isEqualTo(text(pom, "scm/url")).endsWith("/verbs4j/verbs4j");
        assertThat(pom).content().doesNotContain("<parent>", "${");
        assertThat(files(deployed, "bom").getFirst()).content().contains("verbs4j-" + library);
    }

    @Test
    void theArchiveHasANoticeForEveryLibraryOfOthers() throws IOException {
        assertThat(archive.resolve("LICENSE"))
                .hasSameTextualContentAs(Rig.root().resolve("LICENSE"));
        String notices = Files.readString(archive.resolve("THIRD-PARTY.txt"));
        assertThat(list(archive.resolve("lib")))
                .map(jar -> jar.getFileName().toString().replaceFirst("-\\d.*", ""))
                .filteredOn(name -> !name.startsWith("verbs4j-"))
                .isNotEmpty()
                .allMatch(name -> notices.contains("  " + name + " "));
    }

    @Test
    void theToolRunsThroughALinkWhereTheDefaultJavaIsOld() throws Exception {
        Path bin = Files.createDirectories(workshop.folder().resolve("old/bin"));
        for (String program : List.of("java", "javac")) {
            Files.createSymbolicLink(bin.resolve(program), Path.of("/bin/false"));
        }
        Files.writeString(bin.resolveSibling("release"), "JAVA_VERSION=\"17.0.15\"\n");
        Path link = Files.createSymbolicLink(bin.resolve("verbs4j"), archive.resolve("bin/verbs4j"));
        Path jdks = Files.createDirectories(workshop.folder().resolve(".jdks"));
        Files.createSymbolicLink(jdks.resolve("25"), Path.of(System.getProperty("java.home")));
        ProcessBuilder tool = command(archive, link, "--version");
        tool.environment().put("HOME", workshop.folder().toString());
        tool.environment().put("JAVA_HOME", bin.getParent().toString());
        tool.environment().put("PATH", bin + ":/usr/bin:/bin");
        assertThat(run(tool)).contains("verbs4j " + version + "\n");
    }

    @Test
    void theArchivesToolTransfersOnTheArchivesModel() throws Exception {
        Path model = archive.resolve("softroce-ci/mlx5-model/run");
        assertThat(run(command(workshop.folder(), model, archive.resolve("bin/verbs4j"), "doctor")))
                .containsPattern("OK +loopback +mlx5_0");
    }

    /** A VM is slow to boot, so each source and each path meets it once, and the model takes the other pairs. */
    @ParameterizedTest
    @CsvSource({"BUILT, true, VM", "CLONED, false, VM", "BUILT, false, MODEL", "CLONED, true, MODEL"})
    void anOutsideProjectPassesItsTests(Source source, boolean modular, Rig rig) throws Exception {
        Path project = workshop.copyOutsideProject();
        assertThat(text(project.resolve("pom.xml"), "properties/verbs4j.version"))
                .isEqualTo(version);
        ProcessBuilder tests = maven(project, "test", "-Dverbs4j.ifNoDevice=fail");
        List<String> words = tests.command();
        if (source == Source.BUILT) {
            words.add("-Dmaven.repo.local=" + workshop.localRepository("fetched-" + rig));
            words.add("--global-settings=" + settingsFor(deployed));
        } else {
            words.add("-Dmaven.repo.local=" + installed);
        }
        if (!modular) {
            words.add("-Pclass-path");
        }
        Path rigs = (source == Source.BUILT ? archive : clone).resolve("softroce-ci");
        if (rig == Rig.VM) {
            words.add("-Djvm=" + rigs.resolve("jdk/bin/java"));
        } else {
            // The others run in the VM; one shows that the model is packaged whole.
            words.add("-Dtest=PostcardTest");
            words.addFirst(rigs.resolve("mlx5-model/run").toString());
        }
        tests.environment()
                .put("VERBS4J_VM_OPTIONS", "--timeout 10m" + (source == Source.BUILT ? " --rdma-core debian" : ""));
        tests.environment().put("VERBS4J_DEVICE", rig == Rig.VM ? "rxe0" : "mlx5_0");

        assertThat(run(tests)).containsPattern("Tests run: [1-9]\\d*, Failures: 0, Errors: 0, Skipped: 0\n");
        Path report = project.resolve("target/surefire-reports/TEST-org.example.outside.PostcardTest.xml");
        assertThat(text(report, "properties/property[@name='jdk.module.path']/@value")
                        .contains("verbs4j-core"))
                .as("whether verbs4j was on the module path")
                .isEqualTo(modular);
    }

    private static Path settingsFor(Path repository) throws IOException {
        return Files.writeString(workshop.folder().resolve("settings.xml"), """
                <settings><profiles><profile>
                  <id>built</id>
                  <activation><activeByDefault>true</activeByDefault></activation>
                  <repositories><repository><id>built</id><url>%s</url></repository></repositories>
                </profile></profiles></settings>
                """.formatted(repository.toUri()));
    }

    private static Path archiveOf(Path checkout) {
        return checkout.resolve("bench/target/verbs4j-" + version + ".tar.gz");
    }

    /** In the order Javadoc, sources, classes, POM. */
    private static List<Path> files(Path repository, String name) throws IOException {
        return list(repository.resolve(Workshop.GROUP, "verbs4j-" + name, version)).stream()
                .filter(file -> file.toString().matches(".*\\.(jar|pom)"))
                .toList();
    }

    private static List<String> entries(Path jar) throws IOException {
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            return zip.stream().map(ZipEntry::getName).toList();
        }
    }

    private static String text(Path xml, String path) throws Exception {
        Document document =
                DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(xml.toFile());
        return XPathFactory.newInstance().newXPath().evaluate("/*/" + path, document);
    }
}
