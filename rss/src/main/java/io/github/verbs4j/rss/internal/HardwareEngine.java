package io.github.verbs4j.rss.internal;

import io.github.verbs4j.CompletionField;
import io.github.verbs4j.IndirectionTable;
import io.github.verbs4j.ReceiveQueueBuilder;
import io.github.verbs4j.Resource;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.RssQueuePair;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.WorkQueue;
import io.github.verbs4j.Worker;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.HashField;
import io.github.verbs4j.flow.IpVersion;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Undo;
import io.github.verbs4j.rss.hash.RssTable;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A work queue for each queue, one table, and an RSS queue pair over it for each kind of traffic, since mlx5 hashes
 * only one IP version and one protocol in each. A filter becomes a rule for every kind that it could match, the most
 * specific first.
 */
public final class HardwareEngine implements Engine {
    private static final int IPV4 = 0x0800;
    private static final int IPV6 = 0x86dd;

    /** A table on the device, and the queue pairs over it, which are made as rules need them. */
    private final class DeviceTable {
        final RssTable table;
        final IndirectionTable onDevice;

        private final Map<Set<HashField>, RssQueuePair> pairs = new HashMap<>();

        DeviceTable(RssTable table) {
            this.table = table;
            onDevice = createTable(IntStream.range(0, table.size()).map(table::queueFor));
        }

        RssQueuePair pairFor(Set<HashField> fields) {
            try {
                return pairs.computeIfAbsent(fields, _ -> createPair(onDevice, fields));
            } catch (VerbsException e) {
                if (e.errno() != Errno.EINVAL.value() || table.size() == rings.size()) {
                    throw e;
                }
                throw new UnsupportedVerbException(
                        e.verb(),
                        settings.domain().context() + " refused " + table
                                + ". Some adapters, such as mlx4, take each queue just once, "
                                + "so no weights and a number of queues that is a power of two.");
            }
        }
    }

    private final GroupSettings settings;
    private final ResourceGroup resources;
    private final List<DedicatedRing> rings;
    private final Map<Integer, RssQueuePair> pairsOfOneQueue = new HashMap<>();
    private final Flows flows;
    private final boolean hashesIpv6;
    private DeviceTable current;

    public HardwareEngine(GroupSettings settings, ResourceGroup resources, RssTable table) {
        this.settings = settings;
        this.resources = resources;
        // Resources close newest first, and the work queues must go before any of these.
        List<Worker> workers = IntStream.range(0, settings.queues().size())
                .mapToObj(index -> GroupSettings.forQueue(
                        index,
                        () -> resources.adopt(settings.createWorker(
                                settings.queues().get(index).depth()))))
                .toList();
        rings = IntStream.range(0, workers.size())
                .mapToObj(index -> GroupSettings.forQueue(index, () -> createRing(index, workers.get(index))))
                .toList();
        current = new DeviceTable(table);
        flows = new Flows(settings, resources, pairFor(0));
        hashesIpv6 = settings.domain().context().attributes().hashFields().contains(HashField.SOURCE_IPV6)
                && flows.takesIpv6(pairFor(0));
    }

    private DedicatedRing createRing(int index, Worker worker) {
        GroupSettings.Queue sizes = settings.queues().get(index);
        // A frame that does not fit its receive fails the work queue, which then drops the frames behind it.
        boolean overflows = sizes.bufferSize() < Buffers.LONGEST_FRAME;
        ReceiveQueueBuilder<WorkQueue> builder = settings.domain()
                .workQueue()
                .depth(sizes.depth())
                .maxScatter(sizes.pieces().size() + (overflows ? 1 : 0))
                .worker(worker);
        if (settings.fields().contains(CompletionField.VLAN)) {
            builder.stripVlan();
        }
        WorkQueue queue = resources.adopt(builder.create());
        Buffers buffers = new Buffers(settings, resources, sizes.depth(), sizes.pieces(), overflows);
        return new DedicatedRing(resources, worker, queue, buffers, new Inbox(index, sizes));
    }

    private IndirectionTable createTable(IntStream queues) {
        return resources.adopt(settings.domain()
                .createIndirectionTable(
                        queues.mapToObj(index -> rings.get(index).queue).toList()));
    }

