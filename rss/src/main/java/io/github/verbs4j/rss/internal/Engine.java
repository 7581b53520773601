package io.github.verbs4j.rss.internal;

import io.github.verbs4j.QueuePair;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.UdQueuePair;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** What takes a group's packets from the wire to its rings. {@link Routing} makes one change to it at a time. */
public sealed interface Engine permits HardwareEngine, SoftwareEngine {
    /** Takes a queue pair of a group to RTS, unless it is there. */
    static void activate(QueuePair pair) {
        if (pair instanceof UdQueuePair datagrams) {
            datagrams.activate();
        } else {
            ((RawPacketQueuePair) pair).activate();
        }
    }

    /** One for each of the group's queues, in order, or one for all. They have their buffers from the start. */
    List<ReceiveRing> rings();

    /** The queue pair that a group for datagrams is known by. */
    Optional<UdQueuePair> datagramPair();

    /** Makes the device's flow rules those of {@code steering}, or fails and leaves them as they were. */
    void setRules(Steering steering);

    /** Steers the packets that arrive from now on, where that is not the rules' work. */
    void steerBy(Steering steering);

    /** Whether IPv6 frames are hashed. If not, they go to the table's first entry. */
    boolean hashesIpv6();

    /** How many frames the rules have given to the rings, if the device counts them. */
    OptionalLong matched();
}
