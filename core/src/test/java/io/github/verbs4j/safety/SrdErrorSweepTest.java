package io.github.verbs4j.safety;

import static io.github.verbs4j.testing.DeviceFixture.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.SrdBatch;
import io.github.verbs4j.SrdQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.Worker;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Footprint;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.SiteSweep;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.function.IntConsumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Throws an {@link Error} at each place in the life of an SRD queue pair in turn. */
@OnRig(Rig.MODEL)
@OnFabric(Fabric.EFA)
class SrdErrorSweepTest {
    /** Request {@code i} carries word {@code i} of the source. Up to {@link #SENDS} they are sends, and then reads. */
    static final class Traffic {
        private static final int SENDS = 6;
        private static final int REQUESTS = 8;

        private final ProtectionDomain domain = Verbs.open(Rig.deviceName()).createProtectionDomain();
        private final Worker worker = domain.context().completionQueue(64).createWorker();
        private final MemoryRegion source = domain.allocate(8 * REQUESTS, Access.REMOTE_READ);
        private final MemoryRegion target = domain.allocate(8 * REQUESTS, Access.LOCAL_WRITE);
        private final RemoteBuffer remote = source.remoteBuffer();
        private final List<Long> completed = new ArrayList<>();
        private SrdQueuePair pair;
        private long[] sent;

        public static void main(String[] arguments) throws Exception {
            Footprint.History footprint = new Footprint.History();
            int sites = new SiteSweep(Thread.currentThread()::equals, _ -> true).run(() -> {
                Traffic traffic = SiteSweep.spared(Traffic::new);
                try {
                    traffic.run();
                } finally {
                    SiteSweep.spare(() -> traffic.domain.context().close());
                }
                SiteSweep.spare(footprint::assertUnchanged);
            });
            assertThat(sites).isGreaterThan(300);
        }

        private void run() throws Exception {
            Model.setPaused(true);
            pair = SiteSweep.repeat(() -> domain.srdQueuePair()
                    .sendDepth(REQUESTS)
                    .receiveDepth(REQUESTS)
                    .worker(worker)
                    .create());
            Destination self = SiteSweep.repeat(() -> pair.createDestination(pair.localAddress()));
            SiteSweep.spare(this::prepare);
            postUpTo(1, _ -> pair.send(0, source, 0, 8, self, SendFlags.INLINE));
            postUpTo(4, next -> pair.sendConsecutive(next, source, 8 * next, 8, 4 - next, self));
            postUpTo(REQUESTS - 1, next -> {
                SrdBatch batch = pair.newBatch(REQUESTS);
                for (int id = next; id < SENDS; id++) {
                    batch.send(id, source, 8 * id, 8, self);
                }
                batch.read(SENDS, target, 8 * SENDS, 8, self, remote, 8 * SENDS).post();
            });
            postUpTo(REQUESTS, next -> pair.read(next, target, 8 * next, 8, self, remote, 8 * next));
            SiteSweep.repeat(Executors.callable(self::close));
            poll();
            SiteSweep.repeat(Executors.callable(source::close));
            SiteSweep.spare(this::check);
            SiteSweep.repeat(Executors.callable(pair::close));
        }

        private void prepare() {
            source.buffer(0, 8 * REQUESTS).put(DeviceFixture.random(8 * REQUESTS, 1));
            sent = wordsOf(source);
            pair.onCompletion(done ->
                    SiteSweep.spare(() -> completed.add(done.requireSuccess().id())));
            for (int i = 0; i < SENDS; i++) {
                pair.receive(REQUESTS + i, target, 8 * i, 8);
            }
        }

        /** Gives {@code post} the first request that the queue does not have, until it has {@code end} of them. */
        private void postUpTo(int end, IntConsumer post) {
            for (int attempt = 0; attempt < 2 && posted() < end; attempt++) {
                SiteSweep.attempt(() -> post.accept(posted()));
            }
        }

        private int posted() {
            return SiteSweep.spared(() -> (int) pair.sendCounters().posted());
        }

        private void poll() {
            for (int turn = 0; turn < 16; turn++) {
                Model.progress();
                SiteSweep.attempt(() -> worker.poll(3));
            }
        }

        private void check() {
            assertThat(completed.stream().sorted())
                    .isEqualTo(LongStream.range(0, REQUESTS + SENDS).boxed().toList());
            assertThat(wordsOf(target)).containsExactlyInAnyOrder(sent);
            assertThat(source.released()).succeedsWithin(PATIENCE);
        }

        private static long[] wordsOf(MemoryRegion region) {
            return region.segment().toArray(ValueLayout.JAVA_LONG);
        }
    }

    @Test
    void whereverItFailsEachRequestIsCarriedOutOnceAndNothingLeaks() throws Exception {
        Child.runWithProbes(Traffic.class);
    }
}
