package org.example.multicast;

import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.rss.Packet;
import io.github.verbs4j.rss.PacketHandler;
import io.github.verbs4j.rss.RssEngine;
import io.github.verbs4j.rss.RssGroup;
import io.github.verbs4j.rss.RssMembership;
import io.github.verbs4j.rss.RssQueue;
import io.github.verbs4j.rss.RssQueueOptions;
import io.github.verbs4j.rss.RssTraffic;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Receives RoCE v2 multicast on several queues, each with a thread. What one sender sends to one group stays on one
 * queue, and so in order.
 */
public final class MulticastReceiver implements AutoCloseable {
    /** Takes datagrams, on every queue's thread at once. */
    @FunctionalInterface
    public interface Subscriber {
        /** Takes a payload that anyone on the network may have sent. It is valid only until this returns. */
        void onDatagram(int queue, MemorySegment payload);
    }

    private static final System.Logger LOG = System.getLogger(MulticastReceiver.class.getName());
    private static final int BURST = 32;
    private static final Duration IDLE = Duration.ofMinutes(1);

    private final Map<InetAddress, RssMembership> memberships = new HashMap<>();
    private final RssGroup rss;
    private final ExecutorService threads;

    /** Starts the threads, in no group yet. */
    public MulticastReceiver(ProtectionDomain domain, int queues, Subscriber subscriber) {
        rss = RssGroup.builder(domain, RssTraffic.DATAGRAMS, RssEngine.SOFTWARE)
                .queues(queues)
                .eachQueue(RssQueueOptions.defaults().withDepth(128))
                .create();
        threads = Executors.newFixedThreadPool(queues);
        for (RssQueue queue : rss.queues()) {
            threads.execute(() -> drain(queue, packet -> deliver(packet, subscriber)));
        }
    }

    /** Receives a group's datagrams from now on. Joining twice does nothing. */
    public synchronized void join(InetAddress group) {
        memberships.computeIfAbsent(group, rss::join);
    }

    /** Stops receiving a group's datagrams. Those that have arrived are still delivered. */
    public synchronized void leave(InetAddress group) {
        RssMembership membership = memberships.remove(group);
        if (membership != null) {
            membership.close();
        }
    }

    private static void drain(RssQueue queue, PacketHandler handler) {
        try {
            while (true) {
                queue.await(handler, BURST, IDLE);
            }
        } catch (ResourceClosedException | InterruptedException end) {
            LOG.log(System.Logger.Level.DEBUG, "{0} has stopped after {1}", queue, queue.counters());
        }
    }

    private static void deliver(Packet packet, Subscriber subscriber) {

        try {
            subscriber.onDatagram(packet.queue().index(), packet.payload().asReadOnly());
        } catch (RuntimeException failure) {
            // One malformed datagram must not cost a queue its thread.
            LOG.log(System.Logger.Level.DEBUG, "The subscriber refused a datagram", failure);
        }
    }

    /** Waits for the threads to end, and leaves every group. */
    @Override
    public void close() {
        // The threads go first, because closing the queues revokes the memory that a subscriber may be reading.
        threads.shutdownNow();
        threads.close();
        rss.close();
    }
}
