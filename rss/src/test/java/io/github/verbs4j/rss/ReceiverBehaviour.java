package io.github.verbs4j.rss;

import static io.github.verbs4j.testing.Descriptors.isReadable;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.DataPath;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.testing.Descriptors;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.Sleeper;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What every engine does for a long-running receiver: kept packets, times, event loops and live changes. */
abstract class ReceiverBehaviour extends Behaviour {
    /** Less than the second after which a waiter looks again unprompted. Under emulation nothing is that quick. */
    private static final Duration PROMPTLY = Rig.current() == Rig.MODEL ? Duration.ofMillis(800) : PATIENCE;

    @Test
    void keptPacketGoesToAnotherThreadAsOneThing() throws Exception {
        open(options -> options.queues(1).eachQueue(SMALL.withDepth(3)).fields(PacketField.ARRIVAL_TIME));
        RssQueue queue = group.queue(0);
        RssMembership membership = group.join(MULTICAST);
        List<Packet> kept = new ArrayList<>();
        Instant before = Instant.now().minusMillis(50);
        transmit(1, true, payload(1, 7, 24));
        send(2, 8);
        eventually("both come", () -> queue.poll(packet -> kept.add(packet.keep()), 8) >= 0 && kept.size() == 2);
        send(3, 9);
        eventually("the third waits", () -> queue.counters().inUse() == 3);
        assertThat(queue.counters().retained()).isEqualTo(2);
        queue.poll(packet -> assertThatIllegalStateException().isThrownBy(packet::release), 1);

        assertThat(kept).extracting(Packet::membership).containsExactly(Optional.of(membership), Optional.empty());
        assertThat(Instant.EPOCH.plusNanos(kept.getFirst().arrivalNanos()))
                .isBetween(before, Instant.now().plusMillis(50));
        assertThat(kept.getFirst().timeSource())
                .isEqualTo(Rig.current() == Rig.MODEL ? TimeSource.HARDWARE : TimeSource.HOST);
        assertThatIllegalStateException().isThrownBy(kept.getFirst()::keep).withMessageContaining("already");
        result(inBackground(Executors.callable(() -> kept.forEach(packet -> {
            note(packet);
            packet.release();
        }))));
        assertThat(got).extracting(Got::sequence).containsExactly(7, 8);
        assertThatIllegalStateException().isThrownBy(kept.getFirst()::length).withMessageContaining("released");
        assertThatIllegalStateException().isThrownBy(kept.getFirst()::release).withMessageContaining("released once");
        assertThat(group.counters().inUse()).isZero();
    }

    @ParameterizedTest
    @EnumSource(DataPath.class)
    void dataPathIsTheOneInsistedOnOrIsRefused(DataPath path) throws Exception {
        if (path.whyUnavailable(context).isPresent()) {
            assertThatExceptionOfType(UnsupportedVerbException.class)
                    .isThrownBy(() -> builder().dataPath(path))
                    .withMessageContaining(path.whyUnavailable(context).get());
            return;
        }
        open(options -> options.dataPath(path).eachQueue(SMALL.withSendDepth(1)));
        assertThat(group.queues()).extracting(RssQueue::dataPath).containsOnly(path);
        send(0, 3);
        assertThat(collect(1, group.queues())).extracting(Got::sequence).containsExactly(3);
        assertThat(sendFrom(group.queue(0).sender(), 1, random(64, 1))).endsWith(random(64, 1));
    }

    @Test
    void hostsClockGivesTheTimeOfThePoll() throws Exception {
        open(options -> options.queues(1).fields(PacketField.ARRIVAL_TIME).timeSource(TimeSource.HOST));
        send(0, 0);
        Thread.sleep(20);
        Instant before = Instant.now().minusMillis(3);
        List<Instant> times = new ArrayList<>();
        group.queue(0).await(packet -> times.add(Instant.EPOCH.plusNanos(packet.arrivalNanos())), 1, PATIENCE);
        assertThat(times.getFirst()).isBetween(before, Instant.now().plusMillis(3));
    }

