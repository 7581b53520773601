package io.github.verbs4j.tool.measure;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/** The latencies at one size, in microseconds: half a round trip for sends and writes, a whole one otherwise. */
public final class Latency implements Result {
    static final long LONGEST_NANOS = TimeUnit.HOURS.toNanos(1);
    private static final int SIGNIFICANT_DIGITS = 3;

    private final int size;
    private final long iterations;
    private final Histogram roundTrips;
    private final long[] samples;
    private final double scale;

    /** The round trips and samples are in nanoseconds. */
    public Latency(int size, long iterations, Histogram roundTrips, long[] samples, boolean halved) {
        this.size = size;
        this.iterations = iterations;
        this.roundTrips = roundTrips;
        this.samples = samples;
        scale = halved ? 0.5e-3 : 1e-3;
    }

    /** From every sample. */
    public static Latency of(int size, long iterations, long[] samples, boolean halved) {
        Histogram histogram = newHistogram();
        Arrays.stream(samples).forEach(nanos -> histogram.recordValue(Math.min(nanos, LONGEST_NANOS)));
        return new Latency(size, iterations, histogram, samples, halved);
    }

    static Histogram newHistogram() {
        return new Histogram(LONGEST_NANOS, SIGNIFICANT_DIGITS);
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public long iterations() {
        return iterations;
    }

    public double min() {
        return roundTrips.getMinValue() * scale;
    }

    public double max() {
        return roundTrips.getMaxValue() * scale;
    }

    public double mean() {
        return roundTrips.getMean() * scale;
    }

    public double deviation() {
        return roundTrips.getStdDeviation() * scale;
    }

    public double percentile(double percent) {
        return roundTrips.getValueAtPercentile(percent) * scale;
    }

    public double roundTripsPerSecond() {
        return 1e9 / roundTrips.getMean();
    }

    /** Every latency in the order measured, if they were kept. */
    public double[] samples() {
        return Arrays.stream(samples).mapToDouble(nanos -> nanos * scale).toArray();
    }
}
