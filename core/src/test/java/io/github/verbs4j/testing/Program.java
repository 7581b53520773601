package io.github.verbs4j.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A child process whose output is kept. Closing it kills it. */
public final class Program implements AutoCloseable {
    private static final long LIMIT_SECONDS = 150;
    private static final String DATA_PATH = "verbs4j.dataPath";

    private final Process process;
    private final Path output;

    private Program(ProcessBuilder builder) throws IOException {
        output = Files.createTempFile("verbs4j", ".out");
        process = builder.redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
    }

    public static Program start(ProcessBuilder builder) throws IOException {
        return new Program(builder);
    }

    /** In the VM it gets the CPU that the tests are not pinned to. */
    public static ProcessBuilder command(List<String> words) {
        List<String> command = new ArrayList<>(Rig.current() == Rig.VM ? List.of("taskset", "-c", "1") : List.of());
        command.addAll(words);
        return new ProcessBuilder(command);
    }

    public static Program start(String... words) throws IOException {
        return start(command(List.of(words)));
    }

    /** The command for a JVM with the tests' class path and data path. */
    public static List<String> java(List<String> options, Class<?> main, String... arguments) {
        List<String> words = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                // Starting JMX would take seconds under emulation. A later option overrides this.
                "-Dverbs4j.jmx=false",
                "-cp",
                System.getProperty("java.class.path")));
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(option -> option.matches("-XX:SharedArchiveFile=.*|-Xlog:cds=off"))
                .forEach(words::add);
        if (System.getProperty(DATA_PATH) != null) {
            words.add("-D" + DATA_PATH + "=" + System.getProperty(DATA_PATH));
        }
        words.addAll(options.isEmpty() ? List.of("--enable-native-access=ALL-UNNAMED") : options);
        words.add(main.getName());
        words.addAll(List.of(arguments));
        return words;
    }

    /** Runs a command that must succeed, and returns its output. */
    public static String run(ProcessBuilder builder) throws IOException, InterruptedException {
        try (Program program = start(builder)) {
            return program.succeed();
        }
    }

    /** Runs shell commands that must all succeed. */
    public static String shell(String script) throws IOException, InterruptedException {
        return run(command(List.of("sh", "-ec", script)));
    }

    /** The path of a program from a module's src/test/c, which scripts/test compiles. */
    public static String compiled(String name) {
        return Rig.root().resolve("target", "programs", name).toString();
    }

    public String output() {
        try {
            return new String(Files.readAllBytes(output), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** It is more patient than {@link DeviceFixture#eventually}, since in the VM a JVM takes long to start. */
    public void awaitOutput(String words) throws InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(LIMIT_SECONDS);
        while (isAlive() && !output().contains(words) && System.nanoTime() - deadline < 0) {
            Thread.sleep(20);
        }
        assertThat(output()).contains(words);
    }

    /** At this signal a JVM prints its threads' stacks. */
    private String outputWithStacks() {
        try {
            new ProcessBuilder("sh", "-c", "kill -QUIT " + process.pid())
                    .start()
                    .waitFor();
            process.waitFor(2, TimeUnit.SECONDS);
        } catch (IOException | InterruptedException noStacks) {
            // The output is still worth having.
        }
        return output();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public int exitStatus() throws InterruptedException {
        assertThat(process.waitFor(LIMIT_SECONDS, TimeUnit.SECONDS))
                .as(() -> "finished, having said: " + outputWithStacks())
                .isTrue();
        return process.exitValue();
    }

    /** Waits for a clean exit, and returns the output. */
    public String succeed() throws InterruptedException {
        assertThat(exitStatus()).as(this::output).isZero();
        return output();
    }

    /** Sends it a signal, such as {@code TERM}. */
    public void signal(String name) throws IOException, InterruptedException {
        shell("kill -" + name + " " + process.pid());
    }

    /** Returns once it has stopped, which can be a while after the signal has been sent. */
    public void stop() throws IOException, InterruptedException {
        signal("STOP");
        shell("until grep -q '^State:.T' /proc/" + process.pid() + "/status; do sleep 0.01; done");
    }

    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() throws IOException {
        kill();
        Files.deleteIfExists(output);
    }
}
