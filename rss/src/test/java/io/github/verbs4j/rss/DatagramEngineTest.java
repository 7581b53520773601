package io.github.verbs4j.rss;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.rss.hash.FlowKey;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

@OnRig({Rig.MODEL, Rig.VM})
class DatagramEngineTest extends ReceiverBehaviour {
    private final List<UdQueuePair> senders = new ArrayList<>();
    private MemoryRegion scratch;

    @BeforeEach
    void createSenders() {
        scratch = blank(4096);
        Stream.generate(domain.udQueuePair().sendDepth(2).receiveDepth(2)::create)
                .limit(FLOWS)
                .forEach(senders::add);
    }

    @Override
    RssGroupBuilder builder() {
        return RssGroup.builder(domain, RssTraffic.DATAGRAMS, RssEngine.SOFTWARE);
    }

    @Override
    FlowKey key(int flow, boolean multicast) {
        QueuePairAddress source = senders.get(flow).localAddress();
        return FlowKey.ofDatagrams(
                source.gid(),
                multicast ? Gid.of(MULTICAST) : group.localAddress().gid(),
                source.number());
    }

    @Override
    void transmit(int flow, boolean multicast, byte[] payload) throws Exception {
        UdQueuePair sender = senders.get(flow);
        try (Destination to =
                multicast ? sender.createDestination(MULTICAST) : sender.createDestination(group.localAddress())) {
            scratch.buffer(0, payload.length).put(payload);
            sender.send(0, scratch, 0, payload.length, to);
            succeed(sender.sendCompletions());
        }
        // rxe delivers from a work queue of its own, a little after the send has completed.
        Thread.sleep(Rig.current() == Rig.VM ? 2 : 0);
    }

    @Override
    byte[] sendFrom(RssSender sender, long id, byte[] payload) throws Exception {
        try (UdQueuePair peer = domain.udQueuePair().create()) {
            peer.receive(0, scratch, 0, 1024);
            sender.send(id, filled(payload), 0, payload.length, group.createDestination(peer.localAddress()));
            Done done = succeed(peer.receiveCompletions());
            assertThat(done.sourceQueuePair()).isEqualTo(group.localAddress().number());
            return bytes(scratch, 0, done.byteCount());
        }
    }

    /** Takes the group's memory away, which fails the receive that the next datagram comes to. */
    @Override
    void failParent(MemoryRegion pool) throws Exception {
        if (Rig.current() == Rig.MODEL) {
            Model.failQueue(group.localAddress().number());
            return;
        }
        pool.close();
        send(0, 0);
    }

    @Test
    void packetTellsItsSenderSoThatItCanBeAnswered() throws Exception {
        open(options -> options.queues(1).eachQueue(SMALL.withSendDepth(1)));
        RssQueue queue = group.queue(0);
        MemoryRegion answer = blank(100);
        senders.get(3).receive(0, answer, 0, 100);
        send(3, 9);
        queue.await(
                packet -> {
                    packet.retain();
                    queue.sender()
                            .send(
                                    1,
                                    packet.region(),
                                    packet.offset(),
                                    packet.length(),
                                    group.createDestination(packet.source()));
                },
                1,
                PATIENCE);

        succeed(senders.get(3).receiveCompletions());
        assertThat(bytes(answer, RouteHeader.BYTES, 24)).isEqualTo(payload(3, 9, 24));
    }

    @Test
    void lossThatNothingCountsIsUnknownAndNotZero() throws Exception {
        open(options -> options.parentDepth(4));
        for (int sequence = 0; sequence < 12; sequence++) {
            send(0, sequence);
        }
        assertThat(collect(4, group.queues())).hasSizeLessThan(12);
        assertThat(group.counters().dropped()).isEmpty();
        assertThat(group.queue(0).counters().dropped()).isEmpty();
    }

