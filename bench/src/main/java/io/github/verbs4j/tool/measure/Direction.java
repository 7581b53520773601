package io.github.verbs4j.tool.measure;

/** Which way a bandwidth test's messages go. */
public enum Direction {
    /** From the end that calls to the end that listens. */
    FORWARD,
    /** The end that listens plays the client's part. */
    REVERSED,
    BOTH
}
