package io.github.verbs4j.overhead;

import java.util.DoubleSummaryStatistics;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/**
 * What several rounds measured.
 *
 * @param value their median
 * @param spread half of their range, as a fraction of the value
 */
record Figure(double value, double spread) {
    static Figure of(double... rounds) {
        double median = Samples.median(rounds);
        DoubleSummaryStatistics range = DoubleStream.of(rounds).summaryStatistics();
        return new Figure(median, (range.getMax() - range.getMin()) / 2 / median);
    }

    /** How a program prints its rounds for {@link #parse}. */
    static String line(double... rounds) {
        return DoubleStream.of(rounds).mapToObj(Double::toString).collect(Collectors.joining(" "));
    }

    static Figure parse(String line) {
        return of(Stream.of(line.strip().split(" ", -1))
                .mapToDouble(Double::parseDouble)
                .toArray());
    }
}
