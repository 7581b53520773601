package io.github.verbs4j.overhead;

import com.sun.management.UnixOperatingSystemMXBean;
import io.github.verbs4j.rss.RssEngine;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/**
 * What scripts/bench runs. Its arguments are the folder of the C programs, the folder for results, "quick" or "full",
 * the class path of another build or nothing, and the cases to time. With no cases it measures everything, and writes
 * the results.
 */
final class Overhead {
    private static final int COMMAND_MICROS = 200;

    // No further round starts after these.
    private static final long SECONDS_FOR_EVERYTHING = 720;
    private static final long SECONDS_FOR_A_CASE = 15;

    /** Named beside the cases, it runs {@link Allocation}. */
    private static final String GARBAGE = "garbage";

    /** The groups of ratios that can be named beside the cases. */
    private static final Map<String, Function<Overhead, List<Scale>>> SCALES = new TreeMap<>(
            Map.of("unrelated", Overhead::unrelated, "set-up", Overhead::setUp, "churn", Overhead::churn));

    private final boolean quick;

    /** Of the ratios of scale. */
    private final int rounds;

    private final Programs programs;
    private final Timings timings;

    private Overhead(Path folder, boolean quick, Optional<String> otherClassPath, boolean everything) {
        this.quick = quick;
        rounds = quick ? 1 : 3;
        programs = new Programs(folder, System.getProperty("java.class.path"), quick);
        Set<Baseline.Column> columns = EnumSet.allOf(Baseline.Column.class);
        if (!everything) {
            columns.remove(Baseline.Column.BARE_CALLS);
        }
        timings = new Timings(
                quick ? new Timings.Plan(1, 1, 1, columns) : new Timings.Plan(3, 9, Integer.MAX_VALUE, columns),
                programs,
                otherClassPath.map(programs::withClassPath));
    }

