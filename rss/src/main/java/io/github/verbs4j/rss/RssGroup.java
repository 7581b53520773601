package io.github.verbs4j.rss;

import io.github.verbs4j.Destination;
import io.github.verbs4j.MulticastMembership;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.IpVersion;
import io.github.verbs4j.internal.support.Undo;
import io.github.verbs4j.rss.hash.FlowKey;
import io.github.verbs4j.rss.hash.RssKey;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.rss.internal.Engine;
import io.github.verbs4j.rss.internal.GroupSettings;
import io.github.verbs4j.rss.internal.HardwareEngine;
import io.github.verbs4j.rss.internal.Losses;
import io.github.verbs4j.rss.internal.ReceiveRing;
import io.github.verbs4j.rss.internal.Routing;
import io.github.verbs4j.rss.internal.SoftwareEngine;
import io.github.verbs4j.rss.internal.Steering;
import io.github.verbs4j.rss.internal.SteeringRule;
import java.net.InetAddress;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One address on the wire and many receive queues, each for one thread to drain. A flow always goes to the same queue,
 * in order. A queue that is full, stalled or failed drops its own packets and no others.
 *
 * <p>It closes with its domain. Any thread may call its methods.
 */
public final class RssGroup implements AutoCloseable {
    final GroupSettings settings;
    final Routing routing;
    final Losses losses;

    private final RssEngine kind;
    private final Set<PacketField> fields;
    private final TimeSource timeSource;
    private final ResourceGroup resources;
    private final Engine engine;
    private final List<RssQueue> queues;
    private final OptionalLong outOfBufferAtStart;

    RssGroup(
            GroupSettings settings,
            RssEngine kind,
            Set<PacketField> fields,
            TimeSource timeSource,
            RssTable table,
            List<FlowRule> filters) {
        this.settings = settings;
        this.kind = kind;
        this.fields = fields;
        this.timeSource = timeSource;
        outOfBufferAtStart = readOutOfBuffer();
        Steering steering = new Steering(settings, table);
        try (Undo undo = new Undo()) {
            resources = undo.acquire(settings.domain()::createResourceGroup, ResourceGroup::close);
            engine = kind == RssEngine.HARDWARE
                    ? new HardwareEngine(settings, resources, table)
                    : new SoftwareEngine(settings, resources, steering);
            routing = new Routing(settings, resources, engine, steering);
            losses = new Losses(engine.rings(), engine::matched);
            queues = createQueues();
            // Every buffer has been posted before the first rule lets traffic in.
            addFilters(filters);
            undo.keep(resources);
        }
    }

    private List<RssQueue> createQueues() {
        List<@Nullable RssSender> senders = RssSender.forQueues(settings, resources, engine.datagramPair());
        List<ReceiveRing> rings = engine.rings();
        return IntStream.range(0, senders.size())
                .mapToObj(index ->
                        new RssQueue(this, index, rings.get(rings.size() == 1 ? 0 : index), senders.get(index)))
                .toList();
    }

    /** Starts a group. {@link RssEngine#whyUnavailable} tells beforehand whether a port has the engine. */
    public static RssGroupBuilder builder(ProtectionDomain domain, RssTraffic traffic, RssEngine engine) {
        return new RssGroupBuilder(domain, traffic, engine);
    }

    /** What steers it. */
    public RssEngine engine() {
        return kind;
    }

    /** What it receives. */
    public RssTraffic traffic() {
        return settings.datagrams() ? RssTraffic.DATAGRAMS : RssTraffic.ETHERNET;
    }

    /** The number of the device's port that it is on. */
    public int port() {
        return settings.port();
    }

    /** Whose clock gives its packets' {@link PacketField#ARRIVAL_TIME}, if it was made with that field. */
    public TimeSource timeSource() {
        return timeSource;
    }

    boolean tells(PacketField field) {
        return fields.contains(field);
    }

    /** The key of its hash. */
    public RssKey key() {
        return settings.key();
    }

    /** Its table. */
    public RssTable table() {
        return routing.steering().table;
    }

    /**
     * Replaces the table with one for as many queues. Each packet meanwhile goes once, by the old table or the new. A
     * flow that moves stays in order within each queue, but its first packets on the new one may be handled before its
     * last on the old. The hardware engine makes all its rules again.
     */
    public void setTable(RssTable table) {
        routing.setTable(table);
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
        boolean hashed = engine.hashesIpv6() || IpVersion.of(flow.source()) == IpVersion.V4;
        return queues.get(routing.steering().queueFor(flow, hashed));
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
        return engine.datagramPair()
                .orElseThrow(() -> new IllegalStateException("A group for Ethernet frames has no datagram address"));
    }

