package io.github.verbs4j.tool.cli;

/** Flags that cannot work, alone or together. The exit status is 2. */
public final class BadUsage extends Failure {
    private static final long serialVersionUID = 1;

    public BadUsage(String message) {
        super(message);
    }

    public static void unless(boolean fine, String message) {
        if (!fine) {
            throw new BadUsage(message);
        }
    }

    /** Returns the value of a flag, if it is in its range. */
    public static int unlessWithin(String flag, int value, int least, int most) {
        unless(value >= least && value <= most, flag + " is from " + least + " to " + most + ", not " + value + ".");
        return value;
    }
}
