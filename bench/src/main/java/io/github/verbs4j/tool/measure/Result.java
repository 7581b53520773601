package io.github.verbs4j.tool.measure;

/** What was measured at one size. */
public sealed interface Result permits Bandwidth, Latency {
    int size();

    long iterations();
}