    @Test
    void poolPastTheLimitIsRefusedBeforeAnythingIsAllocated() {
        RssGroupBuilder huge = builder().queues(1024).eachQueue(SMALL.withDepth(65_536));
        assertThat(allocatedBy(() -> assertThatIllegalArgumentException()
                        .isThrownBy(huge::create)
                        .withMessageContaining("to 4194304")))
                .isLessThan(20_000_000);
    }

    @Test
    void joinThatDatagramsCannotNarrowIsRefused() {
        open(options -> options);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> group.join(MulticastJoin.of(MULTICAST).withVlan(3)))
                .withMessageContaining("whole group");
    }

    @Test
    void enginesThatThePortLacksAreRefusedNotEmulated() {
        assertThat(RssEngine.SOFTWARE.whyUnavailable(context, 1, RssTraffic.DATAGRAMS))
                .isEmpty();
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(RssGroup.builder(domain, RssTraffic.DATAGRAMS, RssEngine.HARDWARE)::create)
                .withMessageContaining("software engine");
        for (RssEngine engine : RssEngine.values()) {
            assertThat(engine.whyUnavailable(context, 1, RssTraffic.ETHERNET).isPresent())
                    .isEqualTo(Rig.current() == Rig.VM);
        }
    }

    @Test
    @OnRig(Rig.VM)
    void plainCSenderIsSpreadInOrderWithEveryPacketDeliveredOrCounted() throws Exception {
        int each = 20;
        int total = 64 * each;
        // A parent that could be filled to its last buffer would not know its drops.
        int parent = total + 1;
        open(options -> options.parentDepth(parent).queue(3, SMALL.withDepth(2)).eachQueue(SMALL.withDepth(total)));
        Map<Integer, List<Integer>> bySender = new HashMap<>();
        Map<Integer, Set<Integer>> queuesBySender = new HashMap<>();
        try (Program sender = Program.start(
                Program.compiled("ud_flood"),
                Rig.deviceName(),
                "" + context.defaultPort().defaultGid().orElseThrow().index(),
                "" + group.localAddress().number(),
                "" + group.localAddress().queueKey(),
                "64",
                "" + each)) {
            eventually("all are delivered or counted", () -> {
                group.queues()
                        .forEach(queue -> queue.poll(
                                packet -> {
                                    bySender.computeIfAbsent(packet.sourceQueuePair(), number -> new ArrayList<>())
                                            .add(ByteBuffer.wrap(packet.toBytes())
                                                    .getInt());
                                    queuesBySender
                                            .computeIfAbsent(packet.sourceQueuePair(), number -> new HashSet<>())
                                            .add(queue.index());
                                },
                                64));
                return group.queues().stream()
                                .map(RssQueue::counters)
                                .mapToLong(counters ->
                                        counters.packets() + counters.dropped().orElseThrow())
                                .sum()
                        == total;
            });
            sender.succeed();
        }
        assertThat(bySender.values())
                .allSatisfy(numbers -> assertThat(numbers).isSorted().doesNotHaveDuplicates());
        assertThat(queuesBySender.values())
                .allMatch(queues -> queues.size() == 1)
                .containsAll(List.of(Set.of(0), Set.of(1), Set.of(2), Set.of(3)));
        assertThat(group.queues().subList(0, 3))
                .allMatch(queue -> queue.counters().dropped().orElseThrow() == 0
                        && queue.counters().packets() >= 8L * each);
    }

    @Test
    void defaultBuffersTakeAWholeMtuAndPacketsTellWhereTheyCameTo() throws Exception {
        group = builder().create();
        byte[] payload = random(context.defaultPort().activeMtu().bytes(), 1);
        group.join(MULTICAST);
        transmit(0, true, payload);
        List<Object> seen = new ArrayList<>();
        group.queue(0)
                .await(
                        packet -> Collections.addAll(
                                seen, packet.destination(), packet.payload().toArray(JAVA_BYTE)),
                        1,
                        PATIENCE);
        assertThat(seen).containsExactly(Optional.of(Gid.of(MULTICAST)), payload);
    }
}
