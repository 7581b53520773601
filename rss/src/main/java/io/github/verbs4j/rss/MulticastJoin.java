package io.github.verbs4j.rss;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.PortRange;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.flow.Subnet;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.rss.internal.SteeringRule;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Which packets of an IP multicast group to take, for {@link RssGroup#join(MulticastJoin)}. Immutable; each
 * {@code with} gives a copy.
 */
public final class MulticastJoin {
    final InetAddress group;
    final FlowRule rule;
    final @Nullable NetworkInterface link;
    final int queue;

    private MulticastJoin(InetAddress group, FlowRule rule, @Nullable NetworkInterface link, int queue) {
        this.group = group;
        this.rule = rule;
        this.link = link;
        this.queue = queue;
    }

    /**
     * All of a group's datagrams, spread as any others are. Of Ethernet frames those are the UDP ones, since the host
     * must get the IGMP and MLD queries that are sent to the group. A {@linkplain RssGroup#addFilter filter} takes
     * others.
     */
    public static MulticastJoin of(InetAddress group) {
        FlowRule rule = FlowRule.all().withDestination(Subnet.of(Ranges.checkMulticast(group)));
        return new MulticastJoin(group, rule, null, SteeringRule.HASHED);
    }

    /** Only those from one sender, which is also what the switch is asked for. */
    public MulticastJoin withSource(InetAddress sender) {
        if (sender.isMulticastAddress() || sender.isAnyLocalAddress()) {
            throw new IllegalArgumentException(sender.getHostAddress() + " is not the address of one sender");
        }
        return new MulticastJoin(group, rule.withSource(Subnet.of(sender)), link, queue);
    }

    /** Only UDP to these ports. */
    public MulticastJoin withPorts(PortRange ports) {
        return new MulticastJoin(group, rule.withDestinationPorts(Protocol.UDP, ports), link, queue);
    }

    /** Only frames that are tagged for this VLAN. */
    public MulticastJoin withVlan(int id) {
        return new MulticastJoin(group, rule.withVlan(id), link, queue);
    }

    /** Tells the switch through this interface, such as a VLAN's or a bond's, in place of the port's own. */
    public MulticastJoin withInterface(NetworkInterface through) {
        return new MulticastJoin(group, rule, requireNonNull(through, "through"), queue);
    }

    /** Gives them all to one queue. */
    public MulticastJoin withQueue(int index) {
        return new MulticastJoin(group, rule, link, Ranges.check("The index of a queue", index, 0, Integer.MAX_VALUE));
    }

    MulticastJoin udpOnly() {
        return new MulticastJoin(group, rule.withProtocol(Protocol.UDP), link, queue);
    }

    Optional<InetAddress> source() {
        return rule.source().map(Subnet::address);
    }

    /** Whether it takes less than the whole group, or names an interface. */
    boolean isNarrowed() {
        return link != null || !rule.equals(of(group).rule);
    }

    @Override
    public String toString() {
        return group.getHostAddress()
                + source().map(sender -> " from " + sender.getHostAddress()).orElse("")
                + rule.destinationPorts().map(ports -> " port " + ports).orElse("")
                + (rule.vlan().isPresent() ? " on VLAN " + rule.vlan().getAsInt() : "");
    }
}
