package io.github.verbs4j.stream.management;

import java.util.Map;

/**
 * The streams of this JVM, be they sockets, channels, Netty's or the agent's. It is registered at their first use, as
 * {@code io.github.verbs4j:type=Streams}. Counts are since the start.
 */
public interface StreamsMXBean {
    /** The RDMA connections that are open, or still closing. */
    int getOpenConnections();

    /** How many connections have been made by RDMA. */
    long getRdmaConnections();

    /** How many have fallen back to TCP. */
    long getTcpConnections();

    /** The same, for each reason that has occurred. */
    Map<String, Long> getFallbacks();

    /** By RDMA. */
    long getBytesSent();

    /** By RDMA. */
    long getBytesReceived();

    /** The locked memory of the open connections: their buffers, and their queues as large as mlx5 makes them. */
    long getPinnedBytes();

    /** How often a writer has found that its peer had no room. */
    long getStalls();

    /** How many peers a listener has turned away: for want of memory, of room in its backlog, or of RDMA. */
    long getRefusals();
}
