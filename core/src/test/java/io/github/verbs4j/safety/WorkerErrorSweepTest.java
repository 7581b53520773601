package io.github.verbs4j.safety;

import static io.github.verbs4j.testing.DeviceFixture.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.PreparedReceives;
import io.github.verbs4j.PreparedSends;
import io.github.verbs4j.PreparedTransfers;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueueCounters;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.RequestQueue;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.Worker;
import io.github.verbs4j.WorkerSelector;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.internal.support.Biases;
import io.github.verbs4j.internal.support.Guard;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.Descriptors;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Footprint;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Probe;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.SiteSweep;
import io.github.verbs4j.testing.Sleeper;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Throws an {@link Error} at each place in a worker's traffic, waiting and closing in turn. */
@OnRig(Rig.MODEL)
@Tag("soak")
class WorkerErrorSweepTest {
    private static void repeat(Runnable call) throws Exception {
        SiteSweep.repeat(Executors.callable(call));
    }

    /** What becomes of the receive buffers. */
    enum Receives {
        /** The handler keeps each, so that one which is lost stops the traffic. */
        KEPT,
        /** The same, on a shared receive queue. */
        SHARED,
        /** They fill their queue, and each goes straight back to its slot. */
        IN_PLACE
    }

    /** A queue pair that talks to itself. The model is paused, so each run takes the same course up to its error. */
    static final class Traffic {
        private static final int BUFFERS = 2;
        private static final int ROUNDS = 3;

        private final ProtectionDomain domain = Verbs.open(Rig.deviceName()).createProtectionDomain();
        private final Worker worker = domain.context().completionQueue(8).createWorker();
        private final MemoryRegion source = domain.allocate(64, Access.REMOTE_READ);
        private final MemoryRegion fetched = domain.allocate(64, Access.LOCAL_WRITE);
        private final MemoryRegion inbox = domain.allocate(8 * BUFFERS, Access.LOCAL_WRITE);
        private final RemoteBuffer remote = source.remoteBuffer();
        private final RcQueuePair pair;
        private final RequestQueue receiver;
        private final List<Long> reported = new ArrayList<>();
        private final ByteBuffer received = ByteBuffer.allocate(64);
        private final List<Integer> kept = new ArrayList<>();
        private final boolean keeps;
        private PreparedReceives buffers;

        Traffic(Receives receives) {
            boolean shared = receives == Receives.SHARED;
            keeps = receives != Receives.IN_PLACE;
            Model.setPaused(true);
            QueuePairBuilder<RcQueuePair> builder = domain.rcQueuePair()
                    .sendDepth(4)
                    .receiveDepth(keeps ? 4 : BUFFERS)
                    .worker(worker);
            if (shared) {
                builder.sharedReceives(
                        domain.sharedReceiveQueue().depth(4).worker(worker).create());
            }
            pair = builder.threadDomain().create();
            pair.connect(pair.localAddress());
            pair.onCompletion(done ->
                    SiteSweep.spare(() -> reported.add(done.requireSuccess().id())));
            receiver = shared ? pair.sharedReceives().orElseThrow() : pair;
            source.buffer(0, 64).put(DeviceFixture.random(64, 1));
        }

        static void sweep(Receives receives) throws Exception {
            int sites = new SiteSweep(Thread.currentThread()::equals, _ -> true).run(() -> {
                Traffic traffic = SiteSweep.spared(() -> new Traffic(receives));
                try {
                    traffic.run();
                } finally {
                    SiteSweep.spare(() -> traffic.domain.context().close());
                }
            });
            assertThat(sites).isGreaterThan(300);
        }

