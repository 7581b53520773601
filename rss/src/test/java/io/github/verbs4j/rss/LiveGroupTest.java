package io.github.verbs4j.rss;

import static io.github.verbs4j.testing.Frames.UNTAGGED;
import static io.github.verbs4j.testing.Frames.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.IpVersion;
import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.flow.PortRange;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.flow.Subnet;
import io.github.verbs4j.rss.frame.UdpHeaders;
import io.github.verbs4j.rss.hash.FlowKey;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Frames;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Drops, changes under traffic, failures and other adapters, in both Ethernet engines. */
@OnRig(Rig.MODEL)
@ParameterizedClass
@EnumSource(RssEngine.class)
class LiveGroupTest extends DeviceFixture {
    private static final InetSocketAddress SERVER = at("192.0.2.1", 9000);
    private static final InetSocketAddress FEED = at("232.9.9.9", 9001);
    private static final FlowRule PORT = FlowRule.all().withDestinationPort(Protocol.UDP, 9000);
    private static final FlowRule BROADCASTS = FlowRule.all().withDestinationMac(MacAddress.parse("ff:ff:ff:ff:ff:ff"));

    @Parameter
    RssEngine engine;

    private RssGroupBuilder builder(int depth) {
        return RssGroup.builder(domain, RssTraffic.ETHERNET, engine)
                .queues(4)
                .eachQueue(RssQueueOptions.defaults()
                        .withDepth(depth)
                        .withBufferSize(128)
                        .withSendDepth(1))
                .filter(PORT);
    }

    private static void send(String from, InetSocketAddress to, int number) {
        Model.inject(Frames.ip(
                UNTAGGED,
                Protocol.UDP,
                at(from, 7 * number % 65_536),
                to,
                ByteBuffer.allocate(4).putInt(number).array()));
    }

    private static List<Integer> drain(RssGroup group) {
        List<Integer> numbers = new ArrayList<>();
        RssSelector all = RssSelector.of(group.queues());
        int given;
        do {
            given = all.poll(
                    packet -> numbers.add(ByteBuffer.wrap(packet.toBytes()).getInt(packet.length() - 4)), 64);
        } while (given > 0);
        return numbers;
    }

    @Test
    void packetsLostInAPauseAreCountedForTheGroupAndUnknownForItsQueues() throws Exception {
        Thread.sleep(15);
        RssGroup group = builder(64).create();
        IntStream.range(0, 1000).forEach(number -> send("198.51.100.1", SERVER, number));
        int received = drain(group).size();
        assertThat(group.counters().dropped()).hasValue(1000 - received);
        assertThat(group.queues()).allMatch(queue -> queue.counters().dropped().isEmpty());
        eventually("the port counts them", () -> group.portOutOfBuffer().equals(OptionalLong.of(1000 - 256)));

        group.filters().getFirst().close();
        assertThat(group.counters().dropped()).as("with no filter left").hasValue(1000 - received);
        group.close();
        assertThat(group.counters().packets()).isEqualTo(received);
    }

    private static void broadcast(int number) {
        byte[] frame = Frames.ip(
                UNTAGGED,
                Protocol.UDP,
                at("198.51.100.1", number),
                SERVER,
                ByteBuffer.allocate(4).putInt(number).array());
        Arrays.fill(frame, 0, 6, (byte) -1);
        Model.inject(frame);
    }

    @Test
    void filterThatDropsBroadcastsWinsOverOneThatTakesThem() {
        RssGroup group = builder(8).filter(BROADCASTS.withDrop()).create();
        broadcast(1);
        send("198.51.100.1", SERVER, 2);
        assertThat(drain(group)).containsExactly(2);
    }

    @Test
    void broadcastsArriveOnceWhileTheTableChanges() throws Exception {
        RssGroup group = builder(64).filter(BROADCASTS).create();
        group.filters().getFirst().close();
        Model.delayCommands(1000);
        Future<?> changes = inBackground(() -> {
            IntStream.range(0, 4).forEach(round -> group.setTable(RssTable.weighted(round % 2, 1, round % 3, 1)));
            return null;
        });
        List<Integer> received = new ArrayList<>();
        int sent = 0;
        do {
            broadcast(sent++ % 65_536);
            received.addAll(drain(group));
            Thread.sleep(Duration.ofNanos(100_000));
        } while (!changes.isDone());
        result(changes);
        received.addAll(drain(group));
        assertThat(received).hasSize(sent);
    }

