package io.github.verbs4j.overhead;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Times cases beside their baselines. A shared machine's speed changes within a second, so a task's processes take many
 * short turns, one at a time. The JIT's code and the layout of memory differ from one process to the next, so that is
 * repeated in rounds, with new processes.
 */
final class Timings {
    /**
     * How much to measure.
     *
     * @param rounds how many every task has
     * @param mostRounds how many a task may have if its rounds disagree
     * @param mostTurns in each round
     * @param columns the baselines to time
     */
    record Plan(int rounds, int mostRounds, int mostTurns, Set<Baseline.Column> columns) {}

    /** A task needs no further round once its {@link #doubt} is less. */
    private static final double LEAST_DOUBT = 0.01;

    /** Whose turns a series holds. */
    private sealed interface Entrant {}

    private record ThisBuild(Case timed) implements Entrant {}

    private record OtherBuild(Case timed) implements Entrant {}

    private record OfBaseline(Task task, Baseline baseline) implements Entrant {}

    private final Plan plan;
    private final Programs programs;
    private final Optional<Programs> otherBuild;
    private final Map<Entrant, Series> series = new HashMap<>();

    Timings(Plan plan, Programs programs, Optional<Programs> otherBuild) {
        this.plan = plan;
        this.programs = programs;
        this.otherBuild = otherBuild;
    }

    /** Until {@code end}, further rounds go to the task that needs one most. */
    void measure(List<Case> cases, Instant end) {
        Collection<List<Case>> byTask = cases.stream()
                .collect(Collectors.groupingBy(Case::task, LinkedHashMap::new, Collectors.toList()))
                .values();
        for (int round = 0; round < plan.rounds(); round++) {
            System.err.println("Round " + (round + 1));
            for (List<Case> ofTask : byTask) {
                runRound(ofTask, round);
            }
        }
        while (Instant.now().isBefore(end)) {
            Optional<List<Case>> next = byTask.stream()
                    .filter(ofTask -> rounds(ofTask) < plan.mostRounds() && doubt(ofTask) >= LEAST_DOUBT)
                    .max(Comparator.comparingDouble(this::doubt));
            if (next.isEmpty()) {
                return;
            }
            int round = rounds(next.get());
            System.err.println("Round " + (round + 1) + " of "
                    + next.get().getFirst().task().label());
            runRound(next.get(), round);
        }
    }

    private int rounds(List<Case> ofTask) {
        return of(ofTask.getFirst()).rounds();
    }

    /** Roughly how far the least certain of a task's ratios may be off, as a fraction. */
    private double doubt(List<Case> ofTask) {
        return ofTask.stream().mapToDouble(timed -> ratio(timed).spread()).max().orElseThrow() / rounds(ofTask);
    }

    private void runRound(List<Case> cases, int round) {
        Task task = cases.getFirst().task();
        Map<Entrant, Contender> contenders = new LinkedHashMap<>();
        try {
            for (Baseline baseline : task.baselines) {
                if (plan.columns().contains(baseline.column)) {
                    contenders.put(
                            new OfBaseline(task, baseline), new Contender(baseline.launcher.program(programs, task)));
                }
            }
            for (Case timed : cases) {
                contenders.put(new ThisBuild(timed), new Contender(programs.timed(timed.name())));
                otherBuild.ifPresent(
                        other -> contenders.put(new OtherBuild(timed), new Contender(other.timed(timed.name()))));
            }
            Map<Series, Contender> ready = new LinkedHashMap<>();
            contenders.forEach((entrant, contender) -> {
                if (contender.awaitWarmUp(!(entrant instanceof OtherBuild))) {
                    ready.put(series.computeIfAbsent(entrant, _ -> new Series(task.kind)), contender);
                }
            });
            takeTurns(task.kind, ready, round);
        } finally {
            contenders.values().forEach(Contender::close);
        }
    }

    /**
     * The processes share one CPU for the whole round, since a CPU that has just been idle is slower for some
     * milliseconds. Where the model runs beside them, it has the other, as a card would not take theirs.
     */
    private void takeTurns(Task.Kind kind, Map<Series, Contender> contenders, int round) {
        contenders.forEach((results, contender) -> {
            results.startRound();
            Affinity.pin(contender.thread(), round);
            if (kind == Task.Kind.CONCURRENT) {
                Affinity.pin(contender.modelThread(), round + 1);
            }
        });
        for (int turn = 0; turn < Math.min(kind.turns, plan.mostTurns()); turn++) {
            contenders.forEach((results, contender) -> results.add(contender.takeTurn(kind.turnMillis)));
        }
    }

    Series of(Case timed) {
        return requireNonNull(series.get(new ThisBuild(timed)));
    }

    Optional<Series> ofOtherBuild(Case timed) {
        return Optional.ofNullable(series.get(new OtherBuild(timed)));
    }

    Series baseline(Task task) {
        return baseline(task, Baseline.Column.MAIN).orElseThrow();
    }

    /** The fastest of the task's baselines in that column. */
    Optional<Series> baseline(Task task, Baseline.Column column) {
        return task.baselines.stream()
                .filter(baseline -> baseline.column == column)
                .flatMap(baseline -> Optional.ofNullable(series.get(new OfBaseline(task, baseline))).stream())
                .min(Comparator.comparingDouble(turns -> turns.nanos().value()));
    }

    Figure ratio(Case timed) {
        return of(timed).over(baseline(timed.task()));
    }
}
