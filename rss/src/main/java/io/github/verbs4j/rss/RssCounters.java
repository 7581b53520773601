package io.github.verbs4j.rss;

import java.util.OptionalLong;

/** A snapshot of one queue of a group. */
public final class RssCounters {
    private final long packets;
    private final long bytes;
    private final OptionalLong dropped;
    private final long oversized;
    private final long malformed;
    private final int retained;

    RssCounters(long packets, long bytes, OptionalLong dropped, long oversized, long malformed, int retained) {
        this.packets = packets;
        this.bytes = bytes;
        this.dropped = dropped;
        this.oversized = oversized;
        this.malformed = malformed;
        this.retained = retained;
    }

    /** How many packets its handlers were given. */
    public long packets() {
        return packets;
    }

    /** Their size. */
    public long bytes() {
        return bytes;
    }

    /**
     * How many of its packets were dropped, because it was full or stopped or they were too long. Nothing in the
     * hardware engine, where the device does not tell. What the software engine's parent has no room for is never seen;
     * the port may count it.
     */
    public OptionalLong dropped() {
        return dropped;
    }

    /** How many were dropped for being longer than its buffers. */
    public long oversized() {
        return oversized;
    }

    /**
     * How many frames the software engine found cut short or inconsistent. They are steered by what can be read of
     * them.
     */
    public long malformed() {
        return malformed;
    }

    /** How many are retained now. */
    public int retained() {
        return retained;
    }

    @Override
    public String toString() {
        return packets + " packets, " + (dropped.isPresent() ? dropped.getAsLong() : "an unknown number") + " dropped";
    }
}
