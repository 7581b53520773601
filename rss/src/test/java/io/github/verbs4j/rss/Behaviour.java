package io.github.verbs4j.rss;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.Resource;
import io.github.verbs4j.error.QueueFullException;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.rss.hash.FlowKey;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.testing.DeviceFixture;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.IntUnaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What every engine does. A packet here is a flow's number and a sequence number, as the last eight bytes. */
abstract class Behaviour extends DeviceFixture {
    static final int FLOWS = 24;
    static final InetAddress MULTICAST = InetAddress.ofLiteral("239.9.9.9");
    static final RssQueueOptions SMALL =
            RssQueueOptions.defaults().withDepth(32).withBufferSize(256);

    record Got(int queue, int flow, int sequence) {}

    RssGroup group;
    final List<Got> got = Collections.synchronizedList(new ArrayList<>());

    /** A builder for a group that takes the flows. */
    abstract RssGroupBuilder builder();

    abstract FlowKey key(int flow, boolean multicast);

    /** Returns once the group's device has the packet, or has dropped it. */
    abstract void transmit(int flow, boolean multicast, byte[] payload) throws Exception;

    /** Sends from a queue, and returns what the peer got of it. */
    abstract byte[] sendFrom(RssSender sender, long id, byte[] payload) throws Exception;

    /** Fails what is under all the queues. */
    abstract void failParent(MemoryRegion pool) throws Exception;

    void open(UnaryOperator<RssGroupBuilder> options) {
        group = options.apply(builder().queues(4).eachQueue(SMALL)).create();
    }

    static byte[] payload(int flow, int sequence, int size) {
        return ByteBuffer.allocate(size)
                .putInt(size - 8, flow)
                .putInt(size - 4, sequence)
                .array();
    }

    void send(int flow, int sequence) throws Exception {
        transmit(flow, false, payload(flow, sequence, 24));
    }

    void note(Packet packet) {
        ByteBuffer bytes = ByteBuffer.wrap(packet.toBytes());
        got.add(new Got(packet.queue().index(), bytes.getInt(packet.length() - 8), bytes.getInt(packet.length() - 4)));
    }

    int flowOf(int queue) {
        return IntStream.range(0, FLOWS)
                .filter(flow -> group.queueFor(key(flow, false)).index() == queue)
                .findFirst()
                .orElse(-1);
    }

    /** Two queues that have flows. */
    List<RssQueue> busyQueues() {
        return group.queues().stream()
                .filter(queue -> flowOf(queue.index()) >= 0)
                .limit(2)
                .toList();
    }

    List<Got> collect(int count, List<RssQueue> queues) throws Exception {
        eventually(count + " packets have come", () -> {
            queues.forEach(queue -> queue.poll(this::note, 64));
            return got.size() >= count;
        });
        queues.forEach(queue -> queue.poll(this::note, 64));
        List<Got> all = List.copyOf(got);
        got.clear();
        return all;
    }

