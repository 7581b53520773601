package io.github.verbs4j.overhead;

import java.util.stream.DoubleStream;

/** Sums up repeated measurements. */
final class Samples {
    private Samples() {}

    static double median(double... values) {
        double[] sorted = DoubleStream.of(values).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