    static void main(String[] arguments) throws IOException {
        List<String> names = Stream.of(arguments).skip(4).distinct().toList();
        List<Case> cases;
        try {
            cases = names.stream()
                    .filter(name -> !name.equals(GARBAGE) && !SCALES.containsKey(name))
                    .map(Case::named)
                    .toList();
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage() + ". Also: " + GARBAGE + " " + String.join(" ", SCALES.keySet()));
            System.exit(2);
            return;
        }
        Optional<String> other = arguments[3].isEmpty() ? Optional.empty() : Optional.of(arguments[3]);
        Overhead overhead = new Overhead(Path.of(arguments[0]), arguments[2].equals("quick"), other, names.isEmpty());
        if (names.isEmpty()) {
            overhead.measureEverything(Path.of(arguments[1]));
        } else {
            overhead.measureNamed(cases, names);
        }
    }

    private void measureNamed(List<Case> cases, List<String> names) {
        if (!cases.isEmpty()) {
            timings.measure(cases, Instant.now().plusSeconds(SECONDS_FOR_A_CASE * cases.size()));
            System.out.print(new Report(cases, timings, Map.of()).table());
        }
        if (names.contains(GARBAGE)) {
            System.out.println("Bytes of garbage for each message, round trip or block");
            allocation().forEach((row, bytes) -> System.out.println(Report.format("%-32s %8.2f", row.name(), bytes)));
        }
        List<Scale> scales = SCALES.entrySet().stream()
                .filter(group -> names.contains(group.getKey()))
                .flatMap(group -> group.getValue().apply(this).stream())
                .toList();
        if (!scales.isEmpty()) {
            System.out.print(Scale.table(scales));
        }
    }

    private void measureEverything(Path results) throws IOException {
        Instant end = Instant.now().plusSeconds(SECONDS_FOR_EVERYTHING);
        System.err.println("Garbage and scale");
        Map<Case, Double> allocated = allocation();
        List<Scale> scales = Stream.of(twoCores(), unrelated(), setUp(), churn())
                .flatMap(List::stream)
                .toList();
        timings.measure(Case.ALL, end);
        Report report = new Report(Case.ALL, timings, allocated);
        Files.writeString(results.resolve("overhead.json"), report.json());
        Files.writeString(results.resolve("overhead.svg"), new Chart(Case.ALL, timings).svg());
        System.out.println(report.table());
        System.out.print(Scale.table(
                Stream.concat(softwareRss().stream(), scales.stream()).toList()));
    }

    /**
     * The bytes that each case allocates for a message: the larger of G1's and ZGC's. Those beside TCP are left out,
     * since their garbage is set against their baselines', which is measured as they are timed.
     */
    private Map<Case, Double> allocation() {
        // All the streams of a JVM share one context, and so one data path. EFA is another model.
        Collection<List<Case>> runs = Case.ALL.stream()
                .filter(measured -> measured.task().kind != Task.Kind.SOCKETS)
                .collect(Collectors.groupingBy(measured -> List.of(
                        measured.task().kind != Task.Kind.QUEUES && measured.isDirect(),
                        measured.task().isOnEfa())))
                .values();
        return Stream.of("-XX:+UseG1GC", "-XX:+UseZGC")
                .flatMap(collector -> runs.stream().map(cases -> allocationProgram(collector, cases)))
                .toList()
                .parallelStream()
                .flatMap(program -> Programs.output(program).lines())
                .map(line -> line.split(" ", -1))
                .collect(Collectors.toMap(
                        fields -> Case.named(fields[0]),
                        fields -> Double.parseDouble(fields[1]),
                        Math::max,
                        () -> new TreeMap<>(Comparator.comparingInt(Case.ALL::indexOf))));
    }

    private ProcessBuilder allocationProgram(String collector, List<Case> cases) {
        Object[] arguments = Stream.concat(
                        Stream.of(quick ? 20 : 1500), cases.stream().map(Case::name))
                .toArray();
        ProcessBuilder program = programs.java(List.of(collector), Allocation.class, arguments);
        return cases.getFirst().task().isOnEfa() ? Programs.onEfa(program) : program;
    }

    private List<Scale> softwareRss() {
        return List.of(
                new Scale(
                        "software RSS over hardware, a packet",
                        java("software-2").over(java("rss-16"))),
                new Scale("software RSS, 64 queues over 2", java("software-64").over(java("software-2"))));
    }

    private List<Scale> twoCores() {
        int millis = quick ? 1 : 300;
        return List.of(
                new Scale(
                        "two cores over one, hardware RSS",
                        programs.figure(TwoCores.class, RssEngine.HARDWARE, millis)),
                new Scale(
                        "two cores over one, software RSS",
                        programs.figure(TwoCores.class, RssEngine.SOFTWARE, millis)));
    }

    private List<Scale> unrelated() {
        // Each of the crowd's regions is a mapping, of which Linux by default allows a process 65,530.
        int crowd = quick ? 1000 : 50_000;
        String suffix = Report.format(", among %,d over none", crowd);
        Stream<Scale> resources = Programs.output(
                        programs.java(List.of(), AmongUnrelated.class, crowd, quick ? 101 : 5001))
                .lines()
                .map(line -> line.split(":", 2))
                .map(fields -> new Scale(fields[0] + suffix, Figure.parse(fields[1])));
        return Stream.concat(resources, Stream.of(idleChannels())).toList();
    }

    private Scale idleChannels() {
        // Each takes two descriptors.
        long descriptors =
                ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getMaxFileDescriptorCount();
        long idle = Math.min(quick ? 20 : 10_000, (descriptors - 200) / 2);
        ProcessBuilder program =
                programs.java(List.of(Programs.agent("require")), AmongIdle.class, idle, quick ? 10 : 3000);
        return new Scale(
                Report.format("a selection, among %,d idle over 10", idle), Figure.parse(Programs.output(program)));
    }

    private List<Scale> setUp() {
        double[] startUp = DoubleStream.generate(() ->
                        programs.nanosToOutput(StartUp.FirstCompletion.class) / programs.nanosToOutput(StartUp.class))
                .limit(2L * rounds - 1)
                .toArray();
        return List.of(
                new Scale("creating and closing 10,000 over 1,000", programs.figure(ManyResources.class, rounds)),
                new Scale("100,000 exports over 10,000", programs.figure(ManyExports.class, rounds)),
                new Scale("first completion over an empty main", Figure.of(startUp)),
                new Scale(
                        "bulk connect over serial, " + COMMAND_MICROS + " us a command",
                        programs.figure(BulkConnect.class, "mlx5_0", COMMAND_MICROS, rounds)));
    }

    private List<Scale> churn() {
        Figure share = programs.figure(CacheChurn.class, rounds, quick ? 400 : 20_000);
        return List.of(new Scale("a full cache's bytes over its allocator's budget", share));
    }

    private Series java(String name) {
        return timings.of(Case.named(name));
    }
}
