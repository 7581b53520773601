package io.github.verbs4j;

/** What a port is plugged into. */
public enum LinkLayer {
    /** An InfiniBand fabric. */
    INFINIBAND,
    /** Ethernet, which may carry RoCE or iWARP. */
    ETHERNET,
    /** Anything else, such as EFA. */
    UNKNOWN
}
