package io.github.verbs4j.overhead;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** The turns of one case or baseline, round by round. */
final class Series {
    private final Task.Kind kind;
    private final List<List<Turn>> rounds = new ArrayList<>();

    Series(Task.Kind kind) {
        this.kind = kind;
    }

    void startRound() {
        rounds.add(new ArrayList<>());
    }

    void add(Turn turn) {
        rounds.getLast().add(turn);
    }

    int rounds() {
        return rounds.size();
    }

    Figure nanos() {
        return figure(Turn::nanos);
    }

    double modelNanos() {
        return figure(Turn::modelNanos).value();
    }

    double bytes() {
        return figure(Turn::bytes).value();
    }

    String variant() {
        return rounds.getLast().getLast().variant();
    }

    private Figure figure(ToDoubleFunction<Turn> part) {
        return Figure.of(
                rounds.stream().mapToDouble(turns -> ofRound(turns, part)).toArray());
    }

    /** Each round is set against the other's of the same moment, so that a change in the machine's speed cancels. */
    Figure over(Series other) {
        return Figure.of(IntStream.range(0, rounds.size())
                .mapToDouble(i -> ofRound(rounds.get(i), Turn::nanos) / ofRound(other.rounds.get(i), Turn::nanos))
                .toArray());
    }

    /**
     * Other work on the machine only ever adds to the elapsed time, so a round's figure is the lower decile of its
     * turns. Of CPU time it is their mean, so that the few turns with a collection count.
     */
    private double ofRound(List<Turn> turns, ToDoubleFunction<Turn> part) {
        DoubleStream values = turns.stream().mapToDouble(part);
        return kind == Task.Kind.SOCKETS
                ? values.average().orElseThrow()
                : values.sorted().toArray()[turns.size() / 10];
    }
}
