package io.github.verbs4j.overhead;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** The turns of one case or baseline, round by round. */
final class Series {
    private final List<List<Turn>> rounds = new ArrayList<>();

    void startRound() {
        rounds.add(new ArrayList<>());
    }

    void add(Turn turn) {
        rounds.getLast().add(turn);
    }

    Figure nanos() {
        return Figure.of(medians(Turn::nanos));
    }

    double modelNanos() {
        return Samples.median(medians(Turn::modelNanos));
    }

    double bytes() {
        return Samples.median(medians(Turn::bytes));
    }

    String variant() {
        return rounds.getLast().getLast().variant();
    }

    private double[] medians(ToDoubleFunction<Turn> figure) {
        return rounds.stream()
                .mapToDouble(turns ->
                        Samples.median(turns.stream().mapToDouble(figure).toArray()))
                .toArray();
    }

    /** Each turn is set against the other's of the same moment, so that a change in the machine's speed cancels. */
    Figure over(Series other) {
        return Figure.of(IntStream.range(0, rounds.size())
                .mapToDouble(round -> ratio(rounds.get(round), other.rounds.get(round)))
                .toArray());
    }

    private static double ratio(List<Turn> dividends, List<Turn> divisors) {
        return Samples.median(IntStream.range(0, dividends.size())
                .mapToDouble(i -> dividends.get(i).nanos() / divisors.get(i).nanos())
                .toArray());
    }
}
