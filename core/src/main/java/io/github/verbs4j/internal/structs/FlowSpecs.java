package io.github.verbs4j.internal.structs;

import static io.github.verbs4j.bindings.generated.Constants.IBV_FLOW_ATTR_NORMAL;
import static io.github.verbs4j.bindings.generated.Constants.IBV_FLOW_SPEC_ACTION_COUNT;
import static io.github.verbs4j.bindings.generated.Constants.IBV_FLOW_SPEC_ACTION_DROP;
import static io.github.verbs4j.bindings.generated.Constants.IBV_FLOW_SPEC_ACTION_TAG;
import static io.github.verbs4j.bindings.generated.Constants.IBV_FLOW_SPEC_ETH;
import static io.github.verbs4j.bindings.generated.Constants.IBV_FLOW_SPEC_IPV4;
import static io.github.verbs4j.bindings.generated.Constants.IBV_FLOW_SPEC_IPV6;
import static io.github.verbs4j.bindings.generated.Constants.IBV_FLOW_SPEC_TCP;
import static io.github.verbs4j.bindings.generated.Constants.IBV_FLOW_SPEC_UDP;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.github.verbs4j.bindings.generated.ibv_flow_attr;
import io.github.verbs4j.bindings.generated.ibv_flow_eth_filter;
import io.github.verbs4j.bindings.generated.ibv_flow_ipv4_filter;
import io.github.verbs4j.bindings.generated.ibv_flow_ipv6_filter;
import io.github.verbs4j.bindings.generated.ibv_flow_spec_action_drop;
import io.github.verbs4j.bindings.generated.ibv_flow_spec_action_tag;
import io.github.verbs4j.bindings.generated.ibv_flow_spec_counter_action;
import io.github.verbs4j.bindings.generated.ibv_flow_spec_eth;
import io.github.verbs4j.bindings.generated.ibv_flow_spec_ipv4;
import io.github.verbs4j.bindings.generated.ibv_flow_spec_ipv6;
import io.github.verbs4j.bindings.generated.ibv_flow_spec_tcp_udp;
import io.github.verbs4j.bindings.generated.ibv_flow_tcp_udp_filter;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.IpVersion;
import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.flow.PortRange;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.flow.Subnet;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Lays a rule out as an {@code ibv_flow_attr} followed by its specifications. Values and masks are big-endian. */
public final class FlowSpecs {
    private static final long MAX_SIZE = 512;
    private static final int VLAN_ID = 0x0fff;
    private static final int WHOLE = 0xffff;
    private static final int MULTICAST_BIT = 1;

    private final MemorySegment memory;
    private long size = ibv_flow_attr.sizeof();
    private int count;

    private FlowSpecs(Arena arena) {
        memory = arena.allocate(MAX_SIZE, Long.BYTES);
    }

    /**
     * Each of its ranges of ports must be a value under a mask.
     *
     * @param counters a handle, or 0
     * @param hidesMulticast whether the first specification must not have a multicast address
     */
    public static MemorySegment write(FlowRule rule, int port, long counters, boolean hidesMulticast, Arena arena) {
        FlowSpecs specs = new FlowSpecs(arena);
        // Ethernet's always comes first, so only a MAC address has to be hidden. Most drivers take just one of
        // Ethernet's.
        if (hidesMulticast
                && rule.destinationMac()
                        .filter(mac -> (mac.toBytes()[0] & MULTICAST_BIT) != 0)
                        .isPresent()) {
            specs.addEthernet(FlowRule.all());
        }
        specs.addEthernet(rule);
        rule.ipVersion().ifPresent(version -> specs.addIp(rule, version));
        rule.protocol().ifPresent(protocol -> specs.addPorts(rule, protocol));
        rule.tag()
                .ifPresent(tag -> ibv_flow_spec_action_tag.tag_id(
                        specs.add(IBV_FLOW_SPEC_ACTION_TAG(), ibv_flow_spec_action_tag.sizeof()), tag));
        if (rule.drops()) {
            specs.add(IBV_FLOW_SPEC_ACTION_DROP(), ibv_flow_spec_action_drop.sizeof());
        }
        if (counters != 0) {
            // Specifications follow one another with no padding, so the pointer may be unaligned.
            specs.add(IBV_FLOW_SPEC_ACTION_COUNT(), ibv_flow_spec_counter_action.sizeof())
                    .set(JAVA_LONG_UNALIGNED, ibv_flow_spec_counter_action.counters$offset(), counters);
        }
        MemorySegment attributes = specs.memory;
        ibv_flow_attr.type(attributes, IBV_FLOW_ATTR_NORMAL());
        ibv_flow_attr.size(attributes, (short) specs.size);
        ibv_flow_attr.priority(attributes, (short) rule.priority());
        ibv_flow_attr.num_of_specs(attributes, (byte) specs.count);
        ibv_flow_attr.port(attributes, (byte) port);
        return attributes;
    }

