package io.github.verbs4j.rss;

import static io.github.verbs4j.testing.Frames.UNTAGGED;
import static io.github.verbs4j.testing.Frames.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.IpVersion;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.flow.Subnet;
import io.github.verbs4j.rss.hash.FlowKey;
import io.github.verbs4j.rss.hash.RssKey;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.testing.Frames;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What both Ethernet engines do, on the model. */
@OnRig(Rig.MODEL)
abstract class EthernetBehaviour extends ReceiverBehaviour {
    private static final InetSocketAddress SERVER = at("192.0.2.7", 4000);

    private final RssEngine engine;

    EthernetBehaviour(RssEngine engine) {
        this.engine = engine;
    }

    @Override
    RssGroupBuilder builder() {
        return RssGroup.builder(domain, RssTraffic.ETHERNET, engine)
                .filter(FlowRule.all().withDestination(Subnet.of(SERVER.getAddress())));
    }

    private static InetSocketAddress source(int flow) {
        return at("198.51.100." + flow, 1000 + 7 * flow);
    }

    private static InetSocketAddress destination(boolean multicast) {
        return multicast ? new InetSocketAddress(MULTICAST, 4000) : SERVER;
    }

    @Override
    FlowKey key(int flow, boolean multicast) {
        return FlowKey.of(Protocol.UDP, source(flow), destination(multicast));
    }

    @Override
    void transmit(int flow, boolean multicast, byte[] payload) {
        Model.inject(Frames.ip(UNTAGGED, Protocol.UDP, source(flow), destination(multicast), payload));
    }

    @Override
    byte[] sendFrom(RssSender sender, long id, byte[] payload) throws Exception {
        try (RawPacketQueuePair peer = domain.rawPacketQueuePair().create()) {
            MemoryRegion target = blank(256);
            MemoryRegion frame = filled(Frames.ethernet(UNTAGGED, 0x88b5, payload));
            peer.createFlow(FlowRule.all().withEtherType(0x88b5));
            peer.receive(0, target, 0, 256);
            sender.send(id, frame, 0, (int) frame.size());
            return bytes(target, 0, succeed(peer.receiveCompletions()).byteCount());
        }
    }

    @Override
    void failParent(MemoryRegion pool) {
        Model.removeDevice();
    }

    private void openForEverything(UnaryOperator<RssGroupBuilder> options) {
        group = options.apply(RssGroup.builder(domain, RssTraffic.ETHERNET, engine)
                        .filter(FlowRule.all())
                        .eachQueue(SMALL))
                .create();
    }

    /** The queue that gets a frame, or -1. */
    private int queueOf(byte[] frame) {
        Model.inject(frame);
        List<Integer> receivers = group.queues().stream()
                .filter(queue ->
                        queue.poll(packet -> assertThat(packet.toBytes()).isEqualTo(frame), 2) > 0)
                .map(RssQueue::index)
                .toList();
        assertThat(receivers).hasSizeLessThan(2);
        return receivers.isEmpty() ? -1 : receivers.getFirst();
    }

    private static InetSocketAddress randomAddress(Random random, int size) throws Exception {
        return new InetSocketAddress(InetAddress.getByAddress(random(size, random.nextLong())), random.nextInt(65_536));
    }

    /** The prediction is the same for both engines, and the model's hash shares no code with it. */
    @Test
    void tenThousandRandomFlowsGoWhereTheGroupSays() throws Exception {
        openForEverything(options -> options.queues(7).key(RssKey.of(random(40, 3))));
        Random random = new Random(1);
        int[] counts = new int[7];
        for (int i = 0; i < 10_000; i++) {
            int size = random.nextBoolean() ? 4 : 16;
            InetSocketAddress source = randomAddress(random, size);
            InetSocketAddress destination = randomAddress(random, size);
            Protocol protocol = random.nextBoolean() ? Protocol.TCP : Protocol.UDP;
            int queue = queueOf(Frames.ip(
                    random.nextBoolean() ? UNTAGGED : random.nextInt(4096),
                    protocol,
                    source,
                    destination,
                    new byte[20]));
            assertThat(queue)
                    .isEqualTo(group.queueFor(FlowKey.of(protocol, source, destination))
                            .index());
            counts[queue]++;
        }
        assertThat(Arrays.stream(counts).min().orElseThrow()).isGreaterThan(1200);
    }

