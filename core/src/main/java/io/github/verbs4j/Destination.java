package io.github.verbs4j;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.internal.Ranges;

/**
 * Where a datagram goes. Many destinations on one port can share a handle.
 *
 * @param handle the way to the port
 * @param queuePairNumber the queue pair there
 * @param queueKey its Q_Key
 */
public record Destination(AddressHandle handle, int queuePairNumber, int queueKey) implements AutoCloseable {
    /** The queue pair number that stands for every member of a multicast group. */
    public static final int MULTICAST = 0xffffff;

    /** Checks the parts. */
    public Destination {
        requireNonNull(handle, "handle");
        Ranges.check("A queue pair number", queuePairNumber, 0, MULTICAST);
    }

    /** Closes the handle. */
    @Override
    public void close() {
        handle.close();
    }
}
