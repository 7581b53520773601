package io.github.verbs4j.overhead;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.rss.RssEngine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.Stream;

/**
 * Measures every case in C and in Java by turns. Its arguments are the C program, the folder for results, and perhaps
 * --quick.
 */
final class Overhead {
    private static final List<String> TARGETED = List.of("write-1", "write-16", "send-16", "receive-16", "rss-16");
    private static final List<String> SCALED = List.of("write-1-pairs", "write-1-regions");
    private static final List<String> JAVA_ONLY = List.of("software-2", "software-64");
    private static final List<String> FLOORED = List.of("write-1", "write-16", "receive-16");
    private static final String BARE = "bare-";
    private static final int COMMAND_MICROS = 200;

    private final Programs programs;
    private final int rounds;
    private final Map<String, List<Programs.Baseline>> inC = new HashMap<>();
    private final Map<String, List<Double>> inJava = new HashMap<>();

    private Overhead(Path baseline, boolean quick) {
        programs = new Programs(baseline, quick ? 10 : 400);
        rounds = quick ? 1 : 7;
    }

    static void main(String[] arguments) throws IOException {
        Overhead overhead = new Overhead(Path.of(arguments[0]), arguments.length > 2);
        overhead.alternate();
        Report report = new Report(overhead.cases(), overhead.scales());
        Files.writeString(Path.of(arguments[1], "overhead.json"), report.json());
        Files.writeString(Path.of(arguments[1], "overhead.svg"), report.chart());
        System.out.print(report.table());
    }

    private void alternate() {
        for (int round = 1; round <= rounds; round++) {
            System.err.println("Round " + round + " of " + rounds);
            for (String name :
                    Stream.of(TARGETED, SCALED, JAVA_ONLY).flatMap(List::stream).toList()) {
                if (!JAVA_ONLY.contains(name)) {
                    inC.computeIfAbsent(name, _ -> new ArrayList<>()).add(programs.inC(name));
                }
                measureJava(name);
                if (FLOORED.contains(name)) {
                    measureJava(BARE + name);
                }
            }
        }
    }

    private void measureJava(String name) {
        inJava.computeIfAbsent(name, _ -> new ArrayList<>()).add(programs.inJava(name));
    }

    private double java(String name) {
        return Samples.median(inJava.getOrDefault(name, List.of()).stream()
                .mapToDouble(Double::doubleValue)
                .toArray());
    }

    private Programs.Baseline c(String name) {
        List<Programs.Baseline> sorted = inC.getOrDefault(name, List.of()).stream()
                .sorted(Comparator.comparingDouble(Programs.Baseline::nanos))
                .toList();
        return sorted.get(sorted.size() / 2);
    }

    private List<Report.Case> cases() {
        Map<String, Double> allocated = new HashMap<>();
        for (String collector : List.of("-XX:+UseG1GC", "-XX:+UseZGC")) {
            Object[] arguments = Stream.of(List.of(programs.millis() * 10), TARGETED, JAVA_ONLY)
                    .flatMap(List::stream)
                    .toArray();
            programs.java(List.of(collector), Allocation.class, arguments)
                    .lines()
                    .map(line -> line.split(" ", -1))
                    .forEach(fields -> allocated.merge(fields[0], Double.parseDouble(fields[1]), Math::max));
        }
        return TARGETED.stream()
                .map(name -> new Report.Case(
                        name,
                        java(name),
                        FLOORED.contains(name) ? OptionalDouble.of(java(BARE + name)) : OptionalDouble.empty(),
                        c(name),
                        name.equals("write-1") ? 1.5 : 1.25,
                        requireNonNull(allocated.get(name))))
                .toList();
    }

    private List<Report.Scale> scales() {
        double[] empty = new double[2 * rounds - 1];
        double[] first = new double[empty.length];
        for (int i = 0; i < empty.length; i++) {
            empty[i] = programs.nanosToOutput(StartUp.class);
            first[i] = programs.nanosToOutput(StartUp.FirstCompletion.class);
        }
        return List.of(
                Report.Scale.atMost("software RSS over hardware, a packet", java("software-2") / java("rss-16"), 2),
                Report.Scale.atMost("software RSS, 64 queues over 2", java("software-64") / java("software-2"), 1.2),
                Report.Scale.atLeast(
                        "two cores over one, hardware RSS",
                        programs.figure(TwoCores.class, RssEngine.HARDWARE, programs.millis()),
                        1.7),
                Report.Scale.atLeast(
                        "two cores over one, software RSS",
                        programs.figure(TwoCores.class, RssEngine.SOFTWARE, programs.millis()),
                        1.7),
                growth("1,000 queue pairs over 1 (target: C's)", "write-1-pairs"),
                growth("10,000 regions over 1 (target: C's)", "write-1-regions"),
                Report.Scale.atMost(
                        "creating and closing 10,000 over 1,000", programs.figure(ManyResources.class, rounds), 12),
                Report.Scale.atMost(
                        "first completion over an empty main", Samples.median(first) / Samples.median(empty), 10),
                Report.Scale.atLeast(
                        "bulk connect over serial, " + COMMAND_MICROS + " us a command",
                        programs.figure(BulkConnect.class, "mlx5_0", COMMAND_MICROS),
                        4));
    }

    private Report.Scale growth(String label, String name) {
        return Report.Scale.atMost(
                label,
                java(name) / java("write-1"),
                c(name).nanos() / c("write-1").nanos());
    }
}
