package io.github.verbs4j.overhead;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;

/** Times cases in C and in Java by turns, so that a drift of the machine falls on both, and gives the medians. */
final class Timings {
    /** Who does a case's work in Java. */
    enum Contender {
        THIS_BUILD,
        OTHER_BUILD,
        BARE_CALLS
    }

    private record JavaKey(Case timed, Contender contender) {}

    private record BaselineKey(String workload, Programs.Style style) {}

    private final Programs programs;
    private final Library own = Library.own();
    private final Optional<Library> other;
    private final boolean withBareCalls;
    private final Map<JavaKey, List<Double>> inJava = new HashMap<>();
    private final Map<BaselineKey, List<Programs.Baseline>> inC = new HashMap<>();

    Timings(Programs programs, Optional<Library> other, boolean withBareCalls) {
        this.programs = programs;
        this.other = other;
        this.withBareCalls = withBareCalls;
    }

    void measure(List<Case> cases, int rounds) {
        for (int round = 1; round <= rounds; round++) {
            System.err.println("Round " + round + " of " + rounds);
            Set<String> doneInC = new HashSet<>();
            for (Case timed : cases) {
                if (doneInC.add(timed.workload())) {
                    timed.inC().forEach(style -> measureC(timed, style));
                }
                measureJava(timed, Contender.THIS_BUILD, own);
                other.filter(library -> library.runs(timed))
                        .ifPresent(library -> measureJava(timed, Contender.OTHER_BUILD, library));
                if (withBareCalls && timed.hasBareCalls()) {
                    measureJava(timed, Contender.BARE_CALLS, own);
                }
            }
        }
    }

    private void measureC(Case timed, Programs.Style style) {
        inC.computeIfAbsent(new BaselineKey(timed.workload(), style), _ -> new ArrayList<>())
                .add(programs.inC(timed, style));
    }

    private void measureJava(Case timed, Contender contender, Library library) {
        String workload = (contender == Contender.BARE_CALLS ? "bare-" : "") + timed.workload();
        inJava.computeIfAbsent(new JavaKey(timed, contender), _ -> new ArrayList<>())
                .add(programs.inJava(library, workload, timed.direct()));
    }

    double java(Case timed) {
        return java(timed, Contender.THIS_BUILD).orElseThrow();
    }

    OptionalDouble java(Case timed, Contender contender) {
        List<Double> rounds = inJava.get(new JavaKey(timed, contender));
        return rounds == null
                ? OptionalDouble.empty()
                : OptionalDouble.of(Samples.median(
                        rounds.stream().mapToDouble(Double::doubleValue).toArray()));
    }

    Optional<Programs.Baseline> c(Case timed, Programs.Style style) {
        List<Programs.Baseline> rounds = inC.getOrDefault(new BaselineKey(timed.workload(), style), List.of());
        return rounds.stream()
                .sorted(Comparator.comparingDouble(Programs.Baseline::nanos))
                .skip(rounds.size() / 2)
                .findFirst();
    }

    OptionalDouble nanosInC(Case timed, Programs.Style style) {
        return c(timed, style).stream().mapToDouble(Programs.Baseline::nanos).findFirst();
    }
}
