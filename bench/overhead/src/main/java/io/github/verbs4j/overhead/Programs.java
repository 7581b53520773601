package io.github.verbs4j.overhead;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs each measurement in a process of its own, so that none shapes the JIT's view of another. */
record Programs(Path baseline, int millis) {
    private static final String NATIVE_ACCESS = "--enable-native-access=ALL-UNNAMED";

    /** C's fastest way to do a case: nanoseconds a message, the model's beside them, and the calls that it used. */
    record Baseline(double nanos, double modelNanos, String variant) {}

    Baseline inC(String name) {
        List<String> fields = List.of(run(List.of(baseline.toString(), name, Integer.toString(millis)), () -> {})
                .strip()
                .split(" ", -1));
        return new Baseline(Double.parseDouble(fields.get(0)), Double.parseDouble(fields.get(1)), fields.get(2));
    }

    double inJava(String name) {
        OptionsBuilder options = new OptionsBuilder();
        options.include(CostBenchmark.class.getName())
                .param("name", name)
                .mode(Mode.AverageTime)
                .timeUnit(TimeUnit.NANOSECONDS)
                .forks(1)
                .jvmArgs(NATIVE_ACCESS, "--sun-misc-unsafe-memory-access=allow", "-XX:+UseG1GC")
                .warmupIterations(4)
                .warmupTime(TimeValue.milliseconds(millis))
                .measurementIterations(3)
                .measurementTime(TimeValue.milliseconds(millis))
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT);
        try {
            return new Runner(options.build()).runSingle().getPrimaryResult().getScore();
        } catch (RunnerException e) {
            throw new IllegalStateException("JMH could not run " + name, e);
        }
    }

    String java(List<String> options, Class<?> main, Object... arguments) {
        return run(command(options, main, arguments), () -> {});
    }

    private static List<String> command(List<String> options, Class<?> main, Object... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                NATIVE_ACCESS,
                "-cp",
                System.getProperty("java.class.path")));
        command.addAll(options);
        command.add(main.getName());
        Stream.of(arguments).map(String::valueOf).forEach(command::add);
        return command;
    }

    /** For a program that prints one number. */
    double figure(Class<?> main, Object... arguments) {
        return Double.parseDouble(java(List.of(), main, arguments));
    }

    double nanosToOutput(Class<?> main) {
        AtomicLong first = new AtomicLong();
        long start = System.nanoTime();
        run(command(List.of(), main), () -> first.set(System.nanoTime()));
        return (double) (first.get() - start);
    }

    private static String run(List<String> command, Runnable atFirstByte) {
        try {
            Process process = new ProcessBuilder(command)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            String output = new String(process.getInputStream().readNBytes(1), StandardCharsets.UTF_8);
            atFirstByte.run();
            output += new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException("This failed: " + String.join(" ", command));
            }
            return output;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
