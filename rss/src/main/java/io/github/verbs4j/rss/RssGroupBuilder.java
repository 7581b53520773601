package io.github.verbs4j.rss;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.CompletionField;
import io.github.verbs4j.Context;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.DeviceAttributes;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.rss.hash.RssKey;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.rss.internal.Buffers;
import io.github.verbs4j.rss.internal.GroupSettings;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The options of a group. Get it from {@link RssGroup#builder}. */
public final class RssGroupBuilder {
    private static final int USUAL_DEPTH = 256;
    private static final int LEAST_DEPTH = 16;

    /** The headers that Linux allows for in working out RoCE's MTU, with Ethernet's own and two VLAN tags. */
    private static final int HEADERS = 128;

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
    private @Nullable TimeSource timeSource;
    private @Nullable DataPath dataPath;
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
        filters.add(RssFilter.check(rule, traffic));
        return this;
    }

    /** What packets tell beyond their bytes; nothing by default. */
    public RssGroupBuilder fields(PacketField... wanted) {
        fields = Set.copyOf(Arrays.asList(wanted));
        return this;
    }

    /** Insists on whose clock gives {@link PacketField#ARRIVAL_TIME}; by default the adapter's if it has one. */
    public RssGroupBuilder timeSource(TimeSource source) {
        timeSource = requireNonNull(source, "source");
        return this;
    }

    /**
     * Insists on a data path for its queues and their senders; by default it is that of any new completion queue.
     *
     * @throws UnsupportedVerbException with the reason, if the device has no such path
     */
    public RssGroupBuilder dataPath(DataPath wanted) {
        domain.context().completionQueue(1).dataPath(requireNonNull(wanted, "wanted"));
        dataPath = wanted;
        return this;
    }

    /** The local port; by default the first that is active. */
    public RssGroupBuilder port(int number) {
        port = Ranges.check(
                "A port number", number, 1, domain.context().attributes().portCount());
        return this;
    }

    /** For datagrams, the GID of the group's address; by default the port's best. */
    public RssGroupBuilder gidIndex(int index) {
        gidIndex = Ranges.check("A GID index", index, 0, 255);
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
        parentDepth = Ranges.check(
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
        int count =
                Ranges.check("The number of queues on " + context, table.queueCount(), 1, engine.maxQueues(context));
        exceptions.keySet().forEach(index -> Ranges.check("The index of a queue", index, 0, count - 1));
        List<RssQueueOptions> queues = IntStream.range(0, count)
                .mapToObj(index -> exceptions.getOrDefault(index, options))
                .toList();
        boolean canShrink = queues.stream().anyMatch(queue -> queue.depth == 0);
        for (int depth = USUAL_DEPTH; ; depth /= 2) {
            try {
                return create(local, queues, depth);
            } catch (VerbsException refused) {
                if (refused.errno() != Errno.ENOMEM.value() || !canShrink || depth == LEAST_DEPTH) {
                    throw refused;
                }
            }
        }
    }

    /**
     * A port's active MTU is RoCE's: the largest power of two, up to 4096, that fits the link's MTU with its headers.
     * Unlike the network interface's, it can be read from any namespace, and is not a VLAN's.
     */
    private static int longestFrame(Mtu active) {
        return active.bytes() >= Mtu.MTU_4096.bytes()
                ? Buffers.LONGEST_FRAME
                : 2 * Math.max(active.bytes(), Mtu.MTU_1024.bytes()) + HEADERS;
    }

    private RssGroup create(int local, List<RssQueueOptions> given, int defaultDepth) {
        Context context = domain.context();
        Mtu mtu = context.port(local).activeMtu();
        int bufferSize = traffic == RssTraffic.DATAGRAMS ? mtu.bytes() : longestFrame(mtu);
        List<GroupSettings.Queue> queues = given.stream()
                .map(queue -> queue.withDefaults(defaultDepth, bufferSize))
                .toList();
        long depths = queues.stream().mapToLong(GroupSettings.Queue::depth).sum();
        int parent = parentDepth != 0 ? parentDepth : Math.clamp(depths, 64, 1024);
        if (engine == RssEngine.SOFTWARE) {
            Ranges.check("The number of buffers in a group", Math.toIntExact(depths + parent), 1, Buffers.MAX_COUNT);
        }
        TimeSource clock = timeSource != null ? timeSource : bestTimeSource(context);
        GroupSettings settings = new GroupSettings(
                domain,
                traffic == RssTraffic.DATAGRAMS,
                local,
                context.port(local).linkLayer(),
                queues,
                completionFields(clock),
                fields.contains(PacketField.CHECKSUM),
                fields.contains(PacketField.ARRIVAL_TIME) && clock == TimeSource.HOST,
                dataPath,
                key,
                hashedPorts,
                parent,
                gidIndex,
                queueKey);
        return new RssGroup(settings, engine, fields, clock, table, List.copyOf(filters));
    }

    private Set<CompletionField> completionFields(TimeSource clock) {
        return fields.stream()
                .flatMap(field -> switch (field) {
                    case TIMESTAMP -> Stream.of(CompletionField.TIMESTAMP);
                    case VLAN -> Stream.of(CompletionField.VLAN);
                    case ARRIVAL_TIME ->
                        clock == TimeSource.HARDWARE ? Stream.of(CompletionField.WALL_CLOCK) : Stream.empty();
                    case CHECKSUM -> Stream.empty();
                })
                .collect(Collectors.toSet());
    }

    /** No attribute tells whether a provider can turn its timestamps into the time of day, so this tries. */
    private TimeSource bestTimeSource(Context context) {
        if (!fields.contains(PacketField.ARRIVAL_TIME) || !context.attributes().supportsTimestamps()) {
            return TimeSource.HOST;
        }
        try {
            context.completionQueue(1)
                    .extended(CompletionField.WALL_CLOCK)
                    .create()
                    .close();
            return TimeSource.HARDWARE;
        } catch (UnsupportedVerbException _) {
            return TimeSource.HOST;
        }
    }

    private Optional<String> missingField(DeviceAttributes device) {
        return fields.stream()
                .sorted()
                .filter(field -> !switch (field) {
                    case TIMESTAMP -> device.supportsTimestamps();
                    case CHECKSUM ->
                        traffic == RssTraffic.ETHERNET && engine == RssEngine.SOFTWARE && device.supportsChecksums();
                    case VLAN -> traffic == RssTraffic.ETHERNET && device.supportsVlanStripping();
                    case ARRIVAL_TIME -> timeSource != TimeSource.HARDWARE || device.supportsTimestamps();
                })
                .findFirst()
                .map(field -> domain.context() + " cannot tell " + field + " for " + traffic + " with the " + engine
                        + " engine.");
    }
}
