package io.github.verbs4j.overhead;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * Runs each measurement in a process of its own, so that none shapes the JIT's view of another.
 *
 * @param folder where the C programs are
 * @param classPath a build of verbs4j, and the benchmarks
 * @param quick whether to spend no time on compiling, when the figures do not matter
 */
record Programs(Path folder, String classPath, boolean quick) {
    private static final int MOST_WARM_UP_MILLIS = 6000;

    Programs withClassPath(String other) {
        return new Programs(folder, other, quick);
    }

    ProcessBuilder c(String program, String... arguments) {
        return new ProcessBuilder(
                Stream.concat(Stream.of(folder.resolve(program).toString()), Stream.of(arguments))
                        .toList());
    }

    /**
     * Garbage goes to memory that has been touched before, as in a program that has run for long. A cycle is not
     * inlined into the loop that times it, as in C, where it is called through a pointer.
     */
    ProcessBuilder timed(String caseName) {
        List<String> options = new ArrayList<>(List.of(
                "-XX:CompileThresholdScaling=" + Case.named(caseName).task().compileThresholdScaling(),
                "-XX:+UseG1GC",
                "-Xms96m",
                "-Xmn64m",
                "-XX:+AlwaysPreTouch",
                "-XX:CompileCommand=quiet",
                "-XX:CompileCommand=dontinline," + Workload.class.getPackageName() + ".*::run",
                "-XX:CompileCommand=dontinline," + Workload.class.getPackageName() + ".*::complete"));
        Case.named(caseName).agent().ifPresent(options::add);
        ProcessBuilder program = java(options, CaseTimer.class, caseName, quick ? 0 : MOST_WARM_UP_MILLIS);
        return Case.named(caseName).task().isOnEfa() ? onEfa(program) : program;
    }

    static ProcessBuilder onEfa(ProcessBuilder program) {
        program.command(
                Stream.concat(Stream.of("softroce-ci/mlx5-model/run", "--efa", "--"), program.command().stream())
                        .toList());
        return withoutModel(program);
    }

    /** The JVM's option for this checkout's agent. */
    static String agent(String options) {
        return "-javaagent:transports/nio/target/verbs4j-agent.jar=" + options;
    }

    /** The model intercepts calls of the C library, which must not slow a baseline that has no use for it. */
    static ProcessBuilder withoutModel(ProcessBuilder program) {
        program.environment().remove("LD_PRELOAD");
        return program;
    }

    ProcessBuilder java(List<String> options, Class<?> main, Object... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                // Netty is faster with it, on any transport.
                "--sun-misc-unsafe-memory-access=allow",
                // The JVM's own warnings would otherwise be among the results.
                "-Xlog:disable",
                "-Xlog:all=warning:stderr",
                "-Dverbs4j.jmx=false",
                "-Dslf4j.internal.verbosity=ERROR",
                "-cp",
                classPath));
        if (quick) {
            command.add("-XX:TieredStopAtLevel=1");
        }
        command.addAll(options);
        command.add(main.getName());
        Stream.of(arguments).map(String::valueOf).forEach(command::add);
        return new ProcessBuilder(command);
    }

    /** For a program that prints a {@link Figure#line}. */
    Figure figure(Class<?> main, Object... arguments) {
        return Figure.parse(output(java(List.of(), main, arguments)));
    }

    double nanosToOutput(Class<?> main) {
        AtomicLong first = new AtomicLong();
        long start = System.nanoTime();
        output(java(List.of(), main), () -> first.set(System.nanoTime()));
        return (double) (first.get() - start);
    }

    static Process start(ProcessBuilder program) {
        try {
            return program.redirectError(ProcessBuilder.Redirect.INHERIT).start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static String output(ProcessBuilder program) {
        return output(program, () -> {});
    }

    private static String output(ProcessBuilder program, Runnable atFirstByte) {
        try {
            Process process = start(program);
            String output = new String(process.getInputStream().readNBytes(1), StandardCharsets.UTF_8);
            atFirstByte.run();
            output += new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException("This failed: " + String.join(" ", program.command()));
            }
            return output;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
