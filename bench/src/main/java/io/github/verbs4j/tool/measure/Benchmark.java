package io.github.verbs4j.tool.measure;

import java.util.Locale;

/** perftest's programs. */
public enum Benchmark {
    SEND_LAT(Verb.SEND),
    SEND_BW(Verb.SEND),
    WRITE_LAT(Verb.WRITE),
    WRITE_BW(Verb.WRITE),
    READ_LAT(Verb.READ),
    READ_BW(Verb.READ),
    ATOMIC_LAT(Verb.ATOMIC),
    ATOMIC_BW(Verb.ATOMIC),
    RAW_ETHERNET_LAT(Verb.SEND),
    RAW_ETHERNET_BW(Verb.SEND),
    /** Latency under load: the server answers some of a stream of frames. */
    RAW_ETHERNET_BURST_LAT(Verb.SEND),
    /** The time that it takes to add a flow rule. It has one end, and no traffic. */
    RAW_ETHERNET_FS_RATE(Verb.SEND);

    private final Verb verb;
    private final boolean latency = !name().endsWith("_BW");
    private final boolean raw = name().startsWith("RAW_");

    Benchmark(Verb verb) {
        this.verb = verb;
    }

    public Verb verb() {
        return verb;
    }

    /** Whether it reports times, not rates. */
    public boolean isLatency() {
        return latency;
    }

    /** Whether it sends Ethernet frames, and so has no exchange with its peer. */
    public boolean isRaw() {
        return raw;
    }

    /** Whether it keeps many messages in flight. */
    public boolean streams() {
        return !latency || this == RAW_ETHERNET_BURST_LAT;
    }

    /** Whether the server answers, so that a latency is half a round trip. */
    public boolean isPingPong() {
        return latency && !verb.fetches() && this != RAW_ETHERNET_FS_RATE;
    }

    public String command() {
        return name().toLowerCase(Locale.ROOT);
    }
}
