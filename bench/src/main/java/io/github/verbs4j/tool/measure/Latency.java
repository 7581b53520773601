package io.github.verbs4j.tool.measure;

import java.util.Arrays;
import org.HdrHistogram.Histogram;

/** The latencies at one size, in microseconds: half a round trip for sends and writes, a whole one otherwise. */
public final class Latency implements Result {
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
