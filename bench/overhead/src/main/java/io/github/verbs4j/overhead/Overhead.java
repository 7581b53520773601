package io.github.verbs4j.overhead;

import io.github.verbs4j.rss.RssEngine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What scripts/bench runs. Its arguments are the C program, the folder for results, "quick" or "full", the class path
 * of another build or nothing, and the cases to time. With no cases it measures everything, and writes the results.
 */
final class Overhead {
    private static final int COMMAND_MICROS = 200;

    /** Named beside the cases, it measures what all of them allocate. */
    private static final String GARBAGE = "garbage";

    /** The groups of ratios that can be named beside the cases. */
    private static final Map<String, Function<Overhead, List<Scale>>> SCALES =
            new TreeMap<>(Map.of("unrelated", Overhead::unrelated, "set-up", Overhead::setUp));

    private final boolean quick;
    private final int rounds;
    private final Programs programs;
    private final Timings timings;

    private Overhead(Path baseline, boolean quick, Optional<Library> other, boolean everything) {
        this.quick = quick;
        rounds = quick ? 1 : everything ? 7 : 3;
        programs = new Programs(
                baseline,
                quick ? 10 : everything ? 250 : 200,
                everything ? Programs.Statistic.MEAN : Programs.Statistic.MEDIAN);
        timings = new Timings(programs, other, everything);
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
        Optional<Library> other = arguments[3].isEmpty() ? Optional.empty() : Optional.of(new Library(arguments[3]));
        Overhead overhead = new Overhead(Path.of(arguments[0]), arguments[2].equals("quick"), other, names.isEmpty());
        if (names.isEmpty()) {
            overhead.measureEverything(Path.of(arguments[1]));
        } else {
            overhead.measureNamed(cases, names);
        }
    }

    private void measureNamed(List<Case> cases, List<String> names) {
        Map<Case, Double> allocated = names.contains(GARBAGE) ? allocation() : Map.of();
        if (!cases.isEmpty()) {
            timings.measure(cases, rounds);
            System.out.print(new Report(cases, timings, allocated).table(Programs.Statistic.MEDIAN));
        }
        List<Scale> scales = new ArrayList<>();
        if (names.contains(GARBAGE)) {
            scales.add(garbage(allocated));
        }
        SCALES.forEach((name, group) -> {
            if (names.contains(name)) {
                scales.addAll(group.apply(this));
            }
        });
        if (!scales.isEmpty()) {
            System.out.print(Scale.table(scales));
        }
    }

    private void measureEverything(Path results) throws IOException {
        List<Case> cases = Case.ALL.stream().filter(Library.own()::runs).toList();
        timings.measure(cases, rounds);
        Map<Case, Double> allocated = allocation();
        Report report = new Report(cases, timings, allocated);
        List<Scale> scales = new ArrayList<>(List.of(garbage(allocated)));
        scales.addAll(growth());
        scales.addAll(unrelated());
        scales.addAll(setUp());
        Files.writeString(results.resolve("overhead.json"), report.json());
        Files.writeString(results.resolve("overhead.svg"), new Chart(cases, timings).svg());
        System.out.print(report.table(Programs.Statistic.MEAN) + "\n" + Scale.table(scales));
    }

    /** The bytes that each case allocates for a message: the larger of G1's and ZGC's. */
    private Map<Case, Double> allocation() {
        // All the streams of a JVM share one context, and so one data path.
        Map<Boolean, List<Case>> runs = Case.ALL.stream()
                .filter(Library.own()::runs)
                .collect(Collectors.partitioningBy(measured -> measured.isTransport() && measured.direct()));
        Map<Case, Double> allocated = new HashMap<>();
        for (String collector : List.of("-XX:+UseG1GC", "-XX:+UseZGC")) {
            for (List<Case> run : runs.values()) {
                Stream<Object> arguments = Stream.concat(
                        Stream.of(programs.millis() * 10), run.stream().map(Case::name));
                programs.java(List.of(collector), Allocation.class, arguments.toArray())
                        .lines()
                        .map(line -> line.split(" ", -1))
                        .forEach(fields ->
                                allocated.merge(Case.named(fields[0]), Double.parseDouble(fields[1]), Math::max));
            }
        }
        return allocated;
    }

    /** Even one object in a cycle of 1024 messages would be over the target. */
    private static Scale garbage(Map<Case, Double> allocated) {
        Map.Entry<Case, Double> most = allocated.entrySet().stream()
                .filter(entry -> entry.getKey().isGarbageFree())
                .max(Map.Entry.comparingByValue())
                .orElseThrow();
        return Scale.atMost("bytes a message, the most (" + most.getKey().name() + ")", most.getValue(), 0.01);
    }

    private List<Scale> growth() {
        return List.of(
                Scale.atMost("a round trip through Netty over a stream's", java(Case.NETTY) / java("stream-64"), 1.5),
                Scale.atMost("software RSS over hardware, a packet", java("software-2") / java("rss-16"), 2),
                Scale.atMost("software RSS, 64 queues over 2", java("software-64") / java("software-2"), 1.2),
                Scale.atLeast(
                        "two cores over one, hardware RSS",
                        programs.figure(TwoCores.class, RssEngine.HARDWARE, programs.millis()),
                        1.7),
                Scale.atLeast(
                        "two cores over one, software RSS",
                        programs.figure(TwoCores.class, RssEngine.SOFTWARE, programs.millis()),
                        1.7),
                overOneOfEach("1,000 queue pairs over 1 (target: C's)", "write-1-pairs"),
                overOneOfEach("10,000 regions over 1 (target: C's)", "write-1-regions"));
    }

    private Scale overOneOfEach(String label, String name) {
        return Scale.atMost(label, java(name) / java("write-1"), c(name) / c("write-1"));
    }

    private List<Scale> unrelated() {
        int crowd = quick ? 1000 : 100_000;
        String suffix = Report.format(", among %,d over none", crowd);
        return programs.java(List.of(), AmongUnrelated.class, crowd, quick ? 101 : 5001)
                .lines()
                .map(line -> line.split(" ", 2))
                .map(fields -> Scale.atMost(fields[1] + suffix, Double.parseDouble(fields[0]), 1.5))
                .toList();
    }

    private List<Scale> setUp() {
        double[] empty = new double[2 * rounds - 1];
        double[] first = new double[empty.length];
        for (int i = 0; i < empty.length; i++) {
            empty[i] = programs.nanosToOutput(StartUp.class);
            first[i] = programs.nanosToOutput(StartUp.FirstCompletion.class);
        }
        return List.of(
                Scale.atMost(
                        "creating and closing 10,000 over 1,000", programs.figure(ManyResources.class, rounds), 12),
                Scale.atMost("100,000 exports over 10,000", programs.figure(ManyExports.class, rounds), 12),
                Scale.atMost("first completion over an empty main", Samples.median(first) / Samples.median(empty), 10),
                Scale.atLeast(
                        "bulk connect over serial, " + COMMAND_MICROS + " us a command",
                        programs.figure(BulkConnect.class, "mlx5_0", COMMAND_MICROS),
                        4));
    }

    private double java(String name) {
        return timings.java(Case.named(name));
    }

    private double c(String name) {
        return timings.nanosInC(Case.named(name), Programs.Style.VERBS).orElseThrow();
    }
}
