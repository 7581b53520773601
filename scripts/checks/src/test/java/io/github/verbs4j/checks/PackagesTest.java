package io.github.verbs4j.checks;

import static io.github.verbs4j.checks.Workshop.command;
import static io.github.verbs4j.checks.Workshop.list;
import static io.github.verbs4j.checks.Workshop.maven;
import static io.github.verbs4j.checks.Workshop.run;
import static io.github.verbs4j.checks.Workshop.shell;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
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
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.w3c.dom.Document;

/** Makes the bundle of one clone of the checkout, installs another, and uses both as a stranger would. */
@Tag("packages")
@Timeout(value = 12, unit = TimeUnit.MINUTES)
class PackagesTest {
    private static final String VERSION = "0.99.0-trial";
    private static final String SIGNER = "trial@example.invalid";
    private static final String PASSED = "Tests run: [1-9]\\d*, Failures: 0, Errors: 0, Skipped: 0\n";

    /** These are no modules, and also come as one jar with all that they need. */
    private static final List<String> PROGRAMS = List.of("agent", "spark");

    enum Source {
        BUNDLED,
        CLONED
    }

    private static Workshop workshop;
    private static Path keys;
    private static Path bundler;
    private static Path bundled;
    private static Path clone;
    private static Path installed;
    private static Path archive;

    @BeforeAll
    @Timeout(value = 12, unit = TimeUnit.MINUTES)
    static void buildTwice(@TempDir Path scratch) throws Exception {
        workshop = new Workshop(scratch);
        keys = scratch.resolve("keys");
        shell(scratch, """
                mkdir -m 700 "$1"
                for name in "$2" other@example.invalid; do
                  gpg --homedir "$1" --batch --quiet --passphrase '' --quick-generate-key "$name" ed25519 sign 1d
                done
                """, keys, SIGNER);
        bundler = workshop.cloneCheckout("to bundle");
        ProcessBuilder bundle = bundle("--key", SIGNER, VERSION);
        bundle.environment().put("MAVEN_OPTS", "-Dmaven.repo.local=" + workshop.localRepository("bundler"));
        run(bundle);
        bundled = Files.createDirectory(scratch.resolve("bundled"));
        shell(bundled, "jar --extract --file \"$1\"", released("-bundle.zip"));
        archive = workshop.unpack(released(".tar.gz"));

        clone = workshop.cloneCheckout("a clone");
        installed = workshop.localRepository("installed");
        ProcessBuilder install =
                maven(clone, "-Dmaven.repo.local=" + installed, "-Drevision=" + VERSION, "-DskipTests", "install");
        install.command().addAll(0, List.of("sh", "-c", "umask g+w && TZ=Asia/Tokyo exec \"$@\"", "sh"));
        run(install);
    }

    /** What the BOM names. */
    static List<String> libraries() throws IOException {
        return Pattern.compile("<artifactId>verbs4j-(?!parent|bom)(.*)</artifactId>")
                .matcher(Files.readString(Rig.root().resolve("bom/pom.xml")))
                .results()
                .map(match -> match.group(1))
                .distinct()
                .toList();
    }

    private static List<String> published() throws IOException {
        return Stream.concat(libraries().stream(), Stream.of("bom")).toList();
    }

    /** JUnit would warn of each link as it deletes the folder. */
    @AfterAll
    static void deleteLinksAndEndTheAgent() throws Exception {
        shell(workshop.folder(), "gpgconf --homedir \"$1\" --kill gpg-agent; find . -type l -delete", keys);
    }

    @Test
    void onlyTheLibrariesAndTheBomArePublished() throws IOException {
        assertThat(libraries()).contains("bindings", "core", "junit", "rss").containsAll(PROGRAMS);
        for (Path repository : List.of(bundled, installed)) {
            assertThat(list(repository.resolve(Workshop.GROUP)))
                    .map(folder -> folder.getFileName().toString().replace("verbs4j-", ""))
                    .containsExactlyInAnyOrderElementsOf(published());
            for (String library : libraries()) {
                assertThat(files(repository, library))
                        .map(file -> file.getFileName().toString().replace("verbs4j-" + library + "-" + VERSION, ""))
                        .filteredOn(ending -> !ending.equals("-all.jar"))
                        .containsExactly("-javadoc.jar", "-sources.jar", ".jar", ".pom");
            }
        }
    }

