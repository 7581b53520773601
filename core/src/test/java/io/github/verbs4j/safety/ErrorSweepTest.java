package io.github.verbs4j.safety;

import static io.github.verbs4j.testing.DeviceFixture.PATIENCE;
import static io.github.verbs4j.testing.DeviceFixture.result;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.AsyncEvent;
import io.github.verbs4j.CompletionChannel;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Resource;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.WorkQueue;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Footprint;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Probe;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.SiteSweep;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Throws an {@link Error} at one place after another, in the caller's thread and in the library's own. */
@OnRig(Rig.MODEL)
@Tag("soak")
class ErrorSweepTest {
    static final class InCreatingAndClosing {
        public static void main(String[] arguments) throws Exception {
            Footprint.History footprint = new Footprint.History();
            SiteSweep sweep = new SiteSweep(Thread.currentThread()::equals, _ -> true);
            int sites = sweep.run(() -> {
                Context context = SiteSweep.repeat(Verbs::open);
                SiteSweep.repeat(Executors.callable(SiteSweep.repeat(() -> Verbs.open(Transport.INFINIBAND))::close));
                SiteSweep.attempt(() -> FaultTest.useEverything(context));
                SiteSweep.repeat(Executors.callable(context::close));
                SiteSweep.spare(footprint::assertUnchanged);
            });
            assertThat(sites).isGreaterThan(1000);
        }
    }

    @Test
    @Tag("one-path")
    void whereverCreatingOrClosingFailsTheContextsCloseReleasesEverything() throws Exception {
        Child.runWithProbes(InCreatingAndClosing.class);
    }

    static final class InChangingAWorkQueue {
        public static void main(String[] arguments) throws Exception {
            ProtectionDomain domain = Verbs.open(Rig.deviceName()).createProtectionDomain();
            MemoryRegion region = domain.allocate(64, Access.LOCAL_WRITE);
            for (WorkQueue.State target : WorkQueue.State.values()) {
                int sites = new SiteSweep(Thread.currentThread()::equals, _ -> true).run(() -> {
                    WorkQueue queue = SiteSweep.spared(() -> domain.workQueue().create());
                    SiteSweep.spare(() -> queue.modify(
                            target == WorkQueue.State.READY ? WorkQueue.State.RESET : WorkQueue.State.READY));
                    SiteSweep.attempt(() -> queue.modify(target));
                    SiteSweep.spare(() -> {
                        queue.modify(WorkQueue.State.RESET);
                        queue.modify(WorkQueue.State.READY);
                        queue.receive(1, region, 0, 64);
                        queue.close();
                    });
                });
                assertThat(sites).isGreaterThan(10);
            }
        }
    }

    @Test
    void whereverAChangeOfStateFailsAWorkQueueCanBeRestarted() throws Exception {
        Child.runWithProbes(InChangingAWorkQueue.class);
    }

    static final class InTheBackground {
        public static void main(String[] arguments) throws Exception {
            Thread main = Thread.currentThread();
            ProtectionDomain domain = Verbs.open(Rig.deviceName()).createProtectionDomain();
            CompletionChannel channel = domain.context().createCompletionChannel();
            BlockingQueue<Resource> heard = new LinkedBlockingQueue<>();
            domain.context()
                    .subscribe()
                    .listen(event -> SiteSweep.spare(() -> heard.add(event.resource())), Runnable::run);
            // The library's threads have stack to spare, so entering a method cannot fail there. An error as the
            // listener is called would be the listener's own.
            SiteSweep sweep = new SiteSweep(
                    thread -> thread != main,
                    site -> site.contains(" in ") && !site.matches("call Consumer.accept in .*Mailbox.*"));
            int sites = sweep.run(() -> {
                try (CompletionQueue onChannel = domain.context()
                                .completionQueue(128)
                                .channel(channel)
                                .create();
                        RcQueuePair pair =
                                domain.rcQueuePair().sendCompletions(onChannel).create()) {
                    pair.connect(pair.localAddress());
                    MemoryRegion region = domain.allocate(64, Access.LOCAL_WRITE);
                    wakes(pair, region, timeout -> pair.receiveCompletions().await(_ -> {}, 1, timeout));
                    channel.await(_ -> {}, 1, PATIENCE);
                    wakes(pair, region, timeout -> channel.await(_ -> {}, 1, timeout));

                    EventQueue<AsyncEvent> events = pair.subscribe();
                    Model.failQueue(pair.number());
                    assertThat(events.await(PATIENCE)).as("the event").isPresent();
                    assertThat(heard.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS))
                            .as("the listener's event")
                            .isSameAs(pair);

                    Future<?> released = region.released();
                    region.close();
                    pair.reset();
                    result(released);
                    assertThat(events.poll()).as("a repeated event").isEmpty();
                }
            });
            assertThat(heard).as("repeated events").isEmpty();
            assertThat(sites).isGreaterThan(30);
        }

        private interface Wait {
            int upTo(Duration timeout) throws InterruptedException;
        }

        /** The model makes the completions only once this thread sleeps, so that it needs the watcher to wake it. */
        private static void wakes(RcQueuePair pair, MemoryRegion region, Wait wait) throws InterruptedException {
            Model.setPaused(true);
            pair.receive(1, region, 0, 8);
            pair.send(2, region, 8, 8);
            Thread waiter = Thread.currentThread();
            DeviceFixture.inBackground(() -> {
                DeviceFixture.eventually("it sleeps", () -> waiter.getState() == Thread.State.TIMED_WAITING);
                Model.setPaused(false);
                return waiter;
            });
            assertThat(wait.upTo(Duration.ofDays(1))).isOne();
        }
    }

    @Test
    void whereverTheLibrarysThreadsFailNoWakeUpEventOrFutureIsLostOrRepeated() throws Exception {
        Child.runWithProbes(InTheBackground.class);
    }

    /** Creating a queue pair first reads the events that the watcher has not got round to. */
    static final class InCatchingUp {
        private static volatile boolean overflowing;

        public static void main(String[] arguments) throws Exception {
            RcQueuePair decoy = Verbs.open(Rig.deviceName())
                    .createProtectionDomain()
                    .rcQueuePair()
                    .create();
            ProtectionDomain domain = Verbs.open(Rig.deviceName()).createProtectionDomain();
            RcQueuePair pair = domain.rcQueuePair().create();
            decoy.connect(decoy.localAddress());
            pair.connect(pair.localAddress());
            Thread main = Thread.currentThread();
            CompletableFuture<Boolean> watcherIsBusy = new CompletableFuture<>();
            CompletableFuture<Boolean> watcherMayGoOn = new CompletableFuture<>();
            Probe.listen(site -> {
                boolean decoding = site.contains("EventRouter.decode");
                if (Thread.currentThread() == main) {
                    overflowing |= decoding;
                    if (overflowing) {
                        throw Probe.errorAt(site);
                    }
                } else if (decoding && watcherIsBusy.complete(true)) {
                    watcherMayGoOn.join();
                }
            });
            Model.failQueue(decoy.number());
            watcherIsBusy.join();
            Model.failQueue(pair.number());
            SiteSweep.attempt(() -> domain.rcQueuePair().create());
            Probe.listen(_ -> {});
            assertThat(overflowing).isTrue();
            watcherMayGoOn.complete(true);
            result(DeviceFixture.inBackground(Executors.callable(pair::close)));
        }
    }

    @Test
    void eventThatACallerTookAsItsStackRanOutHoldsUpNoClose() throws Exception {
        Child.runWithProbes(InCatchingUp.class);
    }
}
