package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.testing.Descriptors;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class WaitingTest extends DeviceFixture {
    private static final CompletionHandler IGNORE = done -> {};

    @Test
    void waitEndsOnTimeoutWakeInterruptAndClose() throws Exception {
        CompletionQueue queue = context.completionQueue(8).create();
        Duration forever = Duration.ofSeconds(Long.MAX_VALUE);
        assertThat(queue.await(IGNORE, 1, Duration.ofMillis(5))).isZero();
        assertThat(queue.await(IGNORE, 1, Duration.ofSeconds(Long.MIN_VALUE))).isZero();
        queue.wake();
        assertThat(queue.await(IGNORE, 1, forever)).isZero();

        Future<Integer> woken = blocked(() -> queue.await(IGNORE, 1, forever));
        queue.wake();
        assertThat(result(woken)).isZero();

        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> queue.await(IGNORE, 1, forever)).isInstanceOf(InterruptedException.class);

        Future<Integer> closed = blocked(() -> queue.await(IGNORE, 1, forever));
        context.close();
        assertThatThrownBy(() -> result(closed)).hasCauseInstanceOf(ResourceClosedException.class);
    }

    @Test
    void onlyASolicitedMessageWakesAQueueThatAsksForThat() throws Exception {
        CompletionQueue queue = context.completionQueue(256).solicitedOnly().create();
        Link<RcQueuePair> link = Link.of(domain.rcQueuePair().receiveCompletions(queue));
        MemoryRegion region = blank(8);
        link.far().receive(1, region, 0, 8);
        link.far().receive(2, region, 0, 8);
        Future<Integer> waiter = blocked(() -> queue.await(IGNORE, 2, PATIENCE));
        link.near().send(1, region, 0, 8);
        succeed(link.near().sendCompletions());
        assertThat(waiter).failsWithin(MOMENT);

        link.near().send(2, region, 0, 8, SendFlags.SOLICITED);
        assertThat(result(waiter)).isEqualTo(2);
    }

    @Test
    void eventLoopGetsEveryCompletionOfEveryQueueOnAChannel() throws Exception {
        CompletionChannel channel = context.createCompletionChannel();
        MemoryRegion region = blank(8);
        List<RcQueuePair> pairs = Stream.generate(() -> Link.of(domain.rcQueuePair()
                                .sendCompletions(context.completionQueue(256)
                                        .channel(channel)
                                        .create()))
                        .near())
                .limit(3)
                .toList();
        int[] next = new int[3];
        CompletionHandler handler = done -> {
            int index = pairs.indexOf(done.queue());
            assertThat(done.requireSuccess().id()).isEqualTo(next[index]++);
            if (next[index] <= 100 - 5) {
                pairs.get(index).write(next[index] + 4, region, 0, 8, region.remoteBuffer(), 0);
            }
        };
        assertThat(Descriptors.isReadable(channel.descriptor(), Duration.ZERO)).isFalse();
        for (int id = 0; id < 15; id++) {
            pairs.get(id / 5).write(id % 5, region, 0, 8, region.remoteBuffer(), 0);
        }
        for (int handled = 0; handled < 300; handled += channel.drain(handler, 2)) {
            assertThat(Descriptors.isReadable(channel.descriptor(), PATIENCE)).isTrue();
        }
        assertThat(next).containsOnly(100);
        eventually(
                "the channel is idle",
                () -> channel.drain(handler, 2) == 0 && !Descriptors.isReadable(channel.descriptor(), MOMENT));
    }

    @Test
    void channelWakesForCompletionsAndForWhatAResetFlushes() throws Exception {
        CompletionChannel channel = context.createCompletionChannel();
        CompletionQueue queue = context.completionQueue(256).channel(channel).create();
        Link<RcQueuePair> link = Link.of(domain.rcQueuePair().receiveCompletions(queue));
        MemoryRegion region = blank(8);
        link.far().receive(1, region, 0, 8);
        link.far().receive(2, region, 0, 8);
        List<CompletionStatus> seen = new CopyOnWriteArrayList<>();
        for (Runnable cause : List.<Runnable>of(() -> link.near().send(1, region, 0, 8), link.far()::reset)) {
            Future<Integer> waiter = blocked(() -> channel.await(done -> seen.add(done.status()), 8, PATIENCE));
            cause.run();
            assertThat(result(waiter)).isEqualTo(1);
        }
        assertThat(seen).containsExactly(CompletionStatus.SUCCESS, CompletionStatus.FLUSHED);
        assertThatIllegalStateException()
                .isThrownBy(() -> queue.await(IGNORE, 1, MOMENT))
                .withMessageContaining("CompletionChannel");

        Future<Integer> closed = blocked(() -> channel.await(IGNORE, 1, PATIENCE));
        channel.close();
        assertThatThrownBy(() -> result(closed)).hasCauseInstanceOf(ResourceClosedException.class);
        assertThat(link.far().isOpen()).isFalse();
    }

    /** Destroying a queue blocks until every event that was read for it is acknowledged. */
    @Test
    void closeReturnsWithEventsReadAndUnread() throws Exception {
        CompletionChannel channel = context.createCompletionChannel();
        Link<RcQueuePair> link = Link.of(domain.rcQueuePair()
                .sendCompletions(context.completionQueue(256).channel(channel).create()));
        EventQueue<AsyncEvent> events = link.far().subscribe();
        MemoryRegion region = blank(8);
        link.near().write(1, region, 0, 8, region.remoteBuffer(), 0);
        channel.await(IGNORE, 8, PATIENCE);
        channel.drain(IGNORE, 8);
        link.near().write(2, region, 0, 8, domain.allocate(8).remoteBuffer(), 0);
        eventually("the peer fails", () -> link.far().state() == QueuePairState.ERROR);
        if (Rig.current() != Rig.VM) {
            assertThat(events.await(PATIENCE).orElseThrow())
                    .extracting(AsyncEvent::kind, AsyncEvent::resource)
                    .containsExactly(AsyncEvent.Kind.QUEUE_PAIR_ACCESS_ERROR, link.far());
        }

        result(inBackground(Executors.callable(context::close)));
        assertThat(channel.isOpen()).isFalse();
    }

    @Test
    @OnRig({Rig.MODEL, Rig.HOST})
    void thousandVirtualThreadsOnOneCarrierEachWakeForTheirOwn() throws Exception {
        List<String> oneCarrier = List.of(
                "--enable-native-access=ALL-UNNAMED",
                "-Djdk.virtualThreadScheduler.parallelism=1",
                "-Djdk.virtualThreadScheduler.maxPoolSize=1");
        ProcessBuilder builder = Program.command(Program.java(oneCarrier, ThousandWaiters.class));
        assertThat(Program.run(builder))
                .contains(
                        "a bystander ran",
                        "the waiters and the watcher used 0 ms while idle",
                        "1000 woke for their own");
    }

    static final class ThousandWaiters {
        public static void main(String[] arguments) throws Exception {
            try (Context context = Verbs.open(Rig.deviceName())) {
                ProtectionDomain domain = context.createProtectionDomain();
                MemoryRegion region = domain.allocate(64, Access.LOCAL_WRITE);
                QueuePairBuilder<UdQueuePair> builder = domain.udQueuePair()
                        .sendDepth(1)
                        .receiveDepth(1)
                        .sendCompletions(context.completionQueue(1001).create());
                List<UdQueuePair> pairs =
                        Stream.generate(builder::create).limit(1000).toList();
                AtomicInteger woke = new AtomicInteger();
                List<Thread> waiters = new ArrayList<>();
                for (UdQueuePair pair : pairs) {
                    pair.receive(0, region, 0, 64);
                    waiters.add(Thread.startVirtualThread(new FutureTask<>(() -> pair.receiveCompletions()
                            .await(
                                    done -> woke.addAndGet(done.immediate() == pair.number() ? 1 : 0),
                                    1,
                                    Duration.ofMinutes(2)))));
                }
                eventually(
                        "all wait",
                        () -> waiters.stream().allMatch(waiter -> waiter.getState() == Thread.State.TIMED_WAITING));
                Thread.startVirtualThread(() -> System.out.println("a bystander ran"))
                        .join();
                Thread.sleep(200);
                long before = cpuNanos();
                Thread.sleep(500);
                System.out.println("the waiters and the watcher used " + (cpuNanos() - before) / 10_000_000 * 10
                        + " ms while idle");

                UdQueuePair sender = builder.create();
                AddressHandle here =
                        sender.createDestination(sender.localAddress()).handle();
                for (UdQueuePair pair : pairs) {
                    sender.sendWithImmediate(
                            0,
                            region,
                            0,
                            0,
                            here.destination(pair.number(), QueuePairAddress.DEFAULT_QUEUE_KEY),
                            pair.number(),
                            SendFlags.NONE);
                    succeed(sender.sendCompletions());
                }
                for (Thread waiter : waiters) {
                    waiter.join();
                }
                System.out.println(woke + " woke for their own");
            }
        }

        private static long cpuNanos() {
            return Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().matches("verbs4j-.*|ForkJoinPool.*"))
                    .mapToLong(thread -> ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.threadId()))
                    .sum();
        }
    }

    @Test
    void pendingInterruptEndsAWaitThatWouldFindWork() throws Exception {
        RcQueuePair pair = link().near();
        pair.receive(7, blank(8), 0, 8);
        pair.reset();
        CompletionChannel channel = context.createCompletionChannel();
        context.completionQueue(1).channel(channel).create();
        List<ThrowingCallable> waits = List.of(
                () -> pair.receiveCompletions().await(_ -> {}, 1, PATIENCE),
                () -> channel.await(_ -> {}, 1, Duration.ZERO));
        for (ThrowingCallable wait : waits) {
            Thread.currentThread().interrupt();
            assertThatExceptionOfType(InterruptedException.class).isThrownBy(wait);
        }
        assertThat(take(pair.receiveCompletions(), 1)).extracting(Done::id).containsExactly(7L);
    }

    @Test
    void waitForOneEndsOnlyInACompletionOrAnException() throws Exception {
        RcQueuePair pair = link().near();
        CompletionQueue receives = pair.receiveCompletions();
        assertThatExceptionOfType(TimeoutException.class).isThrownBy(() -> receives.awaitOne(_ -> {}, MOMENT));

        pair.receive(7, blank(8), 0, 8);
        receives.wake();
        Future<RequestFailedException> failure = blocked(() -> catchThrowableOfType(
                RequestFailedException.class, () -> receives.awaitOne(Completion::requireSuccess, PATIENCE)));
        pair.reset();
        assertThat(result(failure))
                .extracting(
                        RequestFailedException::id, RequestFailedException::operation, RequestFailedException::status)
                .containsExactly(7L, Operation.RECEIVE, CompletionStatus.FLUSHED);
    }
}