    @Test
    void eachFileOfTheBundleHasItsChecksumsAndTheNamedKeysSignature() throws Exception {
        List<Path> expected = new ArrayList<>();
        for (String name : published()) {
            for (Path file : files(bundled, name)) {
                assertThat(file)
                        .hasDigest("MD5", Files.readString(Path.of(file + ".md5")))
                        .hasDigest("SHA-1", Files.readString(Path.of(file + ".sha1")));
                assertSigned(file);
                Stream.of("", ".md5", ".sha1", ".asc").forEach(ending -> expected.add(Path.of(file + ending)));
            }
        }
        try (Stream<Path> all = Files.walk(bundled)) {
            assertThat(all.filter(Files::isRegularFile)).containsExactlyInAnyOrderElementsOf(expected);
        }
        assertSigned(released(".tar.gz"));
    }

    private static void assertSigned(Path file) throws Exception {
        assertThat(run(command(keys, "gpg", "--homedir", keys, "--status-fd=1", "--verify", file + ".asc", file)))
                .containsPattern("GOODSIG \\w+ " + SIGNER);
    }

    @ParameterizedTest
    @CsvSource({
        "trial, 1.0-SNAPSHOT, takes no snapshots",
        "trial, v1.0, is no version",
        "nobody, 1.0, has no secret key 'nobody'",
        "example.invalid, 1.0, names several keys"
    })
    void aWrongKeyOrVersionIsRefused(String key, String version, String reason) throws Exception {
        assertRefused(bundle("--key", key, version), reason);
    }

    @Test
    void workThatIsNotCommittedIsNotSilentlyLeftOut() throws Exception {
        Path forgotten = Files.createFile(bundler.resolve("Forgotten.java"));
        try {
            assertRefused(bundle("--key", SIGNER, VERSION), "Forgotten.java");
        } finally {
            Files.delete(forgotten);
        }
    }

    private static void assertRefused(ProcessBuilder command, String reason) throws Exception {
        try (Program program = Program.start(command)) {
            assertThat(program.exitStatus()).as(program::output).isEqualTo(2);
            assertThat(program.output()).contains(reason);
        }
    }

    @Test
    void bothBuildsAreTheSameByteForByte() throws IOException {
        for (String name : published()) {
            assertThat(files(bundled, name))
                    .isNotEmpty()
                    .zipSatisfy(
                            files(installed, name),
                            (one, other) -> assertThat(one).hasSameBinaryContentAs(other));
        }
        assertThat(released(".tar.gz")).hasSameBinaryContentAs(archiveOf(clone, VERSION));
    }

    /** The checkout has another version, which is in the names of jars, their manifests and their descriptors. */
    @Test
    void theArchiveHoldsWhatTheOtherRigsTest() throws Exception {
        String snapshot = text(Rig.root().resolve("pom.xml"), "properties/revision");
        String checksums = """
                find . -type f ! -name 'verbs4j*.jar' -exec sha256sum {} + | sort
                find . -name 'verbs4j*.jar' | LC_ALL=C sort | while read -r jar; do
                  unzip -v "$jar" -x META-INF/MANIFEST.MF '*module-info.class' 2>/dev/null |
                    awk 'NF == 8 { print $7, $8 }' | LC_ALL=C sort | sha256sum
                done
                """;
        assertThat(shell(archive, checksums))
                .isEqualTo(shell(workshop.unpack(archiveOf(Rig.root(), snapshot)), checksums));
        assertThat(text(Rig.root().resolve("examples/outside/pom.xml"), "properties/verbs4j.version"))
                .isEqualTo(snapshot);
    }

    @ParameterizedTest
    @MethodSource("libraries")
    void aLibraryIsComplete(String library) throws Exception {
        List<Path> files = new ArrayList<>(files(bundled, library));
        boolean isModule = !PROGRAMS.contains(library);
        if (!isModule) {
            assertThat(entries(files.removeFirst())).anyMatch(name -> name.endsWith("/Verbs.class"));
        }
        assertThat(entries(files.get(0)))
                .anyMatch(name -> name.endsWith(isModule ? "/module-summary.html" : "/package-summary.html"))
                .noneMatch(name -> name.matches(".*/(internal|generated)/.*"));
        assertThat(entries(files.get(1))).anyMatch(name -> name.endsWith(isModule ? "module-info.java" : ".java"));
        assertThat(entries(files.get(2)).contains("module-info.class")).isEqualTo(isModule);
        assertThat(entries(files.get(2))).contains("META-INF/LICENSE");
        Path pom = files.get(3);
        for (String field : List.of(
                "name", "description", "licenses/license/name", "developers/developer/name", "scm/connection")) {
            assertThat(text(pom, field)).as(field).isNotBlank();
        }
        assertThat(text(pom, "url")).isEqualTo(text(pom, "scm/url")).endsWith("/verbs4j/verbs4j");
        assertThat(pom).content().doesNotContain("<parent>", "${", "SNAPSHOT");
        assertThat(files(bundled, "bom").getFirst()).content().contains("verbs4j-" + library);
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
        assertThat(run(tool)).contains("verbs4j " + VERSION + "\n");
    }

