package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_LINK_LAYER_ETHERNET;
import static io.github.verbs4j.bindings.generated.Constants.IBV_LINK_LAYER_INFINIBAND;
import static io.github.verbs4j.bindings.generated.Constants.IBV_LINK_LAYER_UNSPECIFIED;
import static io.github.verbs4j.bindings.generated.Constants.IBV_PORT_ACTIVE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_PORT_ACTIVE_DEFER;
import static io.github.verbs4j.bindings.generated.Constants.IBV_PORT_ARMED;
import static io.github.verbs4j.bindings.generated.Constants.IBV_PORT_DOWN;
import static io.github.verbs4j.bindings.generated.Constants.IBV_PORT_INIT;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPF_GRH_REQUIRED;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.generated.ibv_gid_entry;
import io.github.verbs4j.bindings.generated.ibv_port_attr;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.Sysfs;
import io.github.verbs4j.internal.gid.GidRanking;
import io.github.verbs4j.internal.gid.GidTable;
import io.github.verbs4j.internal.gid.LocalGid;
import io.github.verbs4j.internal.structs.Mtus;
import io.github.verbs4j.internal.support.Ranges;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A port and its GID table at one moment: {@code struct ibv_port_attr}. Get it from {@link Context#port}. */
public final class Port {
    /** The logical state of a link: {@code enum ibv_port_state}. */
    public enum State {
        /** No link. */
        DOWN,
        /** A link that no subnet manager has configured. */
        INIT,
        /** Configured, not yet active. */
        ARMED,
        /** Carrying traffic. */
        ACTIVE,
        /** Recovering from an error. */
        ACTIVE_DEFER,
        /** Anything else. */
        UNKNOWN
    }

    /** What its GID table sees of this port. */
    private final class TableOwner implements GidTable.Owner {
        @Override
        public int number() {
            return number;
        }

        @Override
        public boolean isEthernet() {
            return linkLayer() == LinkLayer.ETHERNET;
        }

        @Override
        public boolean requiresGlobalRoute() {
            return Port.this.requiresGlobalRoute();
        }

        @Override
        public Optional<String> interfaceName(int index) {
            return Port.this.interfaceName(index);
        }

        @Override
        public String toString() {
            return Port.this.toString();
        }
    }

    final GidTable gidTable;

    private final Context context;
    private final int number;
    private final MemorySegment attributes;
    private final List<GidEntry> gids;

    private Port(Context context, int number, @Nullable Port earlier) {
        this.context = context;
        this.number = number;
        attributes = ibv_port_attr.allocate(Arena.ofAuto());
        Errors.check(InlineVerbs.queryPort(context.handle, number, attributes), "ibv_query_port", context);
        gidTable = earlier == null ? new GidTable(new TableOwner(), queryGids()) : earlier.gidTable;
        gids = earlier == null ? publicEntries() : earlier.gids;
    }

    /** Call it within a call on the context's lifetime. */
    static Port query(Context context, int number) {
        return new Port(context, number, null);
    }

    private List<LocalGid> queryGids() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment table = ibv_gid_entry.allocateArray(
                    Math.max(1L, gidTableLength()) * context.attributes().portCount(), arena);
            long count = Errors.check(Ibv.queryGidTable(context.handle, table), "ibv_query_gid_table", context);
            List<LocalGid> entries = new ArrayList<>();
            for (long i = 0; i < count; i++) {
                MemorySegment entry = ibv_gid_entry.asSlice(table, i);
                if (ibv_gid_entry.port_num(entry) == number) {
                    entries.add(new LocalGid(
                            ibv_gid_entry.gid_index(entry),
                            Gid.of(ibv_gid_entry.gid(entry).toArray(JAVA_BYTE)),
                            context.provider.transport(
                                    context.device().transport(ibv_gid_entry.gid_type(entry), linkLayer())),
                            ibv_gid_entry.ndev_ifindex(entry)));
                }
            }
            return entries;
        }
    }

    private List<GidEntry> publicEntries() {
        List<GidEntry> entries = new ArrayList<>();
        for (LocalGid entry : gidTable.entries()) {
            entries.add(new GidEntry(this, entry));
        }
        return List.copyOf(entries);
    }

    private GidEntry publicEntry(LocalGid entry) {
        return gids.get(gidTable.entries().indexOf(entry));
    }

    /** Queries the attributes again, since no event tells of a change of MTU. It keeps the same GID table. */
    Port refreshed() {
        return context.lifetime.call(() -> new Port(context, number, this));
    }

    /** Its number, from 1. */
    public int number() {
        return number;
    }

    /** The state of the link. */
    public State state() {
        return Map.of(
                        IBV_PORT_DOWN(),
                        State.DOWN,
                        IBV_PORT_INIT(),
                        State.INIT,
                        IBV_PORT_ARMED(),
                        State.ARMED,
                        IBV_PORT_ACTIVE(),
                        State.ACTIVE,
                        IBV_PORT_ACTIVE_DEFER(),
                        State.ACTIVE_DEFER)
                .getOrDefault(ibv_port_attr.state(attributes), State.UNKNOWN);
    }

    /** Whether it can carry traffic. */
    public boolean isActive() {
        return state() == State.ACTIVE;
    }

    /** What it is plugged into. */
    public LinkLayer linkLayer() {
        // Old InfiniBand drivers leave it unspecified, and so does EFA.
        return Map.of(
                        IBV_LINK_LAYER_UNSPECIFIED(),
                        context.device().hasConnectionManager() ? LinkLayer.INFINIBAND : LinkLayer.UNKNOWN,
                        IBV_LINK_LAYER_INFINIBAND(),
                        LinkLayer.INFINIBAND,
                        IBV_LINK_LAYER_ETHERNET(),
                        LinkLayer.ETHERNET)
                .getOrDefault(Byte.toUnsignedInt(ibv_port_attr.link_layer(attributes)), LinkLayer.UNKNOWN);
    }

    /** The MTU in use. */
    public Mtu activeMtu() {
        return Mtus.ofCode(ibv_port_attr.active_mtu(attributes));
    }

    /** The largest MTU that it could use. */
    public Mtu maxMtu() {
        return Mtus.ofCode(ibv_port_attr.max_mtu(attributes));
    }

    /** The size of the largest message: {@code max_msg_sz}. */
    public long maxMessageSize() {
        return Integer.toUnsignedLong(ibv_port_attr.max_msg_sz(attributes));
    }

    /** Its address in an InfiniBand subnet, or 0: {@code lid}. */
    public int lid() {
        return Short.toUnsignedInt(ibv_port_attr.lid(attributes));
    }

    /** How many low bits of its LID are free: {@code lmc}. */
    public int lidMaskCount() {
        return Byte.toUnsignedInt(ibv_port_attr.lmc(attributes));
    }

    /** The subnet manager's address: {@code sm_lid}. */
    public int subnetManagerLid() {
        return Short.toUnsignedInt(ibv_port_attr.sm_lid(attributes));
    }

    /** The service level to the subnet manager: {@code sm_sl}. */
    public int subnetManagerServiceLevel() {
        return Byte.toUnsignedInt(ibv_port_attr.sm_sl(attributes));
    }

    /** The n of 4.096 µs × 2^n that a packet may take: {@code subnet_timeout}. */
    public int subnetTimeout() {
        return Byte.toUnsignedInt(ibv_port_attr.subnet_timeout(attributes));
    }

    /** The size of the GID table: {@code gid_tbl_len}. */
    public int gidTableLength() {
        return ibv_port_attr.gid_tbl_len(attributes);
    }

    /** The size of the P_Key table: {@code pkey_tbl_len}. */
    public int partitionKeyTableLength() {
        return Short.toUnsignedInt(ibv_port_attr.pkey_tbl_len(attributes));
    }

    /** Packets dropped for their P_Key: {@code bad_pkey_cntr}. */
    public int badPartitionKeyCount() {
        return ibv_port_attr.bad_pkey_cntr(attributes);
    }

    /** Datagrams dropped for their Q_Key: {@code qkey_viol_cntr}. */
    public int queueKeyViolationCount() {
        return ibv_port_attr.qkey_viol_cntr(attributes);
    }

    /** The feature bits as C has them: {@code port_cap_flags}. */
    public int capabilityFlags() {
        return ibv_port_attr.port_cap_flags(attributes);
    }

    /** The number of virtual lanes, in InfiniBand's code: {@code max_vl_num}. */
    public int virtualLanesCode() {
        return Byte.toUnsignedInt(ibv_port_attr.max_vl_num(attributes));
    }

    /** The number of lanes, in InfiniBand's code: {@code active_width}. */
    public int widthCode() {
        return Byte.toUnsignedInt(ibv_port_attr.active_width(attributes));
    }

    /** The speed of a lane, in InfiniBand's code: {@code active_speed}. */
    public int speedCode() {
        return Byte.toUnsignedInt(ibv_port_attr.active_speed(attributes));
    }

    /** The physical state, in InfiniBand's code: {@code phys_state}. */
    public int physicalStateCode() {
        return Byte.toUnsignedInt(ibv_port_attr.phys_state(attributes));
    }

    /** The entries of the GID table that are in use: {@code ibv_query_gid_table}. */
    public List<GidEntry> gids() {
        return gids;
    }

    /** The transports that its GIDs offer. */
    public Set<Transport> transports() {
        return gidTable.transports();
    }

    /**
     * The GID that is used unless another is asked for: one of this network namespace before another's, then RoCE v2
     * before v1, routable before link-local, and IPv4 before IPv6.
     */
    public Optional<GidEntry> defaultGid() {
        return gidTable.ranking().best(null).map(this::publicEntry);
    }

    /**
     * The GID to reach {@code peer} from, on a port with addresses in several subnets: one in the peer's subnet, or
     * else the best of its IP version. Give its index to {@link QueuePairBuilder#gidIndex}.
     */
    public Optional<GidEntry> gidFor(InetAddress peer) {
        return gidTable.ranking().bestFor(Gid.of(peer), null).map(this::publicEntry);
    }

    /** Reads the name of its network interface: that of the default GID or, with RoCE off, the adapter's own. */
    public Optional<String> networkInterface() {
        return defaultGid().flatMap(GidEntry::networkInterface).or(() -> {
            Path folder = context.device().sysfs().resolve("device", "net");
            return Sysfs.list(folder).stream()
                    .filter(name -> isOwnInterface(folder.resolve(name)))
                    .findFirst();
        });
    }

    /** Reads the Ethernet address of that interface. Nothing if it has none, as on InfiniBand. */
    public Optional<MacAddress> macAddress() {
        // A VLAN's interface, or the one under Soft-RoCE, is not among the adapter's own.
        return networkInterface().stream()
                .flatMap(name -> Stream.of(
                        context.device().sysfs().resolve("device", "net", name, "address"),
                        Sysfs.root().resolve("class", "net", name, "address")))
                .flatMap(file -> Sysfs.read(file).stream())
                .filter(text -> text.matches("\\p{XDigit}{2}(:\\p{XDigit}{2}){5}"))
                .map(MacAddress::parse)
                .findFirst();
    }

    /** Its IP addresses in this network namespace: those of its RoCE GIDs, or with none those of its interface. */
    public List<InetAddress> ipAddresses() {
        return Collections.disjoint(transports(), Set.of(Transport.ROCE_V1, Transport.ROCE_V2))
                ? networkInterface().map(GidRanking::addressesOf).orElse(List.of())
                : gidTable.ranking().ownAddresses();
    }

    /** In switchdev mode an adapter also lists a representor for each virtual function, named like {@code pf0vf1}. */
    private boolean isOwnInterface(Path folder) {
        return Sysfs.read(folder.resolve("dev_port")).equals(Optional.of(Integer.toString(number - 1)))
                && !Sysfs.read(folder.resolve("phys_port_name")).orElse("").contains("pf");
    }

    /**
     * The best GID of one transport.
     *
     * @throws UnsupportedVerbException if there is none, naming what is on offer
     */
    public GidEntry gid(Transport transport) {
        return publicEntry(gidTable.choose(-1, requireNonNull(transport, "transport")));
    }

    /** The GID at an index of the table. */
    public GidEntry gid(int index) {
        return publicEntry(gidTable.choose(Ranges.check("A GID index", index, 0, Integer.MAX_VALUE), null));
    }

    /** Reads the P_Key table now: {@code ibv_query_pkey}. */
    public List<Integer> partitionKeys() {
        return context.lifetime.call(this::queryPartitionKeys);
    }

    private List<Integer> queryPartitionKeys() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment key = arena.allocate(JAVA_SHORT);
            List<Integer> keys = new ArrayList<>();
            for (int index = 0; index < partitionKeyTableLength(); index++) {
                Errors.check(Ibv.queryPkey(context.handle, number, index, key), "ibv_query_pkey", this);
                keys.add(Short.toUnsignedInt(Short.reverseBytes(key.get(JAVA_SHORT, 0))));
            }
            return List.copyOf(keys);
        }
    }

    /** Reads the kernel's counters for the port now, the standard ones and the driver's, by their names in sysfs. */
    public Map<String, Long> counters() {
        Map<String, Long> counters = new TreeMap<>();
        for (String group : List.of("counters", "hw_counters")) {
            Path folder = sysfs().resolve(group);
            for (String name : Sysfs.list(folder)) {
                Sysfs.read(folder.resolve(name))
                        .filter(text -> text.matches("\\d{1,20}") && !name.equals("lifespan"))
                        .ifPresent(text -> counters.put(name, Long.parseUnsignedLong(text)));
            }
        }
        return Collections.unmodifiableMap(counters);
    }

    private Path sysfs() {
        return context.device().sysfs().resolve("ports", Integer.toString(number));
    }

    /** Whether it is active and has a GID of this network namespace, without which it carries only raw frames. */
    boolean isAddressed() {
        return isActive() && gidTable.ranking().hasOwn();
    }

    Optional<String> interfaceName(int gidIndex) {
        return Sysfs.read(sysfs().resolve("gid_attrs", "ndevs", Integer.toString(gidIndex)));
    }

    boolean requiresGlobalRoute() {
        return linkLayer() != LinkLayer.INFINIBAND || (ibv_port_attr.flags(attributes) & IBV_QPF_GRH_REQUIRED()) != 0;
    }

    @Override
    public String toString() {
        return context + " port " + number;
    }
}
