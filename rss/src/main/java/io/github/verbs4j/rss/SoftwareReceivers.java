package io.github.verbs4j.rss;

import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.flow.FlowRule;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** One raw packet or UD queue pair, and one pool of buffers, for all queues. */
final class SoftwareReceivers implements Receivers {
    private final ResourceGroup resources;
    private final QueuePair pair;
    private final List<Inbox> inboxes;
    private final SoftwareFeed feed;
    private final Flows flows;

    SoftwareReceivers(Plan plan, ResourceGroup resources, Steering steering) {
        this.resources = resources;
        flows = new Flows(plan, resources);
        inboxes = IntStream.range(0, plan.queues().size())
                .mapToObj(index -> new Inbox(index, plan.queues().get(index)))
                .toList();
        boolean datagrams = plan.traffic() == RssTraffic.DATAGRAMS;
        // No datagram is over the MTU, so none can fail the queue pair.
        int size = datagrams
                ? RouteHeader.BYTES
                        + plan.domain().context().port(plan.port()).activeMtu().bytes()
                : inboxes.stream().mapToInt(inbox -> inbox.bufferSize).max().orElseThrow();
        Buffers buffers = new Buffers(
                plan,
                resources,
                plan.parentDepth()
                        + plan.queues().stream().mapToLong(queue -> queue.depth).sum(),
                new int[] {size});
        CompletionQueue completions = resources.adopt(plan.createCompletionQueue(plan.parentDepth()));
        pair = resources.adopt((datagrams ? datagramPair(plan) : rawPair(plan))
                .port(plan.port())
                .receiveDepth(plan.parentDepth())
                .receiveCompletions(completions)
                .create());
        feed = new SoftwareFeed(plan, resources, pair, buffers, steering, inboxes);
    }

    private static QueuePairBuilder<UdQueuePair> datagramPair(Plan plan) {
        QueuePairBuilder<UdQueuePair> builder = plan.domain()
                .udQueuePair()
                .queueKey(plan.queueKey())
                .sendDepth(Math.max(
                        1,
                        plan.queues().stream()
                                .mapToInt(queue -> queue.sendDepth)
                                .sum()));
        return plan.gidIndex() < 0 ? builder : builder.gidIndex(plan.gidIndex());
    }

    private static QueuePairBuilder<RawPacketQueuePair> rawPair(Plan plan) {
        QueuePairBuilder<RawPacketQueuePair> builder =
                plan.domain().rawPacketQueuePair().sendDepth(1);
        return plan.fields().contains(PacketField.VLAN) ? builder.stripVlan() : builder;
    }

    @Override
    public Inbox inbox(int queue) {
        return inboxes.get(queue);
    }

    @Override
    public Feed feed(int queue) {
        return feed;
    }

    @Override
    public Optional<UdQueuePair> datagramPair() {
        return pair instanceof UdQueuePair datagrams ? Optional.of(datagrams) : Optional.empty();
    }

    @Override
    public void start() {
        feed.settle();
        flows.filters().forEach(this::take);
    }

    @Override
    public void join(InetAddress group, OptionalInt queue, RssMembership membership) {
        membership.onLeaving(
                pair instanceof UdQueuePair datagrams
                        ? resources.adopt(datagrams.joinMulticast(group))::close
                        : take(flows.announce(group, membership)));
    }

    private Runnable take(FlowRule filter) {
        return flows.add(
                filter.withPriority(filter.drops() ? Flows.DROP : Flows.UNHASHED),
                ((RawPacketQueuePair) pair)::createFlow);
    }
}
