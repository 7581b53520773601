package io.github.verbs4j.tool.measure;

/**
 * How long the run of one size is.
 *
 * @param iterations messages on each queue pair, unless the run is timed
 * @param seconds how long a timed run takes, or 0
 * @param margin the seconds at each end of a timed run that do not count
 * @param endless whether the run goes on after each result
 */
public record Extent(int iterations, int seconds, int margin, boolean endless) {
    public static Extent of(int iterations) {
        return new Extent(iterations, 0, 0, false);
    }

    public boolean isTimed() {
        return seconds > 0;
    }

    /** How many messages a queue pair carries each way. */
    long limit() {
        return isTimed() ? Long.MAX_VALUE : iterations;
    }

    String term() {
        if (endless) {
            return "--run_infinitely";
        }
        return isTimed() ? "-D " + seconds : "-n " + iterations;
    }
}