    @Test
    void packetsWithoutHashedPortsGoByAddressesAndTheRestToTheFirstEntry() {
        openForEverything(
                options -> options.table(RssTable.weighted(1, 3, 1, 1)).hashPortsOf(Protocol.TCP));
        for (int flow = 0; flow < FLOWS; flow++) {
            int byAddresses = group.queueFor(key(flow, false).addressesOnly()).index();
            assertThat(queueOf(Frames.udp(source(flow), SERVER)))
                    .isEqualTo(byAddresses)
                    .isEqualTo(group.queueFor(key(flow, false)).index());
            assertThat(queueOf(Frames.ip(UNTAGGED, null, source(flow), SERVER, new byte[20])))
                    .isEqualTo(byAddresses);
        }
        assertThat(queueOf(Frames.ethernet(UNTAGGED, 0x0806, new byte[46])))
                .isEqualTo(group.table().queueFor(0))
                .isEqualTo(1);
    }

    @Test
    void groupTakesOnlyWhatItsFiltersMatch() {
        FlowRule port = FlowRule.all().withDestinationPort(Protocol.UDP, 4000);
        group = RssGroup.builder(domain, RssTraffic.ETHERNET, engine)
                .queues(2)
                .filter(port)
                .filter(port.withIpVersion(IpVersion.V4))
                .filter(FlowRule.all().withEtherType(0x88b5))
                .filter(FlowRule.all()
                        .withSource(Subnet.of(source(5).getAddress()))
                        .withDrop())
                .create();
        assertThat(queueOf(Frames.udp(source(1), SERVER))).isNotNegative();
        assertThat(queueOf(Frames.udp(at("2001:db8::5", 1), at("2001:db8::6", 4000))))
                .isNotNegative();
        assertThat(queueOf(Frames.ethernet(UNTAGGED, 0x88b5, new byte[46]))).isZero();
        assertThat(queueOf(Frames.udp(source(5), SERVER))).isNegative();
        assertThat(queueOf(Frames.udp(SERVER, source(1)))).isNegative();
        assertThat(queueOf(Frames.ip(UNTAGGED, Protocol.TCP, source(1), SERVER, new byte[20])))
                .isNegative();
    }

    @Test
    void mangledFramesAreAllDeliveredAndCounted() throws Exception {
        openForEverything(options -> options.queues(4));
        Random random = new Random(2);
        for (int i = 0; i < 10_000; i++) {
            int size = random.nextBoolean() ? 4 : 16;
            byte[] frame = Frames.ip(
                    random.nextInt(3) - 1,
                    Protocol.values()[random.nextInt(2)],
                    randomAddress(random, size),
                    randomAddress(random, size),
                    new byte[20]);
            for (int flips = random.nextInt(3); flips > 0; flips--) {
                frame[12 + random.nextInt(16)] = (byte) random.nextInt();
            }
            assertThat(queueOf(Arrays.copyOf(frame, 14 + random.nextInt(frame.length - 13))))
                    .isNotNegative();
        }
        assertThat(group.queues().stream()
                        .mapToLong(queue -> queue.counters().packets())
                        .sum())
                .isEqualTo(10_000);
        assertThat(group.queues().stream()
                        .mapToLong(queue -> queue.counters().malformed())
                        .sum())
                .isBetween(engine == RssEngine.SOFTWARE ? 7000L : 0, engine == RssEngine.SOFTWARE ? 9999L : 0);
    }

    @Test
    void framesThatAreTooLongCostTheirNeighboursNothing() throws Exception {
        open(options -> options.queues(1));
        for (int round = 0; round < 20; round++) {
            for (int sequence = 0; sequence < 8; sequence++) {
                transmit(0, false, random(300 + 1200 * sequence, round));
                send(0, sequence);
            }
            assertThat(collect(8, group.queues())).extracting(Got::sequence).containsExactly(0, 1, 2, 3, 4, 5, 6, 7);
        }
        assertThat(group.queue(0).counters().oversized()).isEqualTo(160);
        assertDropped(group.queue(0), 160);
    }

    @ParameterizedTest
    @CsvSource({"3, 2135", "4, 4191", "5, 9000"})
    void defaultBuffersTakeTheLongestFrameOfTheLink(int activeMtuCode, int linkMtu) throws Exception {
        Model.setActiveMtu(0, activeMtuCode);
        group = builder().create();
        byte[] frame = Frames.ip(5, Protocol.UDP, source(0), SERVER, random(linkMtu - 28, 1));
        Model.inject(frame);
        List<byte[]> frames = new ArrayList<>();
        group.queue(0).await(packet -> frames.add(packet.toBytes()), 1, PATIENCE);
        assertThat(frames).containsExactly(frame);
    }