    @Test
    void theArchivesToolTransfersOnTheArchivesModel() throws Exception {
        Path model = archive.resolve("softroce-ci/mlx5-model/run");
        assertThat(run(command(workshop.folder(), model, archive.resolve("bin/verbs4j"), "doctor")))
                .containsPattern("OK +loopback +mlx5_0");
    }

    /** The model runs every test on each path. A VM is slow, so only a thorough run gives it more than two. */
    static Stream<Arguments> uses() {
        String one = "PostcardTest";
        Stream<Arguments> inVm = Rig.isThorough()
                ? Stream.of(
                        arguments(Source.BUNDLED, true, Rig.VM, "*Test"), arguments(Source.CLONED, false, Rig.VM, one))
                : Stream.of(arguments(Source.BUNDLED, true, Rig.VM, one + ",GrpcTest#*PlainText"));
        return Stream.concat(
                inVm,
                Stream.of(
                        arguments(Source.BUNDLED, false, Rig.MODEL, "*Test"),
                        arguments(Source.CLONED, true, Rig.MODEL, "*Test")));
    }

    @ParameterizedTest
    @MethodSource("uses")
    void anOutsideProjectPassesItsTests(Source source, boolean modular, Rig rig, String tests) throws Exception {
        assertPasses(workshop.copyOutsideProject(), source, modular, rig, "test", "-Dtest=" + tests);
    }

    @Test
    void theLastReleasesOutsideProjectStillRunsAndCompiles() throws Exception {
        LastRelease release = LastRelease.unpack(workshop.folder().resolve("last release"));
        Path project = release.outsideProject();
        Path classPath = project.resolve("class-path");
        run(maven(
                project,
                "-Dverbs4j.version=" + VERSION,
                "-Dmaven.repo.local=" + installed,
                "-Dmdep.outputFile=" + classPath,
                "test-compile",
                "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath"));
        release.compileOutsideProject(Files.readString(classPath));
        for (boolean modular : Rig.isThorough() ? List.of(true, false) : List.of(true)) {
            assertPasses(project, Source.BUNDLED, modular, Rig.MODEL, "surefire:test");
        }
    }

    private static void assertPasses(Path project, Source source, boolean modular, Rig rig, String... goals)
            throws Exception {
        ProcessBuilder tests = maven(project, goals);
        List<String> words = tests.command();
        words.addAll(List.of("-Dverbs4j.version=" + VERSION, "-Dverbs4j.ifNoDevice=fail"));
        if (source == Source.BUNDLED) {
            words.add("-Dmaven.repo.local=" + workshop.localRepository("fetched"));
            words.add("--global-settings=" + settingsFor(bundled));
        } else {
            words.add("-Dmaven.repo.local=" + installed);
        }
        if (!modular) {
            words.add("-Pclass-path");
        }
        Path rigs = (source == Source.BUNDLED ? archive : clone).resolve("softroce-ci");
        if (rig == Rig.VM) {
            words.add("-Djvm=" + rigs.resolve("jdk/bin/java"));
        } else {
            words.addFirst(rigs.resolve("mlx5-model/run").toString());
        }
        tests.environment().put("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
        tests.environment()
                .put("VERBS4J_VM_OPTIONS", "--timeout 10m" + (source == Source.BUNDLED ? " --rdma-core debian" : ""));
        tests.environment().put("VERBS4J_DEVICE", rig == Rig.VM ? "rxe0" : "mlx5_0");

        assertThat(run(tests)).containsPattern(PASSED);
        Path report = project.resolve("target/surefire-reports/TEST-org.example.outside.PostcardTest.xml");
        assertThat(text(report, "properties/property[@name='jdk.module.path']/@value")
                        .contains("verbs4j-core-" + VERSION))
                .as("whether verbs4j was on the module path")
                .isEqualTo(modular);
    }

    private static ProcessBuilder bundle(String... arguments) {
        ProcessBuilder bundle = command(workshop.folder(), bundler.resolve("scripts/bundle"));
        bundle.command().addAll(List.of(arguments));
        bundle.environment().put("GNUPGHOME", keys.toString());
        return bundle;
    }

    private static Path released(String ending) {
        return bundler.resolve("target/release/verbs4j-" + VERSION + ending);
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

    private static Path archiveOf(Path checkout, String version) {
        return checkout.resolve("bench/target/verbs4j-" + version + ".tar.gz");
    }

    /** In the order Javadoc, sources, classes, POM. */
    private static List<Path> files(Path repository, String name) throws IOException {
        return list(repository.resolve(Workshop.GROUP, "verbs4j-" + name, VERSION)).stream()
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
