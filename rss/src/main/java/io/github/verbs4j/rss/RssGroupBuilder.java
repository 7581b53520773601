package io.github.verbs4j.rss;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.Context;
import io.github.verbs4j.DeviceAttributes;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.rss.hash.RssKey;
import io.github.verbs4j.rss.hash.RssTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** The options of a group. Get it from {@link RssGroup#builder}. */
public final class RssGroupBuilder {
    private static final int FRAME_BUFFER = 2048;

    private final ProtectionDomain domain;
    private final RssTraffic traffic;
    private final RssEngine engine;
    private final Map<Integer, RssQueueOptions> exceptions = new HashMap<>();
    private final List<FlowRule> filters = new ArrayList<>();
    private RssTable table = RssTable.even(1);
    private RssKey key = RssKey.standard();
    private RssQueueOptions options = RssQueueOptions.defaults();
    private Set<Protocol> hashedPorts = Set.of(Protocol.values());
    private Set<PacketField> fields = Set.of();
    private int port;
    private int parentDepth;
    private int gidIndex = -1;
    private int queueKey = QueuePairAddress.DEFAULT_QUEUE_KEY;

    RssGroupBuilder(ProtectionDomain domain, RssTraffic traffic, RssEngine engine) {
        this.domain = requireNonNull(domain, "domain");
        this.traffic = requireNonNull(traffic, "traffic");
        this.engine = requireNonNull(engine, "engine");
    }

    /** This many queues with equal shares, up to {@link RssEngine#maxQueues}; 1 by default. */
    public RssGroupBuilder queues(int count) {
        return table(RssTable.even(count));
    }

    /** As many queues as {@code shares} is for, with its shares. */
    public RssGroupBuilder table(RssTable shares) {
        table = requireNonNull(shares, "shares");
        return this;
    }

    /** The sizes of every queue that is given none of its own. */
    public RssGroupBuilder eachQueue(RssQueueOptions sizes) {
        options = requireNonNull(sizes, "sizes");
        return this;
    }

    /** The sizes of one queue. */
    public RssGroupBuilder queue(int index, RssQueueOptions sizes) {
        exceptions.put(index, requireNonNull(sizes, "sizes"));
        return this;
    }

    /** The key of the hash; {@link RssKey#standard} by default. */
    public RssGroupBuilder key(RssKey secret) {
        key = requireNonNull(secret, "key");
        return this;
    }

    /**
     * The protocols whose ports are hashed with the addresses; both by default. Leaving UDP out keeps its fragments in
     * order.
     */
    public RssGroupBuilder hashPortsOf(Protocol... protocols) {
        hashedPorts = Set.copyOf(Arrays.asList(protocols));
        return this;
    }

    /**
     * Takes the Ethernet frames that {@code rule} matches, away from the host too; or if it drops, never takes them.
     * With no filter, a group takes only the multicast groups that it joins.
     */
    public RssGroupBuilder filter(FlowRule rule) {
        if (traffic != RssTraffic.ETHERNET || rule.priority() != 0 || rule.tag().isPresent()) {
            throw new IllegalArgumentException(
                    "A filter is for Ethernet frames, and has no priority or tag, which the group sets itself: "
                            + rule);
        }
        filters.add(rule);
        return this;
    }

    /** What packets tell beyond their bytes; nothing by default. */
    public RssGroupBuilder fields(PacketField... wanted) {
        fields = Set.copyOf(Arrays.asList(wanted));
        return this;
    }

    /** The local port; by default the first that is active. */
    public RssGroupBuilder port(int number) {
        port = RssQueueOptions.check(
                "A port number", number, 1, domain.context().attributes().portCount());
        return this;
    }

    /** For datagrams, the GID of the group's address; by default the port's best. */
    public RssGroupBuilder gidIndex(int index) {
        gidIndex = RssQueueOptions.check("A GID index", index, 0, 255);
        return this;
    }

    /** For datagrams, the Q_Key that they must carry; {@link QueuePairAddress#DEFAULT_QUEUE_KEY} by default. */
    public RssGroupBuilder queueKey(int value) {
        queueKey = value;
        return this;
    }

    /**
     * For the software engine, how many packets can arrive between two polls; by default the queues' depths together,
     * from 64 to 1024.
     */
    public RssGroupBuilder parentDepth(int packets) {
        parentDepth = RssQueueOptions.check(
                "The parent's depth", packets, 1, domain.context().attributes().maxQueueDepth());
        return this;
    }

    /**
     * Makes the group, whole or not at all. Traffic starts once every queue has its buffers.
     *
     * @throws UnsupportedVerbException if the port lacks the engine or a field
     */
    public RssGroup create() {
        Context context = domain.context();
        int local = port != 0 ? port : context.defaultPort().number();
        Optional<String> obstacle =
                engine.whyUnavailable(context, local, traffic).or(() -> missingField(context.attributes()));
        if (obstacle.isPresent()) {
            throw new UnsupportedVerbException("ibv_create_qp", obstacle.get());
        }
        int count = RssQueueOptions.check(
                "The number of queues on " + context, table.queueCount(), 1, engine.maxQueues(context));
        exceptions.keySet().forEach(index -> RssQueueOptions.check("The index of a queue", index, 0, count - 1));
        int bufferSize = traffic == RssTraffic.DATAGRAMS
                ? context.port(local).activeMtu().bytes()
                : FRAME_BUFFER;
        List<RssQueueOptions> queues = IntStream.range(0, count)
                .mapToObj(index -> exceptions.getOrDefault(index, options).orBufferSize(bufferSize))
                .toList();
        int parent = parentDepth != 0
                ? parentDepth
                : Math.clamp(queues.stream().mapToLong(queue -> queue.depth).sum(), 64, 1024);
        return new RssGroup(
                new Plan(
                        domain,
                        traffic,
                        local,
                        context.port(local).linkLayer(),
                        queues,
                        List.copyOf(filters),
                        fields,
                        key,
                        table,
                        hashedPorts,
                        parent,
                        gidIndex,
                        queueKey),
                engine);
    }

    private Optional<String> missingField(DeviceAttributes device) {
        return fields.stream()
                .sorted()
                .filter(field -> !switch (field) {
                    case TIMESTAMP -> device.supportsTimestamps();
                    case CHECKSUM ->
                        traffic == RssTraffic.ETHERNET && engine == RssEngine.SOFTWARE && device.supportsChecksums();
                    case VLAN -> traffic == RssTraffic.ETHERNET && device.supportsVlanStripping();
                })
                .findFirst()
                .map(field -> domain.context() + " cannot tell " + field + " for " + traffic + " with the " + engine
                        + " engine.");
    }
}
