package io.github.verbs4j.spark;

import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** An installation of Spark, made from Maven's jars when it is first used. Whatever it starts keeps to loopback. */
enum SparkHome {
    OLDEST("4.2.1"),
    NEWEST("4.3.0");

    static final Path MODULE = Rig.root().resolve("transports/spark");
    static final Path JAR = MODULE.resolve("target/verbs4j-spark.jar");

    /** The classes of the jobs, and the model's controls. */
    static final String JOBS =
            MODULE.resolve("target/test-classes") + ":" + Rig.root() + "/core/fixtures/target/classes";

    private final String version;
    private final Path home;

    SparkHome(String version) {
        this.version = version;
        home = Rig.root().resolve("transports/spark/target/spark-" + version);
    }

    /** Spark's launcher knows an installation by its file RELEASE. */
    private void install() throws IOException, InterruptedException {
        if (Files.exists(home.resolve("RELEASE"))) {
            return;
        }
        ProcessBuilder maven = new ProcessBuilder(
                        "mvn",
                        "--batch-mode",
                        "--quiet",
                        "-Dspark.version=" + version,
                        "-DoutputDirectory=" + home.resolve("jars"),
                        "dependency:copy-dependencies")
                .directory(MODULE.resolve("src/test/home").toFile());
        maven.environment().put("JAVA_HOME", System.getProperty("java.home"));
        try (Program program = Program.start(maven)) {
            awaitEnd(program);
        }
        Files.writeString(home.resolve("RELEASE"), version);
    }

    /** It may take longer than a Program is given, so only the test's own limit applies. */
    static String awaitEnd(Program program) throws InterruptedException {
        while (program.isAlive()) {
            Thread.sleep(50);
        }
        return program.succeed();
    }

    /** The command that {@code spark-submit} would run for these arguments, with {@code folder} for all its files. */
    ProcessBuilder submit(Path folder, List<String> arguments) throws IOException, InterruptedException {
        install();
        List<String> launcher = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                home.resolve("jars") + "/*",
                "org.apache.spark.launcher.Main",
                "org.apache.spark.deploy.SparkSubmit",
                "--driver-class-path",
                JOBS));
        Stream.of(
                        "spark.executor.extraClassPath=" + JOBS,
                        "spark.ui.enabled=false",
                        "spark.local.dir=" + folder,
                        "spark.sql.warehouse.dir=" + folder,
                        // Otherwise executors on one host read each other's files.
                        "spark.shuffle.readHostLocalDisk=false")
                .forEach(setting -> launcher.addAll(List.of("--conf", setting)));
        launcher.addAll(arguments);
        String printed = Program.run(inEnvironment(folder, launcher));
        return inEnvironment(
                folder, List.of(printed.substring(printed.indexOf("\0\n") + 2).split("\0")));
    }

    private ProcessBuilder inEnvironment(Path folder, List<String> command) {
        ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        builder.environment().put("SPARK_HOME", home.toString());
        builder.environment().put("SPARK_SCALA_VERSION", "2.13");
        builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
        builder.environment().put("SPARK_LOCAL_HOSTNAME", "127.0.0.1");
        return builder;
    }

    Path path() {
        return home;
    }

    @Override
    public String toString() {
        return "Spark " + version;
    }
}
