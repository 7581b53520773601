package io.github.verbs4j.tool.exchange;

/**
 * A row of a bandwidth table as it crosses the wire.
 *
 * @param peak in the unit that the sender prints, which the wire does not name
 * @param average in the same unit
 * @param megamessages millions of messages a second
 */
public record Figures(long size, long iterations, double peak, double average, double megamessages) {
    /** For an end that measured nothing. */
    public static final Figures NONE = new Figures(0, 0, 0, 0, 0);

    private static final double SLOWEST = 1e-15;
    private static final double FASTEST = 1e15;

    boolean isPlausible() {
        return size > 0
                && size <= Integer.MAX_VALUE
                && iterations >= 0
                && isRate(peak)
                && isRate(average)
                && isRate(megamessages);
    }

    private static boolean isRate(double value) {
        return value == 0 || (value >= SLOWEST && value <= FASTEST);
    }
}
