package io.github.verbs4j.tool.measure;

/**
 * How an end holds its messages back. A stream of them goes in bursts, so far apart that each message has its time. In
 * a latency test each post waits for that time.
 */
public record Pace(double nanosPerByte, double nanosPerMessage, int burst) {
    public static final Pace NONE = new Pace(0, 0, 1);

    /** The least time that so many messages take. */
    public long nanos(long messages, int size) {
        return (long) (messages * (nanosPerMessage + nanosPerByte * size));
    }
}