    void assertDropped(RssQueue queue, long count) {
        assertThat(queue.counters().dropped()).hasValue(count);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 8})
    void eachFlowGoesToItsQueueInOrder(int count) throws Exception {
        open(options -> options.queues(count));
        List<Got> all = new ArrayList<>();
        for (int sequence = 0; sequence < 4; sequence++) {
            for (int flow = 0; flow < FLOWS; flow++) {
                send(flow, sequence);
            }
            all.addAll(collect(FLOWS, group.queues()));
        }

        assertThat(group.queues()).hasSize(count);
        assertThat(all)
                .hasSize(4 * FLOWS)
                .allMatch(packet -> packet.queue()
                        == group.queueFor(key(packet.flow(), false)).index());
        assertThat(all.stream()
                        .collect(Collectors.groupingBy(
                                Got::flow, Collectors.mapping(Got::sequence, Collectors.toList())))
                        .values())
                .containsOnly(List.of(0, 1, 2, 3));
        assertThat(all.stream().map(Got::queue).distinct().count()).isGreaterThan(count / 3);
        assertThat(group.queues().stream()
                        .mapToLong(queue -> queue.counters().packets())
                        .sum())
                .isEqualTo(4 * FLOWS);
    }

    @Test
    void weightsAndLimitsHold() throws Exception {
        open(options -> options.table(RssTable.weighted(0, 0, 1)));
        for (int flow = 0; flow < FLOWS; flow++) {
            send(flow, 0);
        }
        assertThat(collect(FLOWS, group.queues())).extracting(Got::queue).containsOnly(2);
        int limit = group.engine().maxQueues(context);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder().queues(limit + 1).create())
                .withMessageContaining("from 1 to " + limit);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> SMALL.withDepth(0))
                .withMessageContaining("depth");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder().queue(1, SMALL).create());
    }

    @Test
    void failedCreationLeavesNothing() {
        RssQueueOptions impossible = SMALL.withSendDepth(1 << 16);
        long before = context.registeredBytes();
        assertThatIllegalArgumentException().isThrownBy(() -> open(options -> options.queue(2, impossible)));
        assertThat(context.registeredBytes()).isEqualTo(before);
    }

    @Test
    void everyBufferIsReadyBeforeTheFirstPoll() throws Exception {
        open(options -> options.queues(1));
        for (int sequence = 0; sequence < 32; sequence++) {
            send(0, sequence);
        }
        assertThat(collect(32, group.queues()))
                .extracting(Got::sequence)
                .isSorted()
                .hasSize(32);
    }

    @Test
    void stalledQueueDropsOnlyItsOwnPackets() throws Exception {
        open(options -> options.eachQueue(SMALL.withDepth(4)));
        RssQueue stalled = busyQueues().get(0);
        RssQueue healthy = busyQueues().get(1);
        for (int sequence = 0; sequence < 100; sequence++) {
            send(flowOf(stalled.index()), sequence);
            send(flowOf(healthy.index()), sequence);
            assertThat(collect(1, List.of(healthy))).extracting(Got::sequence).containsExactly(sequence);
        }

        assertThat(collect(4, group.queues())).extracting(Got::sequence).containsExactly(0, 1, 2, 3);
        assertDropped(stalled, 96);
        assertDropped(healthy, 0);
    }

    @Test
    void stoppedQueueDropsUntilItIsReset() throws Exception {
        open(options -> options);
        RssQueue stopped = busyQueues().get(0);
        RssQueue other = busyQueues().get(1);
        stopped.stop();
        send(flowOf(stopped.index()), 1);
        send(flowOf(other.index()), 2);
        assertThat(collect(1, group.queues())).extracting(Got::sequence).containsExactly(2);
        assertThat(stopped.state()).isEqualTo(RssQueue.State.STOPPED);
        assertDropped(stopped, 1);

        send(flowOf(other.index()), 3);
        stopped.reset();
        send(flowOf(stopped.index()), 4);
        assertThat(collect(2, group.queues())).extracting(Got::sequence).containsExactlyInAnyOrder(3, 4);
        assertThat(stopped)
                .isNotInstanceOf(AutoCloseable.class)
                .extracting(RssQueue::state)
                .isEqualTo(RssQueue.State.RUNNING);
    }

    @Test
    void queueThatItsOwnHandlerResetsKeepsItsOrderAndAllItsBuffers() throws Exception {
        open(options -> options.queues(1));
        RssQueue queue = group.queue(0);
        for (int sequence = 0; sequence < 3; sequence++) {
            send(0, sequence);
        }
        eventually("the first packet comes", () -> queue.poll(packet -> queue.reset(), 1) == 1);
        for (int sequence = 3; sequence < 32; sequence++) {
            send(0, sequence);
        }
        assertThat(collect(31, group.queues()))
                .extracting(Got::sequence)
                .isEqualTo(IntStream.range(1, 32).boxed().toList());
    }

    @Test
    void retainedPacketsCountAgainstTheirOwnQueueUntilAnyThreadReleasesThem() throws Exception {
        open(options -> options.eachQueue(SMALL.withDepth(2)));
        RssQueue holder = busyQueues().get(0);
        RssQueue other = busyQueues().get(1);
        List<Long> tickets = new ArrayList<>();
        List<MemorySegment> kept = new ArrayList<>();
        for (int sequence = 0; sequence < 2; sequence++) {
            send(flowOf(holder.index()), sequence);
            holder.await(
                    packet -> {
                        tickets.add(packet.retain());
                        kept.add(packet.memory().asSlice(packet.offset() + packet.length() - 24, 24));
                    },
                    1,
                    PATIENCE);
        }
        for (int sequence = 2; sequence < 12; sequence++) {
            send(flowOf(holder.index()), sequence);
            send(flowOf(other.index()), sequence);
            assertThat(collect(1, group.queues())).extracting(Got::queue).containsExactly(other.index());
        }
        assertThat(kept.get(1).toArray(JAVA_BYTE)).isEqualTo(payload(flowOf(holder.index()), 1, 24));
        assertThat(holder.counters().retained()).isEqualTo(2);

        assertThatIllegalStateException().isThrownBy(() -> other.release(tickets.getFirst()));
        result(inBackground(Executors.callable(() -> holder.release(tickets.getFirst()))));
        assertThatIllegalStateException()
                .isThrownBy(() -> holder.release(tickets.getFirst()))
                .withMessageContaining("released once");
        send(flowOf(holder.index()), 99);
        assertThat(collect(1, group.queues())).extracting(Got::sequence).containsExactly(99);
    }

    @Test
    void eachQueueHasItsOwnBufferSizeAndPieces() throws Exception {
        open(options -> options.queues(2)
                .table(RssTable.weighted(1, 0))
                .queue(0, SMALL.withPieces(16, 40, 72))
                .queue(1, SMALL.withBufferSize(1024)));
        RssQueue queue = group.queue(0);
        transmit(0, false, random(129, 1));
        eventually(
                "the long packet is counted",
                () -> queue.poll(this::note, 1) == 0 && queue.counters().oversized() == 1);
        transmit(0, false, random(60, 2));

        assertThat(queue.await(
                        packet -> {
                            ByteBuffer joined = ByteBuffer.allocate(packet.length());
                            IntStream.range(0, packet.pieceCount())
                                    .forEach(piece -> joined.put(packet.memory()
                                            .asSlice(packet.offset(piece), packet.length(piece))
                                            .toArray(JAVA_BYTE)));
                            assertThat(List.of(packet.length(0), packet.length(1), packet.length(2)))
                                    .containsExactly(16, 40, packet.length() - 56);
                            assertThat(joined.array())
                                    .isEqualTo(packet.toBytes())
                                    .endsWith(random(60, 2));
                        },
                        1,
                        PATIENCE))
                .isEqualTo(1);
    }

    @Test
    void multicastIsJoinedPinnedAndLeftWhileRunning() throws Exception {
        open(options -> options);
        transmit(0, true, payload(0, 0, 24));
        try (RssMembership spread = group.join(MULTICAST)) {
            assertThat(Files.readString(Path.of("/proc/net/igmp")))
                    .as("the kernel reports the group")
                    .contains("090909EF");
            assertThatIllegalStateException().isThrownBy(() -> group.join(spread.group()));
            assertMulticastReaches(flow -> group.queueFor(key(flow, true)).index());
        }
        assertThat(Files.readString(Path.of("/proc/net/igmp"))).doesNotContain("090909EF");
        try (RssMembership pinned = group.join(MULTICAST, 3)) {
            assertThat(group.queueFor(key(0, true)).index())
                    .as(pinned.toString())
                    .isEqualTo(3);
            assertMulticastReaches(flow -> 3);
        }
        transmit(0, true, payload(0, 0, 24));
        send(0, 2);
        assertThat(collect(1, group.queues())).extracting(Got::sequence).containsExactly(2);
    }

    private void assertMulticastReaches(IntUnaryOperator queueOfFlow) throws Exception {
        for (int flow = 0; flow < 8; flow++) {
            transmit(flow, true, payload(flow, 1, 24));
        }
        assertThat(collect(8, group.queues()))
                .hasSize(8)
                .allMatch(packet -> packet.sequence() == 1 && packet.queue() == queueOfFlow.applyAsInt(packet.flow()));
    }

    @Test
    void blockedQueuesEachWakeForTheirOwnPacket() throws Exception {
        open(options -> options);
        List<RssQueue> queues = busyQueues();
        for (List<RssQueue> order : List.of(queues, queues.reversed())) {
            Map<RssQueue, Future<Integer>> waiting = new HashMap<>();
            for (RssQueue queue : queues) {
                waiting.put(queue, blocked(() -> queue.await(this::note, 8, PATIENCE)));
            }
            for (RssQueue queue : order) {
                assertThat(waiting.get(queue)).isNotDone();
                send(flowOf(queue.index()), 0);
                assertThat(result(waiting.get(queue))).isEqualTo(1);
            }
        }
        assertThat(queues.getFirst().await(this::note, 8, MOMENT)).isZero();
        List<Future<Integer>> woken = List.of(
                blocked(() -> queues.get(0).await(this::note, 8, PATIENCE)),
                blocked(() -> queues.get(1).await(this::note, 8, PATIENCE)));
        for (int i = 1; i >= 0; i--) {
            queues.get(i).wake();
            assertThat(woken.get(i).get(5, TimeUnit.SECONDS)).isZero();
        }
    }

    private List<Future<Integer>> blockAll() throws Exception {
        List<Future<Integer>> waiting = new ArrayList<>();
        for (RssQueue queue : group.queues()) {
            waiting.add(blocked(() -> queue.await(this::note, 8, PATIENCE)));
        }
        return waiting;
    }

    @Test
    void failureOfTheParentIsReportedByEveryQueueAndWakesWaiters() throws Exception {
        open(options -> options);
        List<MemoryRegion> pool = new ArrayList<>();
        send(0, 0);
        group.queueFor(key(0, false)).await(packet -> pool.add(packet.region()), 1, PATIENCE);
        List<Future<Integer>> waiting = blockAll();
        failParent(pool.getFirst());
        waiting.forEach(waiter -> assertThatThrownBy(() -> result(waiter)).hasCauseInstanceOf(VerbsException.class));
        assertThat(group.queues()).extracting(RssQueue::state).containsOnly(RssQueue.State.FAILED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void closingTheGroupOrItsDomainWakesWaitersAndFreesEverything(boolean viaDomain) throws Exception {
        long others = viaDomain ? 0 : context.registeredBytes();
        open(options -> options.eachQueue(SMALL.withSendDepth(2)));
        RssMembership membership = group.join(MULTICAST, 1);
        List<Future<Integer>> waiting = blockAll();
        (viaDomain ? (AutoCloseable) domain : group).close();

        waiting.forEach(
                waiter -> assertThatThrownBy(() -> result(waiter)).hasCauseInstanceOf(ResourceClosedException.class));
        assertThat(context.registeredBytes()).isEqualTo(others);
        assertThat(group.queue(0).state()).isEqualTo(RssQueue.State.CLOSED);
        membership.close();
    }

    @Test
    void handlerMayThrowOrCloseButNotKeepItsPacket() throws Exception {
        open(options -> options.queues(1));
        RssQueue queue = group.queue(0);
        List<Packet> kept = new ArrayList<>();
        for (int sequence = 0; sequence < 4; sequence++) {
            send(0, sequence);
        }
        assertThatThrownBy(() -> queue.await(
                        packet -> {
                            kept.add(packet);
                            assertThatIllegalStateException()
                                    .isThrownBy(packet::timestamp)
                                    .withMessageContaining("PacketField.TIMESTAMP");
                            throw new ArithmeticException();
                        },
                        8,
                        PATIENCE))
                .isInstanceOf(ArithmeticException.class);
        assertThatIllegalStateException().isThrownBy(kept.getFirst()::length);
        Thread.currentThread().interrupt();
        assertThatExceptionOfType(InterruptedException.class).isThrownBy(() -> queue.await(this::note, 8, PATIENCE));

        queue.await(
                packet -> {
                    note(packet);
                    group.close();
                    assertThatExceptionOfType(ResourceClosedException.class).isThrownBy(packet::toBytes);
                },
                8,
                PATIENCE);
        assertThat(got).extracting(Got::sequence).containsExactly(1);
    }

    @Test
    void eachQueueSendsWithItsOwnDepthAndCompletions() throws Exception {
        open(options -> options.queue(0, SMALL.withSendDepth(1)).queue(1, SMALL.withSendDepth(3)));
        RssSender narrow = group.queue(0).sender();
        RssSender wide = group.queue(1).sender();
        assertThat(sendFrom(narrow, -7, random(64, 1))).endsWith(random(64, 1));
        assertThatExceptionOfType(QueueFullException.class).isThrownBy(() -> sendFrom(narrow, 0, random(64, 1)));
        assertThat(sendFrom(wide, 8, random(64, 2))).endsWith(random(64, 2));
        assertThat(sendFrom(wide, 9, random(64, 3))).endsWith(random(64, 3));

        assertThat(ended(wide, 2)).containsExactly("8 SUCCESS", "9 SUCCESS");
        assertThat(narrow.space()).isZero();
        assertThat(ended(narrow, 1)).containsExactly("-7 SUCCESS");
        assertThatIllegalStateException().isThrownBy(group.queue(2)::sender).withMessageContaining("withSendDepth");
    }

    static List<String> ended(RssSender sender, int count) throws Exception {
        List<String> ended = new ArrayList<>();
        eventually(
                "the sends end",
                () -> sender.poll((id, status) -> ended.add(id + " " + status), 8) >= 0 && ended.size() == count);
        return ended;
    }

    @Test
    void reliableConnectionsAreRefusedWithTheReason() {
        for (RssEngine engine : RssEngine.values()) {
            assertThatExceptionOfType(UnsupportedVerbException.class)
                    .isThrownBy(RssGroup.builder(domain, RssTraffic.RELIABLE_CONNECTIONS, engine)::create)
                    .withMessageContaining("shared receive queue");
        }
    }

    @Test
    void parentHasNoQueueOfItsOwn() throws Exception {
        open(options -> options.parentDepth(8));
        for (int flow = 0; flow < 8; flow++) {
            send(flow, 0);
        }
        assertThat(collect(8, group.queues())).extracting(Got::flow).containsExactlyInAnyOrder(0, 1, 2, 3, 4, 5, 6, 7);
        assertThat(RssGroup.class.getMethods())
                .noneMatch(method -> Resource.class.isAssignableFrom(method.getReturnType()));
    }
}
