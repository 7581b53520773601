package io.github.verbs4j.rss;

import io.github.verbs4j.Destination;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.rss.hash.FlowKey;
import io.github.verbs4j.rss.hash.RssKey;
import io.github.verbs4j.rss.hash.RssTable;
import java.net.InetAddress;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One address on the wire and many receive queues, each for one thread to drain. A flow always goes to the same queue,
 * in order. A queue that is full, stalled or failed drops its own packets and no others.
 *
 * <p>It closes with its domain. Any thread may call its methods.
 */
public final class RssGroup implements AutoCloseable {
    private final Plan plan;
    private final RssEngine engine;
    private final ResourceGroup resources;
    private final Steering steering;
    private final Receivers receivers;
    private final List<RssQueue> queues;
    private final Set<InetAddress> joined = ConcurrentHashMap.newKeySet();

    RssGroup(Plan plan, RssEngine engine) {
        this.plan = plan;
        this.engine = engine;
        steering = new Steering(plan);
        resources = plan.domain().createResourceGroup();
        try {
            receivers = engine == RssEngine.HARDWARE
                    ? new HardwareReceivers(plan, resources)
                    : new SoftwareReceivers(plan, resources, steering);
            List<@Nullable RssSender> senders = RssSender.forQueues(plan, resources, receivers.datagramPair());
            queues = IntStream.range(0, plan.queues().size())
                    .mapToObj(index ->
                            new RssQueue(receivers.inbox(index), receivers.feed(index), senders.get(index), resources))
                    .toList();
            receivers.start();
        } catch (RuntimeException failure) {
            try (resources) {
                throw failure;
            }
        }
    }

    /** Starts a group. {@link RssEngine#whyUnavailable} tells beforehand whether a port has the engine. */
    public static RssGroupBuilder builder(ProtectionDomain domain, RssTraffic traffic, RssEngine engine) {
        return new RssGroupBuilder(domain, traffic, engine);
    }

    /** What steers it. */
    public RssEngine engine() {
        return engine;
    }

    /** What it receives. */
    public RssTraffic traffic() {
        return plan.traffic();
    }

    /** The key of its hash. */
    public RssKey key() {
        return plan.key();
    }

    /** Its table. */
    public RssTable table() {
        return plan.table();
    }

    /** Its queues, by index. */
    public List<RssQueue> queues() {
        return queues;
    }

    /** One queue. */
    public RssQueue queue(int index) {
        return queues.get(index);
    }

    /**
     * The queue that gets a flow's packets. Packets that cannot be hashed go to the queue in the table's first entry.
     */
    public RssQueue queueFor(FlowKey flow) {
        return queues.get(steering.queueFor(flow));
    }

    /** For datagrams: the one address that peers send to, and see as the source of what any queue sends. */
    public QueuePairAddress localAddress() {
        return datagramPair().localAddress();
    }

    /** For datagrams: makes an address handle for a peer, such as {@link Packet#source}. */
    public Destination createDestination(QueuePairAddress peer) {
        return datagramPair().createDestination(peer);
    }

    /** For datagrams: makes an address handle for a multicast group. */
    public Destination createDestination(InetAddress group) {
        return datagramPair().createDestination(group);
    }

    private UdQueuePair datagramPair() {
        return receivers
                .datagramPair()
                .orElseThrow(() -> new IllegalStateException("A group for Ethernet frames has no datagram address"));
    }

    /** Takes an IP multicast group's packets from now on, spread as any others are, and tells the switch. */
    public RssMembership join(InetAddress group) {
        return join(group, OptionalInt.empty());
    }

    /** As {@link #join(InetAddress)}, but gives all of them to one queue. */
    public RssMembership join(InetAddress group, int queue) {
        return join(group, OptionalInt.of(RssQueueOptions.check("The index of a queue", queue, 0, queues.size() - 1)));
    }

    private RssMembership join(InetAddress group, OptionalInt queue) {
        if (!isOpen()) {
            throw new ResourceClosedException(this);
        }
        if (!joined.add(group)) {
            throw new IllegalStateException(this + " is in " + group.getHostAddress() + " already");
        }
        RssMembership membership = new RssMembership(group);
        membership.onLeaving(() -> joined.remove(group));
        try {
            queue.ifPresent(index -> steering.pin(Gid.of(group), index));
            membership.onLeaving(() -> steering.unpin(Gid.of(group)));
            receivers.join(group, queue, membership);
            return membership;
        } catch (RuntimeException failure) {
            try (membership) {
                throw failure;
            }
        }
    }

    /** Whether closing has not yet begun. */
    public boolean isOpen() {
        return resources.isOpen();
    }

    /**
     * Destroys the flows, the parent, the table, the queues and their completion queues, in that order, and wakes
     * waiters.
     */
    @Override
    public void close() {
        resources.close();
    }

    @Override
    public String toString() {
        return "an RSS group of " + queues.size() + " queues on "
                + plan.domain().context();
    }
}
