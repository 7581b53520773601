package io.github.verbs4j.proofs;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A folder of src/test/programs: a POM that names other people's libraries, and Java that uses them. */
enum Software {
    FLIGHT,
    GRPC,
    JETTY,
    KAFKA,
    REACTOR,
    TOMCAT,
    VERTX,
    ZOOKEEPER;

    /** What every run uses. Maven is slow to start, so it fetches these together. */
    private static final Set<Software> EVERY_RUN = EnumSet.of(FLIGHT, JETTY, REACTOR, VERTX);

    private static final Set<Software> ON_NETTY_TRANSPORT = EnumSet.of(FLIGHT, REACTOR, VERTX);
    private static final List<String> NETTY_TRANSPORT =
            List.of("bindings", "core", "transports/stream", "transports/netty");

    private static final Path MODULE = Rig.root().resolve("transports/nio/proofs");
    private static final Path SOURCES = MODULE.resolve("src/test/programs");
    private static final Set<Software> FETCHED = EnumSet.noneOf(Software.class);
    private static final Path LIBRARY_LISTS = MODULE.resolve("target/libraries");

    private @Nullable String classPath;

    /** The first call fetches the libraries, and compiles the Java. */
    String classPath() throws IOException, InterruptedException {
        if (classPath == null) {
            if (!FETCHED.contains(this)) {
                fetch(EVERY_RUN.contains(this) ? EVERY_RUN : EnumSet.of(this));
            }
            Path classes = MODULE.resolve("target/programs").resolve(folder());
            List<String> entries = new ArrayList<>(List.of(classes.toString()));
            if (ON_NETTY_TRANSPORT.contains(this)) {
                NETTY_TRANSPORT.forEach(module -> entries.add(Rig.root() + "/" + module + "/target/classes"));
            }
            entries.add(Files.readString(LIBRARY_LISTS.resolve(folder())));
            compile(String.join(":", entries), classes);
            classPath = String.join(":", entries);
        }
        return classPath;
    }

    private String folder() {
        return name().toLowerCase(Locale.ROOT);
    }

    private static void fetch(Set<Software> wanted) throws IOException, InterruptedException {
        ProcessBuilder maven = new ProcessBuilder(
                        "mvn",
                        "--batch-mode",
                        "--quiet",
                        "--projects=" + wanted.stream().map(Software::folder).collect(Collectors.joining(",")),
                        "-Dlibraries.folder=" + LIBRARY_LISTS,
                        "dependency:build-classpath")
                .directory(SOURCES.toFile());
        maven.environment().put("JAVA_HOME", System.getProperty("java.home"));
        try (Program program = Program.start(maven)) {
            // A download may take longer than a Program is given, so only the test's own limit applies.
            while (program.isAlive()) {
                Thread.sleep(50);
            }
            program.succeed();
        }
        FETCHED.addAll(wanted);
    }

    private void compile(String libraries, Path classes) throws IOException {
        List<String> arguments = new ArrayList<>(List.of("-proc:none", "-cp", libraries, "-d", classes.toString()));
        try (Stream<Path> files = Files.list(SOURCES.resolve(folder()))) {
            files.map(Path::toString).filter(file -> file.endsWith(".java")).forEach(arguments::add);
        }
        StringWriter messages = new StringWriter();
        PrintWriter writer = new PrintWriter(messages);
        int status =
                ToolProvider.findFirst("javac").orElseThrow().run(writer, writer, arguments.toArray(String[]::new));
        assertThat(status).as(messages::toString).isZero();
    }
}