    @Test
    void descriptorIsReadableUntilItsQueueIsDrained() throws Exception {
        open(options -> options);
        int open = Descriptors.count();
        RssQueue queue = busyQueues().get(0);
        RssQueue other = busyQueues().get(1);
        int descriptor = queue.descriptor();
        for (int round = 0; round < 3; round++) {
            eventually("it is quiet", () -> queue.poll(this::note, 8) == 0 && !isReadable(descriptor, MOMENT));
            send(flowOf(queue.index()), 1);
            send(flowOf(queue.index()), 2);
            if (round == 1) {
                // In the software engine this takes the completions, and the event with them.
                other.await(this::note, 8, MOMENT);
            }
            while (got.size() < 2) {
                assertThat(isReadable(descriptor, PATIENCE)).isTrue();
                queue.poll(this::note, 1);
            }
            got.clear();
        }
        assertThat(queue.descriptor()).isEqualTo(descriptor);
        group.close();
        assertThat(Descriptors.count()).isLessThanOrEqualTo(open);
        assertThatExceptionOfType(ResourceClosedException.class).isThrownBy(queue::descriptor);
        eventually(
                "no thread steers for it",
                () -> Thread.getAllStackTraces().keySet().stream()
                        .noneMatch(thread -> thread.getName().equals("verbs4j-rss-steering")));
    }