    private void addEthernet(FlowRule rule) {
        MemorySegment spec = add(IBV_FLOW_SPEC_ETH(), ibv_flow_spec_eth.sizeof());
        Filter filter = new Filter(ibv_flow_spec_eth.val(spec), ibv_flow_spec_eth.mask(spec));
        rule.destinationMac().ifPresent(mac -> filter.match(ibv_flow_eth_filter.dst_mac$offset(), mac));
        rule.sourceMac().ifPresent(mac -> filter.match(ibv_flow_eth_filter.src_mac$offset(), mac));
        rule.etherType().ifPresent(type -> filter.match(ibv_flow_eth_filter.ether_type$offset(), type, WHOLE));
        rule.vlan().ifPresent(id -> filter.match(ibv_flow_eth_filter.vlan_tag$offset(), id, VLAN_ID));
    }

    private void addIp(FlowRule rule, IpVersion version) {
        boolean v4 = version == IpVersion.V4;
        MemorySegment spec = v4
                ? add(IBV_FLOW_SPEC_IPV4(), ibv_flow_spec_ipv4.sizeof())
                : add(IBV_FLOW_SPEC_IPV6(), ibv_flow_spec_ipv6.sizeof());
        Filter filter = v4
                ? new Filter(ibv_flow_spec_ipv4.val(spec), ibv_flow_spec_ipv4.mask(spec))
                : new Filter(ibv_flow_spec_ipv6.val(spec), ibv_flow_spec_ipv6.mask(spec));
        rule.source()
                .ifPresent(subnet -> filter.match(
                        v4 ? ibv_flow_ipv4_filter.src_ip$offset() : ibv_flow_ipv6_filter.src_ip$offset(), subnet));
        rule.destination()
                .ifPresent(subnet -> filter.match(
                        v4 ? ibv_flow_ipv4_filter.dst_ip$offset() : ibv_flow_ipv6_filter.dst_ip$offset(), subnet));
    }

    private void addPorts(FlowRule rule, Protocol protocol) {
        MemorySegment spec = add(
                protocol == Protocol.TCP ? IBV_FLOW_SPEC_TCP() : IBV_FLOW_SPEC_UDP(), ibv_flow_spec_tcp_udp.sizeof());
        Filter filter = new Filter(ibv_flow_spec_tcp_udp.val(spec), ibv_flow_spec_tcp_udp.mask(spec));
        rule.sourcePorts().ifPresent(ports -> filter.match(ibv_flow_tcp_udp_filter.src_port$offset(), ports));
        rule.destinationPorts().ifPresent(ports -> filter.match(ibv_flow_tcp_udp_filter.dst_port$offset(), ports));
    }

    /** Every specification starts with a type and a size. */
    private MemorySegment add(int type, long length) {
        MemorySegment spec = memory.asSlice(size, length);
        ibv_flow_spec_action_drop.type(spec, type);
        ibv_flow_spec_action_drop.size(spec, (short) length);
        size += length;
        count++;
        return spec;
    }

    private record Filter(MemorySegment values, MemorySegment masks) {
        void match(long offset, int value, int mask) {
            match(offset, new byte[] {(byte) (value >> 8), (byte) value}, new byte[] {(byte) (mask >> 8), (byte) mask});
        }

        void match(long offset, PortRange block) {
            match(offset, block.first(), WHOLE - (block.last() - block.first()));
        }

        void match(long offset, MacAddress address) {
            match(offset, address.toBytes(), new byte[] {-1, -1, -1, -1, -1, -1});
        }

        void match(long offset, Subnet subnet) {
            match(offset, subnet.address().getAddress(), subnet.mask());
        }

        private void match(long offset, byte[] value, byte[] mask) {
            for (int i = 0; i < value.length; i++) {
                values.set(JAVA_BYTE, offset + i, (byte) (value[i] & mask[i]));
                masks.set(JAVA_BYTE, offset + i, mask[i]);
            }
        }
    }
}