    @Test
    void changesUnderTrafficDeliverEachPacketOnceAndNeverOneThatIsFilteredOut() throws Exception {
        RssGroup group = builder(4096)
                .parentDepth(4096)
                .filter(FlowRule.all()
                        .withSource(Subnet.of(at("203.0.113.1", 0).getAddress()))
                        .withDrop())
                .create();
        RssMembership feed = group.join(FEED.getAddress(), 0);
        AtomicBoolean changing = new AtomicBoolean(true);
        List<Integer> received = new ArrayList<>();
        Future<Integer> traffic = inBackground(() -> {
            int sent = 0;
            for (; changing.get(); sent++) {
                send("198.51.100.1", sent % 2 == 0 ? SERVER : FEED, sent);
                send("203.0.113.1", sent % 2 == 0 ? SERVER : FEED, Integer.MAX_VALUE / 7);
                received.addAll(drain(group));
            }
            return sent;
        });
        Model.delayCommands(100);
        for (int round = 0; round < 12; round++) {
            group.setTable(RssTable.weighted(round % 2, 1, round % 3, 1));
            feed.pin(round % 4);
            group.addFilter(PORT.withIpVersion(IpVersion.V4)).close();
            feed.unpin();
        }
        changing.set(false);
        int sent = result(traffic);
        assertThat(sent).isGreaterThan(50);
        // A poll that meets a change leaves its packets to the next, so queues overtake each other.
        received.addAll(drain(group));
        assertThat(received.stream().sorted().toList())
                .isEqualTo(IntStream.range(0, sent).boxed().toList());
        assertThat(group.counters().dropped()).hasValue(0);
    }

    @Test
    void changeThatTheDeviceRefusesLeavesTheGroupAsItWas() {
        RssGroup group = builder(8).table(RssTable.weighted(1, 0, 0, 0)).create();
        RssMembership feed = group.join(FEED.getAddress(), 1);
        for (Runnable change : List.<Runnable>of(
                () -> group.addFilter(FlowRule.all().withDestinationPorts(Protocol.TCP, new PortRange(1, 2))),
                () -> feed.pin(2),
                () -> group.setTable(RssTable.weighted(0, 0, 0, 1)))) {
            for (int step = 1; ; step++) {
                List<Object> before = List.of(group.table(), group.filters(), feed.queue());
                Model.failCommand(step, Model.ENOMEM);
                try {
                    change.run();
                    Model.failCommand(0, 0);
                    break;
                } catch (VerbsException refused) {
                    assertThat(List.of(group.table(), group.filters(), feed.queue()))
                            .isEqualTo(before);
                }
                send("198.51.100.1", SERVER, 1);
                send("198.51.100.1", FEED, 2);
                assertThat(group.queue(0).poll(_ -> {}, 8)).isEqualTo(1);
                assertThat(group.queue(feed.queue().orElseThrow()).poll(_ -> {}, 8))
                        .isEqualTo(1);
            }
        }
    }

    @Test
    void joinTakesOnlyItsSourceAndPortsAndTellsTheKernelOfTheSource() throws Exception {
        RssGroup group = builder(8).create();
        MulticastJoin feed = MulticastJoin.of(FEED.getAddress())
                .withSource(InetAddress.ofLiteral("198.51.100.1"))
                .withInterface(NetworkInterface.getByName("lo"));
        RssMembership first =
                group.join(feed.withPorts(new PortRange(9001, 9002)).withQueue(1));
        RssMembership second = group.join(feed.withPorts(PortRange.of(9003)).withQueue(2));
        assertThatIllegalStateException().isThrownBy(() -> group.join(feed)).withMessageContaining("port 9001-9002");
        assertThat(Files.readString(Path.of("/proc/net/mcfilter"))).contains("0xe8090909 0xc6336401");
        for (int port = 9001; port < 9005; port++) {
            send("198.51.100.1", at("232.9.9.9", port), port);
            send("198.51.100.2", at("232.9.9.9", port), port);
        }
        List<Object> seen = new ArrayList<>();
        RssSelector.of(group.queues())
                .poll(
                        packet -> seen.add(List.of(
                                packet.queue().index(), packet.membership().orElseThrow())),
                        64);
        assertThat(seen).containsExactly(List.of(1, first), List.of(1, first), List.of(2, second));
        assertThat(group.queueFor(FlowKey.of(Protocol.UDP, at("198.51.100.1", 1), FEED)))
                .isEqualTo(group.queue(1));
    }

