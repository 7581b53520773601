package io.github.verbs4j.rss.internal;

import io.github.verbs4j.address.Gid;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.IpVersion;
import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.flow.PortRange;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.flow.Subnet;
import io.github.verbs4j.rss.frame.FrameView;
import io.github.verbs4j.rss.hash.FlowKey;
import java.net.InetAddress;
import java.util.Optional;

/** Tells whether a {@link FlowRule} matches a frame, as an adapter would, without garbage. */
final class RuleMatcher {
    private static final int ANY = -1;
    private static final int TCP = 6;
    private static final int UDP = 17;

    /** A subnet as two halves of an IPv6 address and its mask. IPv4 is within {@code ::ffff:0:0/96}. */
    record Prefix(long high, long low, long highMask, long lowMask) {
        private static final Prefix ALL = new Prefix(0, 0, 0, 0);

        static Prefix of(Optional<Subnet> subnet) {
            return subnet.map(Prefix::of).orElse(ALL);
        }

        private static Prefix of(Subnet subnet) {
            Gid bits = Gid.of(subnet.address());
            int length = subnet.prefixLength() + (IpVersion.of(subnet.address()) == IpVersion.V4 ? 96 : 0);
            return new Prefix(bits.subnetPrefix(), bits.interfaceId(), mask(length), mask(length - Long.SIZE));
        }

        private static long mask(int bits) {
            return bits <= 0 ? 0 : -1L << (Long.SIZE - Math.min(bits, Long.SIZE));
        }

        boolean contains(long otherHigh, long otherLow) {
            return (otherHigh & highMask) == high && (otherLow & lowMask) == low;
        }

        boolean contains(InetAddress address) {
            Gid bits = Gid.of(address);
            return contains(bits.subnetPrefix(), bits.interfaceId());
        }

        boolean overlaps(Prefix other) {
            return contains(other.high, other.low) || other.contains(high, low);
        }
    }

    /** A range of ports. The one for any port also has {@link FrameView#ABSENT}. */
    private record Ports(int first, int last) {
        static Ports of(Optional<PortRange> range) {
            return range.map(ports -> new Ports(ports.first(), ports.last()))
                    .orElse(new Ports(FrameView.ABSENT, Character.MAX_VALUE));
        }

        boolean contains(int port) {
            return port >= first && port <= last;
        }
    }

    final Prefix destination;

    private final Prefix source;
    private final long sourceMac;
    private final long destinationMac;
    private final int etherType;
    private final int vlan;
    private final boolean needsIpv4;
    private final boolean needsIpv6;
    private final int protocol;
    private final Ports sourcePorts;
    private final Ports destinationPorts;

    RuleMatcher(FlowRule rule) {
        destination = Prefix.of(rule.destination());
        source = Prefix.of(rule.source());
        sourceMac = rule.sourceMac().map(MacAddress::bits).orElse((long) ANY);
        destinationMac = rule.destinationMac().map(MacAddress::bits).orElse((long) ANY);
        etherType = rule.etherType().orElse(ANY);
        vlan = rule.vlan().orElse(ANY);
        needsIpv4 = rule.ipVersion().equals(Optional.of(IpVersion.V4));
        needsIpv6 = rule.ipVersion().equals(Optional.of(IpVersion.V6));
        protocol = rule.protocol().map(RuleMatcher::numberOf).orElse(ANY);
        sourcePorts = Ports.of(rule.sourcePorts());
        destinationPorts = Ports.of(rule.destinationPorts());
    }

    private static int numberOf(Protocol protocol) {
        return protocol == Protocol.TCP ? TCP : UDP;
    }

    /** {@code vlanId} is given apart, since the adapter may have taken the tag out. */
    boolean matches(FrameView frame, int vlanId) {
        return (protocol == ANY || protocol == frame.protocol())
                && destinationPorts.contains(frame.destinationPort())
                && destination.contains(frame.destinationHigh(), frame.destinationLow())
                && source.contains(frame.sourceHigh(), frame.sourceLow())
                && sourcePorts.contains(frame.sourcePort())
                && (!needsIpv4 || frame.isIpv4())
                && (!needsIpv6 || frame.isIpv6())
                && (vlan == ANY || vlan == vlanId)
                && (etherType == ANY || etherType == frame.etherType())
                && (sourceMac == ANY || sourceMac == frame.sourceMac())
                && (destinationMac == ANY || destinationMac == frame.destinationMac());
    }

    /** For a join's rule. A flow has no VLAN, so that is taken to match. */
    boolean matches(FlowKey flow) {
        return destination.contains(flow.destination())
                && source.contains(flow.source())
                && (protocol == ANY
                        || protocol
                                == flow.protocol().map(RuleMatcher::numberOf).orElse(ANY))
                && destinationPorts.contains(flow.destinationPort().orElse(FrameView.ABSENT));
    }

    /** For the rules of two joins: whether a packet could match both. */
    boolean overlaps(RuleMatcher other) {
        return destination.overlaps(other.destination)
                && source.overlaps(other.source)
                && (vlan == ANY || other.vlan == ANY || vlan == other.vlan)
                && destinationPorts.first() <= other.destinationPorts.last()
                && other.destinationPorts.first() <= destinationPorts.last();
    }
}
