package io.github.verbs4j.flow;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.internal.support.Ranges;
import java.util.EnumMap;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which Ethernet frames a queue pair gets: {@code struct ibv_flow_attr} and its specifications. Start from {@link #all}
 * and narrow it. Immutable; each {@code with} gives a copy.
 */
public final class FlowRule {
    private enum Part {
        DESTINATION_MAC,
        SOURCE_MAC,
        ETHER_TYPE,
        VLAN,
        IP_VERSION,
        SOURCE,
        DESTINATION,
        PROTOCOL,
        SOURCE_PORT,
        DESTINATION_PORT,
        PRIORITY,
        TAG,
        DROP
    }

    private static final FlowRule ALL = new FlowRule(new EnumMap<>(Part.class));
    private static final int MAX_16_BITS = 0xffff;

    private final EnumMap<Part, Object> parts;

    private FlowRule(EnumMap<Part, Object> parts) {
        this.parts = parts;
    }

    /** Every frame, at priority 0. */
    public static FlowRule all() {
        return ALL;
    }

    /** Only frames to this address. */
    public FlowRule withDestinationMac(MacAddress address) {
        return with(Part.DESTINATION_MAC, address);
    }

    /** Only frames from this address. */
    public FlowRule withSourceMac(MacAddress address) {
        return with(Part.SOURCE_MAC, address);
    }

    /** Only frames of this type, after any VLAN tag. */
    public FlowRule withEtherType(int type) {
        return with(Part.ETHER_TYPE, Ranges.check("An EtherType", type, 0, MAX_16_BITS));
    }

    /** Only frames tagged for this VLAN. */
    public FlowRule withVlan(int id) {
        return with(Part.VLAN, Ranges.check("A VLAN id", id, 0, 4095));
    }

    /** Only packets of this version. */
    public FlowRule withIpVersion(IpVersion version) {
        if (ipVersion().orElse(version) != version) {
            throw new IllegalArgumentException("One rule cannot match both IPv4 and IPv6: " + this);
        }
        return with(Part.IP_VERSION, version);
    }

    /** Only packets from these addresses. */
    public FlowRule withSource(Subnet subnet) {
        return withIpVersion(IpVersion.of(subnet.address())).with(Part.SOURCE, subnet);
    }

    /** Only packets to these addresses. */
    public FlowRule withDestination(Subnet subnet) {
        return withIpVersion(IpVersion.of(subnet.address())).with(Part.DESTINATION, subnet);
    }

    /** Only TCP, or only UDP. */
    public FlowRule withProtocol(Protocol protocol) {
        if (protocol().orElse(protocol) != protocol) {
            throw new IllegalArgumentException("One rule cannot match both TCP and UDP: " + this);
        }
        return with(Part.PROTOCOL, protocol);
    }

    /** Only packets of this protocol from this port. */
    public FlowRule withSourcePort(Protocol protocol, int port) {
        return withSourcePorts(protocol, PortRange.of(port));
    }

    /** Only packets of this protocol from these ports. See {@link #split}. */
    public FlowRule withSourcePorts(Protocol protocol, PortRange ports) {
        return withProtocol(protocol).with(Part.SOURCE_PORT, ports);
    }

    /** Only packets of this protocol to this port. */
    public FlowRule withDestinationPort(Protocol protocol, int port) {
        return withDestinationPorts(protocol, PortRange.of(port));
    }

    /** Only packets of this protocol to these ports. See {@link #split}. */
    public FlowRule withDestinationPorts(Protocol protocol, PortRange ports) {
        return withProtocol(protocol).with(Part.DESTINATION_PORT, ports);
    }

    /** A frame goes by the matching rule with the lowest number. mlx5 has 0 to 15. */
    public FlowRule withPriority(int priority) {
        return with(Part.PRIORITY, Ranges.check("A priority", priority, 0, MAX_16_BITS));
    }

    /** Marks the completions of matching frames. */
    public FlowRule withTag(int tag) {
        return with(Part.TAG, tag);
    }

    /** Drops matching frames instead of delivering them. */
    public FlowRule withDrop() {
        return with(Part.DROP, true);
    }

    /** What {@link #withDestinationMac} set. */
    public Optional<MacAddress> destinationMac() {
        return part(Part.DESTINATION_MAC, MacAddress.class);
    }

    /** What {@link #withSourceMac} set. */
    public Optional<MacAddress> sourceMac() {
        return part(Part.SOURCE_MAC, MacAddress.class);
    }

    /** What {@link #withEtherType} set. */
    public OptionalInt etherType() {
        return number(Part.ETHER_TYPE);
    }

    /** What {@link #withVlan} set. */
    public OptionalInt vlan() {
        return number(Part.VLAN);
    }

    /** The version that was set, or that an address implies. */
    public Optional<IpVersion> ipVersion() {
        return part(Part.IP_VERSION, IpVersion.class);
    }

    /** What {@link #withSource} set. */
    public Optional<Subnet> source() {
        return part(Part.SOURCE, Subnet.class);
    }

    /** What {@link #withDestination} set. */
    public Optional<Subnet> destination() {
        return part(Part.DESTINATION, Subnet.class);
    }

    /** The protocol that was set, with or without a port. */
    public Optional<Protocol> protocol() {
        return part(Part.PROTOCOL, Protocol.class);
    }

    /** Its source port, if it has just one. */
    public OptionalInt sourcePort() {
        return single(sourcePorts());
    }

    /** Its source ports. */
    public Optional<PortRange> sourcePorts() {
        return part(Part.SOURCE_PORT, PortRange.class);
    }

    /** Its destination port, if it has just one. */
    public OptionalInt destinationPort() {
        return single(destinationPorts());
    }

    /** Its destination ports. */
    public Optional<PortRange> destinationPorts() {
        return part(Part.DESTINATION_PORT, PortRange.class);
    }

    /** What {@link #withPriority} set, or 0. */
    public int priority() {
        return number(Part.PRIORITY).orElse(0);
    }

    /** What {@link #withTag} set. */
    public OptionalInt tag() {
        return number(Part.TAG);
    }

    /** Whether it drops what it matches. */
    public boolean drops() {
        return parts.containsKey(Part.DROP);
    }

    /**
     * The rules that a device needs for this one, which do not overlap. It matches ports by a mask, so a range is one
     * rule only if its size is a power of two that its first port is a multiple of.
     */
    public List<FlowRule> split() {
        return split(Part.SOURCE_PORT)
                .flatMap(rule -> rule.split(Part.DESTINATION_PORT))
                .toList();
    }

    private Stream<FlowRule> split(Part ports) {
        return parts.get(ports) instanceof PortRange range && range.first() != range.last()
                ? range.blocks().stream().map(block -> with(ports, block))
                : Stream.of(this);
    }

    private static OptionalInt single(Optional<PortRange> ports) {
        return ports.isPresent() && ports.get().first() == ports.get().last()
                ? OptionalInt.of(ports.get().first())
                : OptionalInt.empty();
    }

    private FlowRule with(Part part, Object value) {
        EnumMap<Part, Object> copy = new EnumMap<>(parts);
        copy.put(part, requireNonNull(value));
        return new FlowRule(copy);
    }

    private <T> Optional<T> part(Part part, Class<T> type) {
        return Optional.ofNullable(type.cast(parts.get(part)));
    }

    private OptionalInt number(Part part) {
        return parts.get(part) instanceof Integer value ? OptionalInt.of(value) : OptionalInt.empty();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof FlowRule rule && parts.equals(rule.parts);
    }

    @Override
    public int hashCode() {
        return parts.hashCode();
    }

    @Override
    public String toString() {
        return parts.isEmpty() ? "{all}" : parts.toString();
    }
}
