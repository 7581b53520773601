package io.github.verbs4j.tool.measure;

/** Lets a burst of messages go each time that its {@link Pace} allows one. */
final class Throttle {
    private final int burst;
    private final long interval;
    private long allowed;
    private long due;

    Throttle(Pace pace, int size) {
        burst = pace.burst();
        interval = pace.nanos(burst, size);
    }

    boolean isLimiting() {
        return interval > 0;
    }

    /** Whether another post may follow the {@code posted} messages so far. */
    boolean allows(long posted, long now) {
        while (posted >= allowed && (allowed == 0 || now - due >= 0)) {
            // A burst that is a little late does not delay the next, but time that was lost in a stall stays lost.
            due = (allowed == 0 || now - due > interval ? now : due) + interval;
            allowed += burst;
        }
        return posted < allowed;
    }
}
