package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.AsyncEvent;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionChannel;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.MemoryWindow;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Probe;
import io.github.verbs4j.testing.Rig;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** A program may synchronize on whatever it is given, and the library does nothing slow under a lock of its own. */
@OnRig(Rig.MODEL)
class LocksTest extends DeviceFixture {
    @Test
    void holdingTheMonitorOfEveryResourceDoesNotStopAnotherThreadsWorkOrClose() throws Exception {
        MemoryRegion region = domain.allocate(64, Access.LOCAL_WRITE, Access.WINDOW_BIND);
        MemoryWindow window = domain.createMemoryWindow();
        CompletionChannel channel = context.createCompletionChannel();
        CompletionQueue queue = context.completionQueue(512).channel(channel).create();
        RcQueuePair pair = Link.of(domain.rcQueuePair().sendCompletions(queue)).near();
        UdQueuePair datagrams = domain.udQueuePair().create();
        datagrams.createDestination(datagrams.localAddress());
        domain.workQueue().create();
        Deque<Object> reachable = new ArrayDeque<>(context.liveResources());
        reachable.addAll(List.of(context, context.subscribe(), context.defaultPort(), region.released()));

        holding(
                reachable,
                () -> result(inBackground(() -> {
                    region.segment();
                    pair.bind(1, window, region, 0, 8, Access.REMOTE_READ);
                    assertThat(channel.await(Completion::requireSuccess, 1, PATIENCE))
                            .isOne();
                    pair.receive(2, region, 0, 8);
                    pair.reset();
                    context.close();
                    return pair;
                })));
    }

    private static void holding(Deque<Object> monitors, Callable<?> action) throws Exception {
        if (monitors.isEmpty()) {
            action.call();
            return;
        }
        synchronized (monitors.pop()) {
            holding(monitors, action);
        }
    }

    @Test
    void holdingASubscriptionsMonitorStopsNeitherItsEventsNorOtherContextsWakeUps() throws Exception {
        RcQueuePair failing = link().near();
        EventQueue<AsyncEvent> events = failing.subscribe();
        EventQueue<AsyncEvent> all = context.subscribe();
        try (Context other = Verbs.open(Rig.deviceName())) {
            ProtectionDomain otherDomain = other.createProtectionDomain();
            MemoryRegion region = otherDomain.allocate(64, Access.LOCAL_WRITE);
            Link<RcQueuePair> link = Link.of(otherDomain.rcQueuePair());
            link.far().receive(1, region, 0, 8);
            synchronized (events) {
                Future<Integer> waiter =
                        blocked(() -> link.far().receiveCompletions().await(_ -> {}, 1, Duration.ofDays(1)));
                Model.failQueue(failing.number());
                assertThat(all.await(PATIENCE)).isPresent();
                link.near().send(2, region, 8, 8);
                assertThat(result(waiter)).isOne();
            }
        }
        assertThat(events.await(PATIENCE).orElseThrow().kind()).isEqualTo(AsyncEvent.Kind.QUEUE_PAIR_FATAL);
    }

    /** Holds up the unmapping of a closed region, as that of gigabytes would be, and meanwhile uses its queue. */
    static final class SlowUnmapping {
        public static void main(String[] arguments) throws Exception {
            ProtectionDomain domain = Verbs.open(Rig.deviceName()).createProtectionDomain();
            CompletionQueue queue = domain.context().completionQueue(1024).create();
            RcQueuePair pair = Link.of(domain.rcQueuePair().completions(queue)).near();
            MemoryRegion region = domain.allocate(4096, Access.LOCAL_WRITE);
            RcQueuePair bystander = domain.rcQueuePair().completions(queue).create();
            MemoryRegion other = domain.allocate(4096, Access.LOCAL_WRITE);
            pair.receive(1, region, 0, 8);
            region.close();
            Model.failQueue(pair.number());

            CountDownLatch unmapping = new CountDownLatch(1);
            Semaphore resume = new Semaphore(0);
            Probe.listen(site -> {
                if (site.startsWith(Probe.CALL + "Libc.unmap") && unmapping.getCount() > 0) {
                    unmapping.countDown();
                    resume.acquireUninterruptibly();
                }
            });
            assertThat(result(inBackground(() -> take(queue, 1))))
                    .extracting(Done::id)
                    .containsExactly(1L);
            assertThat(unmapping.await(PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();

            result(inBackground(() -> {
                assertThat(region.released()).isNotDone();
                queue.resize(2048);
                bystander.receive(2, other, 0, 8);
                other.close();
                return queue;
            }));
            resume.release();
            result(region.released());
        }
    }

    @Test
    void pollDoesNotWaitForAClosedRegionToBeUnmapped() throws Exception {
        Child.runWithProbes(SlowUnmapping.class);
    }

    /** Notes which threads change a queue pair's state after its device has gone. */
    static final class FailedQueue {
        public static void main(String[] arguments) throws Exception {
            ProtectionDomain domain = Verbs.open(Rig.deviceName()).createProtectionDomain();
            RcQueuePair pair = Link.of(domain.rcQueuePair()).near();
            pair.receive(1, domain.allocate(8, Access.LOCAL_WRITE), 0, 8);
            Set<Thread> commanders = ConcurrentHashMap.newKeySet();
            Probe.listen(site -> {
                if (site.startsWith(Probe.CALL + "Ibv.modifyQp")) {
                    commanders.add(Thread.currentThread());
                }
            });
            Model.removeDevice();
            assertThat(take(pair.receiveCompletions(), 1)).extracting(Done::id).containsExactly(1L);
            assertThat(commanders).isNotEmpty().doesNotContain(Thread.currentThread());
        }
    }

    @Test
    void pollLeavesStoppingTheQueuesOfAFailedDeviceToAnotherThread() throws Exception {
        Child.runWithProbes(FailedQueue.class);
    }
}