    /** Takes an IP multicast group's datagrams from now on, spread as any others are, and tells the switch. */
    public RssMembership join(InetAddress group) {
        return join(MulticastJoin.of(group));
    }

    /** As {@link #join(InetAddress)}, but gives all of them to one queue. */
    public RssMembership join(InetAddress group, int queue) {
        return join(MulticastJoin.of(group).withQueue(routing.checkQueue(queue)));
    }

    /**
     * Takes some or all of an IP multicast group's datagrams from now on, and tells the switch.
     *
     * @throws IllegalStateException if one of its memberships takes any of those packets already
     */
    public RssMembership join(MulticastJoin join) {
        routing.requireOpen();
        if (join.queue != SteeringRule.HASHED) {
            routing.checkQueue(join.queue);
        }
        if (settings.datagrams() && join.isNarrowed()) {
            throw new IllegalArgumentException(
                    "A UD queue pair joins a whole group, with no source, port, VLAN or interface, unlike " + join);
        }
        // If the host missed the queries that are sent to the group, the switch would stop forwarding it.
        RssMembership membership = new RssMembership(routing, settings.datagrams() ? join : join.udpOnly());
        SteeringRule rule = SteeringRule.ofJoin(membership, membership.join.rule, join.queue);
        synchronized (routing) {
            routing.steering().overlappingJoin(rule).ifPresent(other -> {
                throw new IllegalStateException("The group is in " + ((RssMembership) other.owner).join + " already");
            });
            try (Undo undo = new Undo()) {
                undo.add(membership::close);
                routing.add(List.of(rule));
                // Packets may come as soon as the switch hears of it, so that is last.
                membership.announcement = resources.adopt(announce(join));
                return undo.keep(membership);
            }
        }
    }

    private MulticastMembership announce(MulticastJoin join) {
        return settings.datagrams()
                ? datagramPair().joinMulticast(join.group)
                : settings.domain()
                        .announceMulticast(port(), join.group, join.source().orElse(null), join.link);
    }

    /** As {@link RssGroupBuilder#filter}, from now on. The packets of other filters and joins are not disturbed. */
    public RssFilter addFilter(FlowRule rule) {
        return addFilters(List.of(RssFilter.check(rule, traffic()))).getFirst();
    }

    List<RssFilter> addFilters(List<FlowRule> rules) {
        List<RssFilter> filters =
                rules.stream().map(rule -> new RssFilter(routing, rule)).toList();
        routing.add(filters.stream()
                .map(filter -> SteeringRule.ofFilter(filter, filter.rule()))
                .toList());
        return filters;
    }

    /** Ends every filter and join, so that the host gets their packets again. */
    void stopTraffic() {
        routing.removeIf(_ -> true);
    }

    /** The memberships that are in force, oldest first. */
    public List<RssMembership> memberships() {
        return inForce(RssMembership.class);
    }

    /** The filters that are in force, oldest first: the builder's in their order, and then those that were added. */
    public List<RssFilter> filters() {
        return inForce(RssFilter.class);
    }

    private <T> List<T> inForce(Class<T> type) {
        return routing.steering().rules.stream()
                .map(rule -> rule.owner)
                .filter(type::isInstance)
                .map(type::cast)
                .toList();
    }

    /**
     * A snapshot of all its queues together, whose drops include those that no queue knows to be its own. This asks the
     * adapter, which takes a while. Drops are exact while no packet arrives, and otherwise may lag.
     */
    public RssCounters counters() {
        return new RssCounters(queues, losses.ofGroup());
    }

    /**
     * How many packets the port has dropped for want of a buffer since the group was made, for any program: the
     * adapter's {@code out_of_buffer}. Nothing if it has no such count. The kernel reads it at most every 10 ms, and it
     * has 32 bits.
     */
    public OptionalLong portOutOfBuffer() {
        OptionalLong now = readOutOfBuffer();
        return now.isPresent() && outOfBufferAtStart.isPresent()
                ? OptionalLong.of(Integer.toUnsignedLong((int) (now.getAsLong() - outOfBufferAtStart.getAsLong())))
                : OptionalLong.empty();
    }

    private OptionalLong readOutOfBuffer() {
        Long count =
                settings.domain().context().port(settings.port()).counters().get("out_of_buffer");
        return count == null ? OptionalLong.empty() : OptionalLong.of(count);
    }

    /** Whether closing has not yet begun. */
    public boolean isOpen() {
        return resources.isOpen();
    }

    /** Destroys the flows, the parent, the table, the queues and their workers, in that order, and wakes waiters. */
    @Override
    public void close() {
        resources.close();
    }

    @Override
    public String toString() {
        return "an RSS group of " + queues.size() + " queues on "
                + settings.domain().context();
    }
}
