package io.github.verbs4j.tool.measure;

/** How a message arrives. */
public enum MessageKind {
    PLAIN,
    /** A write that has immediate data, and so uses up a receive. */
    IMMEDIATE,
    /** A datagram that is addressed to a group. */
    MULTICAST
}
