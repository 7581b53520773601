package io.github.verbs4j.overhead;

import static java.util.Objects.requireNonNull;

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
     * @param roundMillis how long each process is timed for, in all its turns together
     * @param columns the baselines to time
     */
    record Plan(int rounds, int roundMillis, Set<Baseline.Column> columns) {}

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

    void measure(List<Case> cases) {
        Map<Task, List<Case>> tasks =
                cases.stream().collect(Collectors.groupingBy(Case::task, LinkedHashMap::new, Collectors.toList()));
        for (int round = 1; round <= plan.rounds(); round++) {
            System.err.println("Round " + round + " of " + plan.rounds());
            tasks.forEach(this::runRound);
        }
    }

    private void runRound(Task task, List<Case> cases) {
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
                    ready.put(series.computeIfAbsent(entrant, _ -> new Series()), contender);
                }
            });
            takeTurns(task.kind, ready);
        } finally {
            contenders.values().forEach(Contender::close);
        }
    }

    private void takeTurns(Task.Kind kind, Map<Series, Contender> contenders) {
        contenders.keySet().forEach(Series::startRound);
        int turns = Math.max(1, plan.roundMillis() / kind.turnMillis);
        for (int turn = 0; turn < turns; turn++) {
            int cpu = turn;
            contenders.forEach((results, contender) -> {
                if (kind != Task.Kind.CONCURRENT) {
                    Affinity.pin(contender.thread(), cpu);
                }
                results.add(contender.takeTurn(kind.turnMillis));
            });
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
