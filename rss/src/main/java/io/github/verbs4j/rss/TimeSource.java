package io.github.verbs4j.rss;

/** Whose clock gives a packet's {@linkplain Packet#arrivalNanos time of arrival}. */
public enum TimeSource {
    /**
     * The adapter's, as the packet arrives. That clock drifts from the host's unless PTP keeps them together, and PTP
     * often sets it to TAI and not UTC.
     */
    HARDWARE,
    /** The host's, when a poll finds the packet. Those that it finds together have the same time. */
    HOST
}
