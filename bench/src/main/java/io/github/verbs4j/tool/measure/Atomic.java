package io.github.verbs4j.tool.measure;

/** The atomic operations, by perftest's names. */
public enum Atomic {
    FETCH_AND_ADD,
    CMP_AND_SWAP
}
