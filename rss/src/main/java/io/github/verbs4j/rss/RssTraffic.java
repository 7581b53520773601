package io.github.verbs4j.rss;

/** What a group receives. */
public enum RssTraffic {
    /** Ethernet frames, hashed by their IP addresses and TCP or UDP ports. It needs {@code CAP_NET_RAW}. */
    ETHERNET,
    /** UD datagrams, hashed by their addresses and the sender's queue pair number. */
    DATAGRAMS,
    /**
     * Always refused: a connection has one ordered receive stream. Use a queue pair for each, with a shared receive
     * queue.
     */
    RELIABLE_CONNECTIONS
}