    @Test
    void defaultDepthShrinksToFitTheLockedMemoryLimitButAGivenOneDoesNot() throws Exception {
        Model.setLockedMemoryLimit(8 << 20);
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(builder()
                        .queues(16)
                        .eachQueue(RssQueueOptions.defaults().withDepth(256))::create)
                .withMessageContaining("ENOMEM");

        group = builder().queues(16).create();
        for (int flow = 0; flow < FLOWS; flow++) {
            transmit(flow, false, payload(flow, 1, 8000));
        }
        assertThat(collect(FLOWS, group.queues())).extracting(Got::flow).doesNotHaveDuplicates();
    }

    @Test
    void joinLeavesAllButUdpToTheHost() throws Exception {
        open(options -> options);
        group.join(MULTICAST);
        Model.inject(Frames.ip(UNTAGGED, null, source(0), destination(true), payload(0, 1, 8)));
        transmit(0, true, payload(0, 2, 8));
        assertThat(collect(1, group.queues())).extracting(Got::sequence).containsExactly(2);
    }

    @Test
    void failedQueueReturnsByResetAndTakesNoOtherWithItInHardware() throws Exception {
        open(options -> options);
        RssQueue failed = busyQueues().get(0);
        RssQueue other = busyQueues().get(1);
        Model.failQueue(failed.deviceQueueNumber());
        send(flowOf(failed.index()), 1);
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> failed.await(this::note, 8, PATIENCE))
                .withMessageContainingAll("queue " + failed.index(), "reset()");
        assertThat(other.state())
                .isEqualTo(engine == RssEngine.HARDWARE ? RssQueue.State.RUNNING : RssQueue.State.FAILED);