        private void run() throws Exception {
            SiteSweep.attempt(this::prepareReceives);
            if (buffers == null && posted(receiver::receiveCounters) == 0) {
                prepareReceives();
            }
            PreparedSends sends = SiteSweep.repeat(() -> pair.prepareSends(source, SendFlags.INLINE));
            PreparedTransfers reads = SiteSweep.repeat(() -> pair.prepareReads(fetched, remote));
            for (int round = 0; round < ROUNDS; round++) {
                exchange(round, sends, reads);
                if (round == 0) {
                    // This makes the worker grow while it holds completions.
                    SiteSweep.repeat(() -> domain.ucQueuePair().worker(worker).create());
                }
                poll();
                release(round);
                if (round == 1) {
                    add(() -> sends.add(-1, 0, 1));
                    repeat(pair::reset);
                    poll();
                    repeat(pair::initialize);
                    SiteSweep.spare(() -> pair.connect(pair.localAddress()));
                }
            }
            SiteSweep.spare(this::check);
            repeat(inbox::close);
            repeat(worker::close);
            SiteSweep.spare(() -> assertThat(inbox.released()).succeedsWithin(PATIENCE));
        }

        private void prepareReceives() {
            buffers = receiver.receiveInto(inbox, 8, done -> SiteSweep.spare(() -> handle(done)));
        }

        private void handle(Completion done) {
            if (done.isSuccess()) {
                received.put(inbox.buffer(8 * done.id(), done.byteCount()));
                if (keeps && buffers != null) {
                    kept.add(buffers.keep(done));
                }
            }
        }

        private void exchange(int round, PreparedSends sends, PreparedTransfers reads) throws Exception {
            int at = 16 * round;
            add(() -> sends.add(-1, at, 8));
            repeat(sends::submitUnsignalled);
            add(() -> sends.add(-1, at + 8, 8));
            add(() -> reads.add(round, at, at, 16));
            repeat(reads::submit);
            Model.progress();
        }

        private void add(Runnable call) {
            long before = posted(pair::sendCounters);
            SiteSweep.attempt(call);
            if (posted(pair::sendCounters) == before) {
                call.run();
            }
        }

        private static long posted(Supplier<QueueCounters> counters) {
            return SiteSweep.spared(() -> counters.get().posted());
        }

        private void release(int round) {
            int[] indexes = kept.stream().mapToInt(Integer::intValue).toArray();
            kept.clear();
            if (round % 2 == 0) {
                IntStream.of(indexes).forEach(index -> release(() -> buffers.release(index)));
            } else if (indexes.length > 0) {
                release(() -> buffers.release(indexes, 0, indexes.length));
            }
        }

        private static void release(Runnable call) {
            try {
                repeat(call);
            } catch (Exception refused) {
                assertThat(refused).hasMessageEndingWith("is not one that is being kept");
            }
        }

        private void poll() {
            for (int turn = 0; turn < 8; turn++) {
                SiteSweep.attempt(() -> worker.poll(2));
            }
        }

        private void check() {
            byte[] expected = DeviceFixture.bytes(source, 0, 16 * ROUNDS);
            assertThat(Arrays.copyOf(received.array(), received.position())).isEqualTo(expected);
            assertThat(DeviceFixture.bytes(fetched, 0, expected.length)).isEqualTo(expected);
            assertThat(reported).containsExactly(0L, 1L, 2L);
            assertThat(receiver.receiveCounters().outstanding()).isEqualTo(BUFFERS);
        }
    }

    /** Each way of sleeping in turn. The model makes a completion only once the thread is asleep. */
    static final class Waiting {
        private static final Duration FOR_EVER = Duration.ofDays(1);

        private final ProtectionDomain domain = Verbs.open(Rig.deviceName()).createProtectionDomain();
        private final Worker worker = domain.context().completionQueue(8).createWorker();
        private final MemoryRegion region = domain.allocate(8, Access.REMOTE_WRITE);
        private final RcQueuePair pair =
                domain.rcQueuePair().sendDepth(4).receiveDepth(1).worker(worker).create();
        private final AtomicInteger handled = new AtomicInteger();

