package io.github.verbs4j.tool.report;

import io.github.verbs4j.tool.measure.Bandwidth;
import io.github.verbs4j.tool.measure.Latency;
import io.github.verbs4j.tool.measure.Result;
import io.github.verbs4j.tool.measure.Unit;
import java.io.PrintWriter;
import java.util.Locale;

/** One number of a result, which a script may ask for alone. */
public enum Figure {
    /** The average. */
    BANDWIDTH("bw_avg"),
    /** In millions a second. */
    MESSAGE_RATE("msgRate_avg"),
    /** The mean, in microseconds. */
    LATENCY("avg_lat");

    /** Its name in perftest's JSON. */
    final String key;

    Figure(String key) {
        this.key = key;
    }

    public double of(Result result, Unit unit) {
        return switch (result) {
            case Latency latency -> latency.mean();
            case Bandwidth rate ->
                this == BANDWIDTH ? rate.in(unit).average() : rate.in(unit).megamessages();
        };
    }

    /** Prints it for each result, on a line of its own. */
    public Reporter printedTo(PrintWriter out, Unit unit) {
        return new Reporter() {
            @Override
            public void add(Result result, double cpuPercent) {
                out.println(String.format(Locale.ROOT, "%f", of(result, unit)));
            }
        };
    }
}