        failed.reset();
        for (int sequence = 0; sequence < 32; sequence++) {
            send(flowOf(failed.index()), sequence);
            send(flowOf(other.index()), sequence);
        }
        assertThat(collect(64, group.queues())).hasSize(64);
    }

    @Test
    void timestampsVlanAndChecksumAreToldIfAskedFor() throws Exception {
        boolean software = engine == RssEngine.SOFTWARE;
        open(options -> options.queues(1)
                .fields(PacketField.TIMESTAMP, PacketField.VLAN, software ? PacketField.CHECKSUM : PacketField.VLAN));
        long before = context.readClock();
        Model.inject(Frames.ip(0x3005, Protocol.UDP, source(1), SERVER, new byte[18]));
        assertThat(group.queue(0)
                        .await(
                                packet -> {
                                    assertThat(packet.toBytes()).isEqualTo(Frames.udp(source(1), SERVER));
                                    assertThat(packet.vlanTag()).isEqualTo(0x3005);
                                    assertThat(packet.timestamp()).isBetween(before, context.readClock());
                                    assertThat(!software || packet.isChecksumValid())
                                            .isTrue();
                                },
                                1,
                                PATIENCE))
                .isEqualTo(1);
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(RssGroup.builder(domain, RssTraffic.ETHERNET, RssEngine.HARDWARE)
                        .fields(PacketField.CHECKSUM)::create);
    }

    @Test
    void failingEachStepOfCreationLeavesNoLiveObject() {
        UnaryOperator<RssGroupBuilder> options =
                builder -> builder.filter(FlowRule.all()).eachQueue(SMALL.withSendDepth(2));
        open(options);
        group.close();
        int live = Model.liveObjects();
        List<String> messages = new ArrayList<>();
        for (int step = 1; ; step++) {
            long before = Model.commandCount();
            Model.failCommand(step, Model.ENOMEM);
            try {
                open(options);
                group.close();
            } catch (VerbsException e) {
                messages.add(e.getMessage());
            }
            assertThat(Model.liveObjects()).isEqualTo(live);
            if (Model.commandCount() - before < step) {
                break;
            }
        }
        assertThat(messages).hasSizeGreaterThan(20).allMatch(message -> message.contains("ENOMEM"));
        assertThat(messages)
                .anyMatch(message -> message.startsWith("Queue 3 of the RSS group"))
                .anyMatch(message -> message.startsWith("ibv_create_flow"));
    }

    @Test
    void receivingAllocatesNothing() {
        open(options -> options);
        List<byte[]> frames = IntStream.range(0, FLOWS)
                .mapToObj(flow -> Frames.udp(source(flow), SERVER))
                .toList();
        RssQueue[] queues = group.queues().toArray(RssQueue[]::new);
        long[] bytes = {0};
        PacketHandler handler = packet -> bytes[0] += packet.length();
        Runnable drain = () -> {
            for (RssQueue queue : queues) {
                queue.poll(handler, 64);
            }
        };
        long allocated = 0;
        for (int round = 0; round < 3000; round++) {
            frames.forEach(Model::inject);
            allocated += allocatedBy(drain) * (round / 2000);
        }
        assertThat(bytes[0]).isEqualTo(3000L * FLOWS * 60);
        assertThat(allocated).as("less than a byte a poll").isLessThan(4000);
    }

    /** Drainers retain, release and wait while the queues are stopped and reset under them. */
    @Test
    void queuesSurviveStallingRetainingAndResettingUnderLoad() throws Exception {
        open(options -> options.queues(2).eachQueue(SMALL.withDepth(8)));
        AtomicBoolean running = new AtomicBoolean(true);
        List<Future<Object>> drainers = group.queues().stream()
                .map(queue -> inBackground(() -> drainInOrder(queue, running)))
                .toList();
        Random random = new Random(3);
        for (int sequence = 1; sequence <= Integer.getInteger("verbs4j.rounds", 1000) * 10; sequence++) {
            send(random.nextInt(FLOWS), sequence);
            if (random.nextInt(50) == 0) {
                List.<Consumer<RssQueue>>of(RssQueue::stop, RssQueue::reset, RssQueue::reset, RssQueue::wake)
                        .get(random.nextInt(4))
                        .accept(group.queue(random.nextInt(2)));
            }
        }
        running.set(false);
        for (Future<Object> drainer : drainers) {
            result(drainer);
        }
        collect(0, group.queues());
        group.queues().forEach(RssQueue::reset);
        collect(0, group.queues());
        for (int sequence = 0; sequence < 16; sequence++) {
            send(flowOf(sequence % 2), sequence);
        }
        assertThat(collect(16, group.queues())).as("no buffer was lost").hasSize(16);
    }

    private static Object drainInOrder(RssQueue queue, AtomicBoolean running) throws InterruptedException {
        int[] last = new int[FLOWS];
        Deque<Long> tickets = new ArrayDeque<>();
        while (running.get()) {
            int count = queue.await(
                    packet -> {
                        ByteBuffer bytes = ByteBuffer.wrap(packet.toBytes()).position(packet.length() - 8);
                        int flow = bytes.getInt();
                        int sequence = bytes.getInt();
                        assertThat(sequence).isGreaterThan(last[flow]);
                        last[flow] = sequence;
                        if (sequence % 3 == 0) {
                            tickets.add(packet.retain());
                        }
                    },
                    4,
                    Duration.ofMillis(2));
            while (tickets.size() > (count == 0 ? 0 : 5)) {
                queue.release(tickets.remove());
            }
        }
        tickets.forEach(queue::release);
        assertThat(queue.counters().packets()).isPositive();
        return queue;
    }

    @Test
    void pollsReleasesAndResetsOnThreeThreadsKeepOrderAndLoseNoBuffer() throws Exception {
        open(options -> options.queues(1));
        RssQueue queue = group.queue(0);
        AtomicBoolean sending = new AtomicBoolean(true);
        Queue<Long> tickets = new ConcurrentLinkedQueue<>();
        PacketHandler handler = packet -> {
            note(packet);
            if (got.size() % 3 == 0) {
                tickets.add(packet.retain());
            }
        };
        Future<?> polls = inBackground(() -> repeat(sending, () -> queue.poll(handler, 5)));
        Future<?> changes = inBackground(() -> repeat(sending, () -> {
            for (Long ticket = tickets.poll(); ticket != null; ticket = tickets.poll()) {
                queue.release(ticket);
            }
            queue.stop();
            queue.reset();
            LockSupport.parkNanos(50_000);
        }));
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        for (int sequence = 0; got.size() < 20_000 && !polls.isDone() && System.nanoTime() - deadline < 0; sequence++) {
            send(0, sequence);
        }
        sending.set(false);
        result(polls);
        result(changes);
        eventually("the queue is empty", () -> queue.poll(this::note, 64) == 0);
        tickets.forEach(queue::release);
        assertThat(got)
                .extracting(Got::sequence)
                .hasSizeGreaterThanOrEqualTo(20_000)
                .isSorted()
                .doesNotHaveDuplicates();

        got.clear();
        for (int sequence = 0; sequence < 32; sequence++) {
            send(0, sequence);
        }
        assertThat(collect(32, group.queues())).hasSize(32);
    }

    private static Void repeat(AtomicBoolean going, Runnable step) {
        while (going.get()) {
            step.run();
        }
        return null;
    }
}
