package io.github.verbs4j.tool.measure;

/** What a test posts. */
public enum Verb {
    SEND,
    WRITE,
    READ,
    ATOMIC;

    /** Whether the data comes back to the end that posts. */
    public boolean fetches() {
        return this == READ || this == ATOMIC;
    }
}
