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
import org.openjdk.jmh.util.Statistics;

/** Runs each measurement in a process of its own, so that none shapes the JIT's view of another. */
record Programs(Path baseline, int millis, Statistic statistic) {
    private static final String NATIVE_ACCESS = "--enable-native-access=ALL-UNNAMED";
    private static final String QUIET_LOGGING = "-Dslf4j.internal.verbosity=ERROR";
    private static final String CLASS_PATH = "java.class.path";

    /** How C does the work. */
    enum Style {
        /** Through libibverbs. The targets are against this. */
        VERBS,
        /** Through libibverbs, with a thread domain and a single-threaded completion queue, so with no lock. */
        THREAD_DOMAIN,
        /** In mlx5's rings, with no check. */
        RINGS
    }

    /** Which cycle's time is reported. The median is little moved by other work on the machine, and misses pauses. */
    enum Statistic {
        MEAN,
        MEDIAN
    }

    /** C's fastest way to do a case: nanoseconds a message, the model's beside them, and the calls that it used. */
    record Baseline(double nanos, double modelNanos, String variant) {}

    Baseline inC(Case timed, Style style) {
        int each = style == Style.VERBS ? millis : millis / 4;
        Path program = timed.isTransport() ? baseline.resolveSibling("transports") : baseline;
        List<String> command =
                List.of(program.toString(), timed.workload(), style.name(), Integer.toString(each), statistic.name());
        List<String> fields = List.of(run(command, () -> {}).strip().split(" ", -1));
        return new Baseline(Double.parseDouble(fields.get(0)), Double.parseDouble(fields.get(1)), fields.get(2));
    }

    /** Nanoseconds a message. */
    double inJava(Library library, String name, boolean direct) {
        OptionsBuilder options = new OptionsBuilder();
        options.include(CostBenchmark.class.getName())
                .param("name", name)
                .param("direct", Boolean.toString(direct))
                .param("warmUpMillis", Integer.toString(4 * millis))
                .mode(statistic == Statistic.MEAN ? Mode.AverageTime : Mode.SampleTime)
                .timeUnit(TimeUnit.NANOSECONDS)
                .forks(1)
                .jvmArgs(NATIVE_ACCESS, QUIET_LOGGING, "--sun-misc-unsafe-memory-access=allow", "-XX:+UseG1GC")
                .warmupIterations(2)
                .warmupTime(TimeValue.milliseconds(millis))
                .measurementIterations(3)
                .measurementTime(TimeValue.milliseconds(millis))
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT);
        // JMH has no option for the class path of its fork: it passes on this property.
        String own = System.setProperty(CLASS_PATH, library.classPath());
        try {
            Statistics cycles =
                    new Runner(options.build()).runSingle().getPrimaryResult().getStatistics();
            return (statistic == Statistic.MEAN ? cycles.getMean() : cycles.getPercentile(50))
                    / Workload.messagesIn(name);
        } catch (RunnerException e) {
            throw new IllegalStateException("JMH could not run " + name, e);
        } finally {
            System.setProperty(CLASS_PATH, own);
        }
    }

    String java(List<String> options, Class<?> main, Object... arguments) {
        return run(command(options, main, arguments), () -> {});
    }

    private static List<String> command(List<String> options, Class<?> main, Object... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                NATIVE_ACCESS,
                QUIET_LOGGING,
                "-cp",
                System.getProperty(CLASS_PATH)));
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
