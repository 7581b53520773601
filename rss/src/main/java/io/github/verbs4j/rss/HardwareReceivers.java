package io.github.verbs4j.rss;

import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.IndirectionTable;
import io.github.verbs4j.ReceiveQueueBuilder;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.RssQueuePair;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.WorkQueue;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.HashField;
import io.github.verbs4j.flow.IpVersion;
import io.github.verbs4j.flow.Protocol;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A work queue for each queue, one table, and an RSS queue pair over it for each kind of traffic, since mlx5 hashes
 * only one IP version and one protocol in each. A filter becomes a rule for every kind that it could match, the most
 * specific first.
 */
final class HardwareReceivers implements Receivers {
    private static final int EINVAL = 22;

    private final Plan plan;
    private final ResourceGroup resources;
    private final List<HardwareFeed> feeds = new ArrayList<>();
    private final IndirectionTable table;
    private final Flows flows;
    private final Map<Set<HashField>, RssQueuePair> hashing = new HashMap<>();
    private final Map<Integer, RssQueuePair> direct = new HashMap<>();

    HardwareReceivers(Plan plan, ResourceGroup resources) {
        this.plan = plan;
        this.resources = resources;
        flows = new Flows(plan, resources);
        List<CompletionQueue> completions = IntStream.range(0, plan.queues().size())
                .mapToObj(index -> Plan.forQueue(
                        index,
                        () -> resources.adopt(
                                plan.createCompletionQueue(plan.queues().get(index).depth))))
                .toList();
        for (CompletionQueue queue : completions) {
            int index = feeds.size();
            feeds.add(Plan.forQueue(
                    index, () -> createFeed(new Inbox(index, plan.queues().get(index)), queue)));
        }
        table = createTable(IntStream.range(0, plan.table().size()).map(plan.table()::queueFor));
    }

    private HardwareFeed createFeed(Inbox inbox, CompletionQueue completions) {
        ReceiveQueueBuilder<WorkQueue> builder = plan.domain()
                .workQueue()
                .depth(inbox.options.depth)
                .maxScatter(inbox.options.pieces.length)
                .completions(completions);
        if (plan.fields().contains(PacketField.VLAN)) {
            builder.stripVlan();
        }
        return new HardwareFeed(plan, resources, resources.adopt(builder.create()), inbox);
    }

    private IndirectionTable createTable(IntStream queues) {
        return resources.adopt(plan.domain()
                .createIndirectionTable(
                        queues.mapToObj(index -> feeds.get(index).queue).toList()));
    }

    @Override
    public Inbox inbox(int queue) {
        return feeds.get(queue).inbox;
    }

    @Override
    public Feed feed(int queue) {
        return feeds.get(queue);
    }

    @Override
    public Optional<UdQueuePair> datagramPair() {
        return Optional.empty();
    }

    @Override
    public void start() {
        feeds.forEach(Feed::settle);
        // Every queue pair is made before the first rule, so that no traffic comes to a group that then fails to start.
        List<Map<FlowRule, RssQueuePair>> rules =
                flows.filters().stream().map(this::rulesFor).toList();
        rules.forEach(filter -> filter.forEach((rule, pair) -> flows.add(rule, pair::createFlow)));
    }

    @Override
    public void join(InetAddress group, OptionalInt queue, RssMembership membership) {
        FlowRule filter = flows.announce(group, membership);
        Map<FlowRule, RssQueuePair> rules = queue.isPresent()
                ? Map.of(filter.withPriority(Flows.PINNED), pairFor(queue.getAsInt()))
                : rulesFor(filter);
        rules.forEach((rule, pair) -> membership.onLeaving(flows.add(rule, pair::createFlow)));
    }

    private Map<FlowRule, RssQueuePair> rulesFor(FlowRule filter) {
        if (filter.drops()) {
            return Map.of(filter.withPriority(Flows.DROP), pairFor(plan.table().queueFor(0)));
        }
        Map<FlowRule, RssQueuePair> rules = new LinkedHashMap<>();
        for (IpVersion version : IpVersion.values()) {
            int etherType = version == IpVersion.V4 ? Steering.IPV4 : Steering.IPV6;
            if (filter.ipVersion().orElse(version) != version
                    || filter.etherType().orElse(etherType) != etherType) {
                continue;
            }
            FlowRule narrowed = filter.withIpVersion(version);
            for (Protocol protocol : plan.hashedPorts()) {
                if (filter.protocol().orElse(protocol) == protocol) {
                    rules.put(
                            narrowed.withProtocol(protocol).withPriority(Flows.BY_PORTS),
                            pairFor(fields(version, protocol)));
                }
            }
            if (filter.protocol().filter(plan.hashedPorts()::contains).isEmpty()) {
                rules.put(narrowed.withPriority(Flows.BY_ADDRESSES), pairFor(fields(version, null)));
            }
        }
        if (filter.ipVersion().isEmpty() && filter.protocol().isEmpty()) {
            rules.put(filter.withPriority(Flows.UNHASHED), pairFor(plan.table().queueFor(0)));
        }
        return rules;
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

    private synchronized RssQueuePair pairFor(Set<HashField> fields) {
        try {
            return hashing.computeIfAbsent(fields, _ -> createPair(table, fields));
        } catch (VerbsException e) {
            if (e.errno() != EINVAL || plan.table().size() == feeds.size()) {
                throw e;
            }
            throw new UnsupportedVerbException(
                    e.verb(),
                    plan.domain().context() + " refused " + plan.table()
                            + ". Some adapters, such as mlx4, take each queue just once, "
                            + "so no weights and a number of queues that is a power of two.");
        }
    }

    /** A queue pair that hashes nothing, over a table of one queue. */
    private synchronized RssQueuePair pairFor(int queue) {
        return direct.computeIfAbsent(queue, _ -> createPair(createTable(IntStream.of(queue)), Set.of()));
    }

    private RssQueuePair createPair(IndirectionTable over, Set<HashField> fields) {
        return resources.adopt(over.createRssQueuePair(plan.port(), plan.key().toBytes(), fields));
    }
}