        Waiting() {
            pair.connect(pair.localAddress());
            pair.onCompletion(_ -> handled.incrementAndGet());
        }

        static void sweep(boolean virtual) throws Exception {
            Thread main = Thread.currentThread();
            Footprint.History footprint = new Footprint.History();
            // The library's threads have stack to spare, so entering a method cannot fail there.
            SiteSweep sweep = new SiteSweep(
                    thread -> !(virtual && thread == main),
                    site -> site.contains(" in ")
                            || !Thread.currentThread().getName().startsWith("verbs4j"));
            int sites = sweep.run(() -> {
                Waiting waiting = SiteSweep.spared(Waiting::new);
                try {
                    waiting.run(virtual);
                } finally {
                    SiteSweep.spare(() -> waiting.domain.context().close());
                }
                SiteSweep.spare(footprint::assertUnchanged);
            });
            assertThat(sites).isGreaterThan(100);
        }

        private void run(boolean virtual) throws Exception {
            wakes(virtual, () -> worker.await(FOR_EVER));
            WorkerSelector selector = SiteSweep.repeat(WorkerSelector::new);
            SiteSweep.repeat(() -> selector.add(worker));
            wakes(virtual, () -> selector.await(FOR_EVER));
            if (virtual) {
                return;
            }
            int descriptor = SiteSweep.repeat(worker::descriptor);
            wakes(false, () -> {
                if (worker.arm()) {
                    assertThat(Descriptors.isReadable(descriptor, PATIENCE)).isTrue();
                }
                return worker.poll();
            });
            repeat(worker::close);
            repeat(selector::close);
        }

        /** Repeats {@code wait} until one completion has been handled. */
        private void wakes(boolean virtual, Callable<?> wait) throws Exception {
            Model.setPaused(true);
            handled.set(0);
            SiteSweep.spare(() -> pair.write(1, region, 0, 4, region.remoteBuffer(), 4));
            Sleeper<Integer> sleeper = Sleeper.start(virtual, () -> {
                while (handled.get() == 0) {
                    try {
                        wait.call();
                    } catch (VirtualMachineError error) {
                        Probe.requireInjected(error);
                    }
                }
                return handled.get();
            });
            Model.setPaused(false);
            assertThat(sleeper.result()).isOne();
        }
    }

    /** A guard earns a bias, and loses it to a thread that goes on to earn its own. */
    private static void sweepBiases() throws Exception {
        int sites = new SiteSweep(_ -> true, _ -> true).run(() -> {
            Guard guard = SiteSweep.spared(() -> new Guard(true));
            Callable<Integer> use = () -> {
                SiteSweep.repeat(() -> {
                    while (!guard.isBiased()) {
                        guard.locked(() -> {});
                    }
                    return guard;
                });
                return SiteSweep.repeat(() -> guard.guarded(() -> 1));
            };
            assertThat(use.call() + DeviceFixture.result(DeviceFixture.inBackground(use)))
                    .isEqualTo(2);
            SiteSweep.spare(() -> assertThat(guard.isBiased()).isFalse());
        });
        assertThat(sites).isGreaterThan(15);
    }

    static final class InTraffic {
        public static void main(String[] arguments) throws Exception {
            if (Biases.arePossible()) {
                sweepBiases();
            }
            for (Receives receives : Receives.values()) {
                Traffic.sweep(receives);
            }
        }
    }

    static final class InWaiting {
        public static void main(String[] arguments) throws Exception {
            Waiting.sweep(false);
            Waiting.sweep(true);
        }
    }

    @Test
    void whereverTrafficFailsNoRequestOrBufferIsLostOrRepeated() throws Exception {
        Child.runWithProbes(InTraffic.class);
    }

    @Test
    @Tag("one-path")
    void whereverWaitingOrClosingFailsNoWakeUpIsLostAndNothingLeaks() throws Exception {
        Child.runWithProbes(InWaiting.class);
    }
}
