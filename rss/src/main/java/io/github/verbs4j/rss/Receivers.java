package io.github.verbs4j.rss;

import io.github.verbs4j.UdQueuePair;
import java.net.InetAddress;
import java.util.Optional;
import java.util.OptionalInt;

/** An engine's receiving side. */
sealed interface Receivers permits HardwareReceivers, SoftwareReceivers {
    Inbox inbox(int queue);

    Feed feed(int queue);

    /** The queue pair that a group for datagrams is known by. */
    Optional<UdQueuePair> datagramPair();

    /** Posts every buffer, and only then lets traffic in. */
    void start();

    /** Takes a multicast group's packets, and tells {@code membership} how to leave. */
    void join(InetAddress group, OptionalInt queue, RssMembership membership);
}
