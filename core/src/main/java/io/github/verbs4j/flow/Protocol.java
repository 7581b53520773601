package io.github.verbs4j.flow;

/** A protocol over IP that has ports. */
public enum Protocol {
    /** TCP. */
    TCP,
    /** UDP. */
    UDP
}