    @Override
    public List<ReceiveRing> rings() {
        return List.copyOf(rings);
    }

    @Override
    public Optional<UdQueuePair> datagramPair() {
        return Optional.empty();
    }

    @Override
    public void setRules(Steering steering) {
        DeviceTable old = current;
        if (steering.table.equals(old.table)) {
            flows.set(rulesFor(steering, old));
            return;
        }
        try (Undo undo = new Undo()) {
            DeviceTable next = undo.acquire(() -> new DeviceTable(steering.table), made -> made.onDevice.close());
            flows.set(rulesFor(steering, next));
            current = undo.keep(next);
        }
        old.onDevice.close();
    }

    /** This makes every queue pair that they need, so that no traffic comes to a group that then fails to start. */
    private Map<FlowRule, Resource> rulesFor(Steering steering, DeviceTable over) {
        Map<FlowRule, Resource> rules = new LinkedHashMap<>();
        for (SteeringRule each : steering.rules) {
            if (each.rule.drops()) {
                rules.put(each.rule.withPriority(Flows.DROP), pairFor(0));
            } else if (each.queue != SteeringRule.HASHED) {
                rules.put(each.rule.withPriority(Flows.PINNED), pairFor(each.queue));
            } else {
                addHashing(each.rule, over, rules);
            }
        }
        return rules;
    }

    private void addHashing(FlowRule filter, DeviceTable over, Map<FlowRule, Resource> rules) {
        // Frames that are not IP, or not whole, cannot be hashed.
        boolean someUnhashed = filter.ipVersion().isEmpty() && filter.protocol().isEmpty();
        for (IpVersion version : IpVersion.values()) {
            int etherType = version == IpVersion.V4 ? IPV4 : IPV6;
            if (filter.ipVersion().orElse(version) != version
                    || filter.etherType().orElse(etherType) != etherType) {
                continue;
            }
            if (version == IpVersion.V6 && !hashesIpv6) {
                someUnhashed = true;
                continue;
            }
            FlowRule narrowed = filter.withIpVersion(version);
            for (Protocol protocol : settings.hashedPorts()) {
                if (filter.protocol().orElse(protocol) == protocol) {
                    rules.put(
                            narrowed.withProtocol(protocol).withPriority(Flows.BY_PORTS),
                            over.pairFor(fields(version, protocol)));
                }
            }
            if (filter.protocol().filter(settings.hashedPorts()::contains).isEmpty()) {
                rules.put(narrowed.withPriority(Flows.BY_ADDRESSES), over.pairFor(fields(version, null)));
            }
        }
        if (someUnhashed) {
            rules.put(filter.withPriority(Flows.UNHASHED), pairFor(over.table.queueFor(0)));
        }
    }

    private static Set<HashField> fields(IpVersion version, @Nullable Protocol protocol) {
        Set<HashField> fields = version == IpVersion.V4
                ? EnumSet.of(HashField.SOURCE_IPV4, HashField.DESTINATION_IPV4)
                : EnumSet.of(HashField.SOURCE_IPV6, HashField.DESTINATION_IPV6);
        if (protocol != null) {
            fields.addAll(
                    protocol == Protocol.TCP
                            ? Set.of(HashField.SOURCE_TCP_PORT, HashField.DESTINATION_TCP_PORT)
                            : Set.of(HashField.SOURCE_UDP_PORT, HashField.DESTINATION_UDP_PORT));
        }
        return fields;
    }

    /** A queue pair that hashes nothing, over a table of one queue. */
    private RssQueuePair pairFor(int queue) {
        return pairsOfOneQueue.computeIfAbsent(queue, _ -> createPair(createTable(IntStream.of(queue)), Set.of()));
    }

    private RssQueuePair createPair(IndirectionTable over, Set<HashField> fields) {
        return resources.adopt(
                over.createRssQueuePair(settings.port(), settings.key().toBytes(), fields));
    }

    @Override
    public void steerBy(Steering steering) {}

    @Override
    public boolean hashesIpv6() {
        return hashesIpv6;
    }

    @Override
    public OptionalLong matched() {
        return flows.matched();
    }
}
