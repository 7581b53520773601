package io.github.verbs4j.tool.measure;

import java.util.Locale;

/** The eight tests. */
public enum Benchmark {
    SEND_LAT(Verb.SEND, true),
    SEND_BW(Verb.SEND, false),
    WRITE_LAT(Verb.WRITE, true),
    WRITE_BW(Verb.WRITE, false),
    READ_LAT(Verb.READ, true),
    READ_BW(Verb.READ, false),
    ATOMIC_LAT(Verb.ATOMIC, true),
    ATOMIC_BW(Verb.ATOMIC, false);

    private final Verb verb;
    private final boolean latency;

    Benchmark(Verb verb, boolean latency) {
        this.verb = verb;
        this.latency = latency;
    }

    public Verb verb() {
        return verb;
    }

    public boolean isLatency() {
        return latency;
    }

    /** Whether the ends take turns, so that a latency is half a round trip. */
    public boolean isPingPong() {
        return latency && !verb.fetches();
    }

    public String command() {
        return name().toLowerCase(Locale.ROOT);
    }
}