    @Test
    void udpIsSentWithItsHeadersAndChecksums() throws Exception {
        RssGroup group = builder(8).queues(1).create();
        MacAddress own = context.defaultPort().macAddress().orElseThrow();
        UdpHeaders headers = UdpHeaders.unicast(own, at("192.0.2.1", 5), own, SERVER);
        MemoryRegion frame = blank(100);
        frame.buffer(headers.length(), 9).put(random(9, 1));
        group.queue(0).sender().sendUdp(1, headers, frame, 0, 9);
        List<Object> seen = new ArrayList<>();
        group.queue(0)
                .await(
                        packet -> seen.addAll(List.of(
                                packet.frame().sourceMac(),
                                packet.frame().verifyChecksums(),
                                packet.frame().payload().toArray(ValueLayout.JAVA_BYTE),
                                packet.filter().orElseThrow().rule())),
                        1,
                        PATIENCE);
        assertThat(seen).containsExactly(0x020000000001L, true, random(9, 1), PORT);
    }

    @Test
    void queueWhoseRestartFailedSaysSoAndCanBeResetAgain() {
        Model.setQuirks(Model.Quirk.TWO_RAW_STATES);
        RssGroup group =
                builder(8).queues(1).eachQueue(RssQueueOptions.defaults()).create();
        RssQueue queue = group.queue(0);
        int refusals = 0;
        for (int step = 1; step < 6; step++) {
            Model.failQueue(queue.deviceQueueNumber());
            Model.progress();
            Model.failCommand(step, Model.ENOMEM);
            try {
                queue.reset();
            } catch (VerbsException refused) {
                refusals++;
                assertThat(queue.state()).isEqualTo(RssQueue.State.FAILED);
                assertThatExceptionOfType(VerbsException.class)
                        .isThrownBy(() -> queue.poll(_ -> {}, 1))
                        .withMessageContaining("ENOMEM");
                queue.reset();
            }
            Model.failCommand(0, 0);
            send("198.51.100.1", SERVER, step);
            assertThat(drain(group)).containsExactly(step);
        }
        assertThat(refusals).isGreaterThan(1);
    }

    @Test
    void awaitAllocatesNothingWhenItSleepsAndWakes() throws Exception {
        RssQueue queue = builder(64).queues(1).create().queue(0);
        PacketHandler handler = packet -> packet.keep().release();
        Duration brief = Duration.ofMillis(20);
        int rounds = 600;
        Future<?> wire = inBackground(() -> {
            for (int number = 0; number < rounds; number++) {
                Thread.sleep(0, 500_000);
                send("198.51.100.1", SERVER, number);
            }
            return queue;
        });
        Runnable wait = () -> {
            try {
                queue.await(handler, 1, brief);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        };
        long[] allocated = IntStream.range(0, rounds)
                .mapToLong(_ -> allocatedBy(wait))
                .sorted()
                .toArray();
        result(wire);
        assertThat(queue.counters().packets()).isGreaterThan(rounds / 2);
        assertThat(allocated[rounds * 3 / 4]).as("but for warming up").isZero();
    }

    @Test
    void adapterWithoutIpv6DropOrCountingRulesStillSteers() {
        Model.setQuirks(Model.Quirk.MLX4_FLOWS);
        RssGroup group = builder(8).parentDepth(32).create();
        for (int flow = 0; flow < 8; flow++) {
            InetSocketAddress from = flow % 2 == 0 ? at("198.51.100.1", flow) : at("2001:db8::9", flow);
            InetSocketAddress to = flow % 2 == 0 ? SERVER : at("2001:db8::1", 9000);
            Model.inject(Frames.udp(from, to));
            assertThat(group.queueFor(FlowKey.of(Protocol.UDP, from, to)).poll(_ -> {}, 8))
                    .isEqualTo(1);
        }
        assertThat(group.counters().dropped()).hasValue(0);
        IntStream.range(0, 100).forEach(number -> send("198.51.100.1", SERVER, number));
        assertThat(group.counters().dropped()).isEmpty();
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(() -> group.addFilter(PORT.withDrop()))
                .withMessageContaining("no rules that drop");
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(() -> group.addFilter(PORT.withIpVersion(IpVersion.V6)))
                .withMessageContaining("no rules for IPv6");
    }

    @Test
    void portWithNoGidJoinsAndReceives() {
        Model.clearGids();
        RssGroup group = builder(8).create();
        group.join(FEED.getAddress());
        send("198.51.100.1", FEED, 5);
        assertThat(drain(group)).containsExactly(5);
    }
}
