package io.github.verbs4j.blocks.management;

/**
 * The block clients and servers of this JVM. It is registered with the first of them, as
 * {@code io.github.verbs4j:type=Blocks}. Counts are since the start. A server's CPU takes no part in a transfer, so
 * only clients count bytes.
 */
public interface BlocksMXBean {
    /** The clients that are open. */
    int getClientConnections();

    /** The clients that are connected to this JVM's servers. */
    int getServerConnections();

    /** The bytes that clients have read. */
    long getBytesFetched();

    /** The bytes that clients have written. */
    long getBytesPut();

    /** The registered memory of the contexts that the open clients and servers use, be it theirs or the caller's. */
    long getPinnedBytes();

    /** How often a client's fetches have begun to wait for memory: for room, or briefly for more to be registered. */
    long getStalls();

    /** How many clients a server has turned away. */
    long getRefusals();

    /** How often a client has connected again. */
    long getReconnections();
}