    @Test
    void closingTheContextEndsWaitersAndDescriptorsAndKeepsTheCounts() throws Exception {
        open(options -> options);
        RssQueue waited = busyQueues().get(0);
        RssQueue unread = busyQueues().get(1);
        Path descriptor = Path.of("/proc/self/fd/" + unread.descriptor());
        Future<Integer> waiting = blocked(() -> waited.await(this::note, 8, PATIENCE));
        context.close();
        assertThatThrownBy(() -> waiting.get(PROMPTLY.toMillis(), TimeUnit.MILLISECONDS))
                .hasCauseInstanceOf(ResourceClosedException.class);
        assertThat(
                        Files.isSymbolicLink(descriptor)
                                ? Files.readSymbolicLink(descriptor).toString()
                                : "")
                .doesNotContain("eventfd");
        assertThat(unread.counters().dropped()).hasValue(0);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 12})
    void packetsThatNobodyPolledBeforeTheCloseAreNotGivenAndALossAmongThemIsNotZero(int count) throws Exception {
        open(options -> options.queues(1).parentDepth(4).eachQueue(SMALL.withDepth(4)));
        for (int sequence = 0; sequence < count; sequence++) {
            send(0, sequence);
        }
        group.close();
        assertThatExceptionOfType(ResourceClosedException.class)
                .isThrownBy(() -> group.queue(0).poll(this::note, 8));
        assertThat(got).isEmpty();
        assertThat(group.counters().dropped()).isEqualTo(count == 1 ? OptionalLong.of(0) : OptionalLong.empty());
    }

    @Test
    void selectorWaitsForAnyOfItsQueuesAndStarvesNone() throws Exception {
        open(options -> options);
        RssSelector selector = RssSelector.of(busyQueues());
        for (RssQueue queue : busyQueues()) {
            Future<Integer> waiting = blocked(() -> selector.await(this::note, 8, PATIENCE));
            send(flowOf(queue.index()), 0);
            assertThat(waiting.get(PROMPTLY.toMillis(), TimeUnit.MILLISECONDS)).isEqualTo(1);
        }
        for (int sequence = 0; sequence < 8; sequence++) {
            send(flowOf(busyQueues().get(sequence / 4).index()), sequence);
        }
        got.clear();
        eventually("all have come", () -> group.counters().inUse() == 8);
        assertThat(selector.poll(this::note, 2) + selector.poll(this::note, 2)).isEqualTo(4);
        assertThat(got).extracting(Got::sequence).containsExactlyInAnyOrder(0, 1, 4, 5);
        assertThat(selector.poll(this::note, 8)).isEqualTo(4);

        Future<Integer> woken = blocked(() -> selector.await(this::note, 8, PATIENCE));
        selector.wake();
        assertThat(woken.get(PROMPTLY.toMillis(), TimeUnit.MILLISECONDS)).isZero();
    }

    @Test
    void secondWaiterSleepsWhileTheFirstIsInItsHandler() throws Exception {
        open(options -> options.queues(1));
        RssQueue queue = group.queue(0);
        send(0, 0);
        send(0, 1);
        CountDownLatch done = new CountDownLatch(1);
        Future<Integer> first = blocked(() -> queue.await(_ -> hold(done), 1, PATIENCE));
        eventually("it is in its handler", () -> queue.counters().packets() == 1);
        assertThat(queue.await(this::note, 1, MOMENT)).isZero();
        long before = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        assertThat(queue.await(this::note, 1, Duration.ofMillis(500))).isZero();
        assertThat(ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - before)
                .isLessThan(
                        Duration.ofMillis(Rig.current() == Rig.MODEL ? 50 : 250).toNanos());
        done.countDown();
        assertThat(result(first) + queue.await(this::note, 1, PATIENCE)).isEqualTo(2);
    }

    @Test
    void queueIsCountedStoppedAndResetWhileItsHandlerIsStalled() throws Exception {
        open(options -> options.queues(1).eachQueue(SMALL.withDepth(4)));
        RssQueue queue = group.queue(0);
        send(0, 0);
        CountDownLatch done = new CountDownLatch(1);
        Future<Integer> stalled = blocked(() -> queue.await(_ -> hold(done), 1, PATIENCE));
        eventually("it is in its handler", () -> queue.counters().packets() == 1);
        for (int sequence = 1; sequence < 9; sequence++) {
            send(0, sequence);
        }
        eventually("five are dropped", () -> queue.counters().dropped().equals(OptionalLong.of(5)));
        assertThat(queue.counters().inUse()).isEqualTo(3);

        queue.stop();
        send(0, 9);
        assertDropped(queue, 6);
        queue.reset();
        done.countDown();
        assertThat(result(stalled)).isEqualTo(1);
        send(0, 10);
        assertThat(collect(4, group.queues())).extracting(Got::sequence).containsExactly(1, 2, 3, 10);
        assertDropped(queue, 6);
    }

    @Test
    void handlersOwnVerbsExceptionIsNoFailureOfItsQueue() throws Exception {
        open(options -> options.queues(1));
        RssQueue queue = group.queue(0);
        VerbsException own = new VerbsException("ibv_post_send", 5, "the handler's");
        send(0, 0);
        send(0, 1);
        assertThatThrownBy(() -> queue.await(
                        _ -> {
                            throw own;
                        },
                        8,
                        PATIENCE))
                .isSameAs(own);
        assertThat(collect(1, group.queues())).extracting(Got::sequence).containsExactly(1);
        assertThat(queue.state()).isEqualTo(RssQueue.State.RUNNING);
    }

    @Test
    void selectorsThatAreDroppedLeaveNoDescriptorsBehind() throws Exception {
        // The first group opens what the context keeps for good.
        builder().create().close();
        int withNoGroup = Descriptors.count();
        open(options -> options);
        List<List<RssQueue>> choices = List.of(group.queues(), group.queues().subList(0, 2));
        int afterFirst = 0;
        for (int round = 0; round < 20; round++) {
            assertThat(RssSelector.of(choices.get(round % 2)).await(this::note, 8, Duration.ofMillis(2)))
                    .isZero();
            afterFirst = round == 0 ? Descriptors.count() : afterFirst;
        }
        assertThat(Descriptors.count()).isLessThanOrEqualTo(afterFirst + 2);
        group.close();
        assertThat(Descriptors.count()).isLessThanOrEqualTo(withNoGroup);
    }

    @Test
    void virtualThreadsWaitForQueuesAndSelectorsWithoutTheirCarriers() throws Exception {
        open(options -> options);
        RssQueue alone = busyQueues().get(0);
        RssSelector others = RssSelector.of(
                group.queues().stream().filter(queue -> !queue.equals(alone)).toList());
        List<Sleeper<Integer>> sleepers = List.of(
                Sleeper.start(true, () -> alone.await(this::note, 8, PATIENCE)),
                Sleeper.start(true, () -> others.await(this::note, 8, PATIENCE)));
        for (int i = 0; i < 2; i++) {
            assertThat(Sleeper.isInEpoll(sleepers.get(i).thread())).isFalse();
            send(flowOf(busyQueues().get(i).index()), 0);
            assertThat(sleepers.get(i).task().get(PROMPTLY.toMillis(), TimeUnit.MILLISECONDS))
                    .isEqualTo(1);
        }
    }

    @Test
    void queueWakesWhileTheOneThatTookTheEventIsStalled() throws Exception {
        open(options -> options);
        CountDownLatch done = new CountDownLatch(1);
        RssQueue stalled = busyQueues().get(0);
        RssQueue other = busyQueues().get(1);
        Future<Integer> first = blocked(() -> stalled.await(_ -> hold(done), 1, PATIENCE));
        Future<Integer> second = blocked(() -> other.await(this::note, 1, PATIENCE));
        send(flowOf(stalled.index()), 0);
        Thread.sleep(MOMENT);
        send(flowOf(other.index()), 0);
        assertThat(second.get(PROMPTLY.toMillis(), TimeUnit.MILLISECONDS)).isEqualTo(1);
        done.countDown();
        assertThat(result(first)).isEqualTo(1);
    }

    private static void hold(CountDownLatch latch) {
        assertThatNoException().isThrownBy(() -> latch.await(2 * PATIENCE.toSeconds(), TimeUnit.SECONDS));
    }

    @Test
    void usersMonitorsHoldNothingUp() throws Exception {
        open(options -> options.queues(1).eachQueue(SMALL.withSendDepth(1)));
        RssQueue queue = group.queue(0);
        RssMembership membership = group.join(MULTICAST);
        for (Object monitor : List.of(membership, group, queue, queue.sender())) {
            synchronized (monitor) {
                result(inBackground(() -> {
                    sendFrom(queue.sender(), 1, random(64, 1));
                    queue.stop();
                    queue.reset();
                    membership.close();
                    return List.of(ended(queue.sender(), 1), group.counters());
                }));
            }
        }
        assertThat(group.memberships()).isEmpty();
    }

    @Test
    void tableAndPinsChangeWhileRunningWithoutMovingWhatHasArrived() throws Exception {
        open(options -> options.table(RssTable.weighted(1, 0, 0, 0)));
        RssMembership membership = group.join(MULTICAST, 1);
        List<Runnable> changes = List.of(
                () -> group.setTable(RssTable.weighted(0, 0, 1, 0)),
                () -> membership.pin(3),
                membership::unpin,
                () -> group.setTable(RssTable.weighted(0, 1, 0, 0)),
                membership::close);
        for (int step = 0; step < changes.size(); step++) {
            send(0, step);
            transmit(1, true, payload(1, step, 24));
            changes.get(step).run();
        }
        assertThat(collect(10, group.queues()).stream()
                        .sorted(Comparator.comparing(Got::flow).thenComparing(Got::sequence)))
                .extracting(Got::queue)
                .containsExactly(0, 2, 2, 2, 1, 1, 1, 3, 2, 1);
        assertThatIllegalArgumentException().isThrownBy(() -> group.setTable(RssTable.even(2)));
        assertThatExceptionOfType(ResourceClosedException.class).isThrownBy(() -> membership.pin(0));
    }
}
