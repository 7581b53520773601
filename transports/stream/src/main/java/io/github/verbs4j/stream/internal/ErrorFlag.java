package io.github.verbs4j.stream.internal;

/**
 * Set when the JVM has run out of stack or memory at a point where bytes may have been lost or repeated, which fails
 * the stream. It is a bare field so that a {@code catch} block can set it without a call, which could overflow again.
 */
public final class ErrorFlag {
    public volatile boolean raised;

    ErrorFlag() {}
}
