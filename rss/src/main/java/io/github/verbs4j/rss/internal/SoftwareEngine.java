package io.github.verbs4j.rss.internal;

import io.github.verbs4j.CompletionField;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.Resource;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.Worker;
import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.flow.FlowRule;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One raw packet or UD queue pair, and one pool of buffers, for all queues. */
public final class SoftwareEngine implements Engine {
    /** Room for Ethernet, two VLAN tags, IPv4 with every option, and TCP: all that steering reads. */
    private static final int HEADERS = 128;

    private final QueuePair pair;
    private final SharedRing ring;

    /** Null for datagrams, which need no rules. */
    private final @Nullable Flows flows;

    public SoftwareEngine(GroupSettings settings, ResourceGroup resources, Steering steering) {
        List<Inbox> inboxes = IntStream.range(0, settings.queues().size())
                .mapToObj(index -> new Inbox(index, settings.queues().get(index)))
                .toList();
        boolean datagrams = settings.datagrams();
        int depth = settings.parentDepth();
        // No datagram is over the MTU. A frame can be of any length, and one that did not fit would fail every queue.
        int size = datagrams
                ? RouteHeader.BYTES
                        + settings.domain()
                                .context()
                                .port(settings.port())
                                .activeMtu()
                                .bytes()
                : inboxes.stream().mapToInt(inbox -> inbox.bufferSize).reduce(HEADERS, Math::max);
        int count = depth
                + settings.queues().stream()
                        .mapToInt(GroupSettings.Queue::depth)
                        .sum();
        Buffers buffers = new Buffers(settings, resources, count, List.of(size), !datagrams);
        Worker worker = resources.adopt(settings.createWorker(depth));
        pair = resources.adopt((datagrams ? datagramPair(settings, resources) : rawPair(settings))
                .port(settings.port())
                .receiveDepth(depth)
                .receiveCompletions(worker.completionQueue())
                .create());
        ring = new SharedRing(resources, worker, pair, buffers, inboxes, steering);
        flows = datagrams ? null : new Flows(settings, resources, pair);
    }

    private static QueuePairBuilder<UdQueuePair> datagramPair(GroupSettings settings, ResourceGroup resources) {
        int sends = settings.queues().stream()
                .mapToInt(GroupSettings.Queue::sendDepth)
                .sum();
        QueuePairBuilder<UdQueuePair> builder = settings.withSendDepth(
                settings.domain().udQueuePair().queueKey(settings.queueKey()), Math.max(1, sends), resources);
        return settings.gidIndex() < 0 ? builder : builder.gidIndex(settings.gidIndex());
    }

    private static QueuePairBuilder<RawPacketQueuePair> rawPair(GroupSettings settings) {
        QueuePairBuilder<RawPacketQueuePair> builder =
                settings.domain().rawPacketQueuePair().sendDepth(1).maxScatter(2);
        return settings.fields().contains(CompletionField.VLAN) ? builder.stripVlan() : builder;
    }

    @Override
    public List<ReceiveRing> rings() {
        return List.of(ring);
    }

    @Override
    public Optional<UdQueuePair> datagramPair() {
        return pair instanceof UdQueuePair datagrams ? Optional.of(datagrams) : Optional.empty();
    }

    @Override
    public void setRules(Steering steering) {
        if (flows != null) {
            Map<FlowRule, Resource> wanted = new LinkedHashMap<>();
            for (SteeringRule each : steering.rules) {
                wanted.put(each.rule.withPriority(each.rule.drops() ? Flows.DROP : Flows.UNHASHED), pair);
            }
            flows.set(wanted);
        }
    }

    @Override
    public void steerBy(Steering steering) {
        ring.collectThen(() -> ring.steering = steering);
    }

    @Override
    public boolean hashesIpv6() {
        return true;
    }

    @Override
    public OptionalLong matched() {
        return flows == null ? OptionalLong.empty() : flows.matched();
    }
}
