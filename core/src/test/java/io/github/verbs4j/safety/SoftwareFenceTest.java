package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.Context;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.PreparedTransfers;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcBatch;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.SiteSweep;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** The fences that the library carries out for soft-RoCE, on a model that claims to be that and can be paused. */
@OnRig(Rig.MODEL)
class SoftwareFenceTest extends DeviceFixture {
    private static final int SOFT_ROCE_VENDOR = 0xffffff;

    /** A paused queue pair that talks to itself, and a batch that reads 8 bytes and then writes them back. */
    private static final class Scene implements AutoCloseable {
        final Context context;
        final CompletionQueue completions;
        final RcQueuePair pair;
        final MemoryRegion local;
        final MemoryRegion remote;
        final RcBatch batch;

        Scene(SendFlags flags) {
            Model.setVendor(SOFT_ROCE_VENDOR, 0);
            Model.setPaused(true);
            context = Verbs.open(Rig.deviceName());
            ProtectionDomain domain = context.createProtectionDomain();
            completions = context.completionQueue(8).dataPath(DataPath.VERBS).create();
            pair = domain.rcQueuePair()
                    .sendDepth(8)
                    .maxScatter(2)
                    .sendCompletions(completions)
                    .create();
            pair.connect(pair.localAddress());
            local = domain.allocate(16, Access.LOCAL_WRITE);
            remote = domain.allocate(24, Access.REMOTE_READ, Access.REMOTE_WRITE);
            local.buffer(8, 8).putLong(2);
            remote.buffer(0, 8).putLong(1);
            batch = pair.newBatch(3)
                    .read(1, local, 0, 8, remote.remoteBuffer(), 0, flags)
                    .write(2, local, 0, 8, remote.remoteBuffer(), 8, flags.with(SendFlags.FENCE))
                    .write(3, local, 8, 3, remote.remoteBuffer(), 16, flags.with(SendFlags.INLINE))
                    .and(local, 11, 5);
        }

        List<Long> remoteWords() {
            return List.of(remote.buffer(8, 8).getLong(), remote.buffer(16, 8).getLong());
        }

        @Override
        public void close() {
            context.close();
        }
    }

    @Test
    void waiterForRoomHearsOfTheCompletionsThatTheFenceTook() throws Exception {
        try (Scene scene = new Scene(SendFlags.UNSIGNALLED)) {
            scene.batch.post();
            Model.progress();
            eventually("the read has retired", () -> scene.pair.sendSpace() == 6);
            Future<Integer> waiter = inBackground(() -> scene.completions.await(_ -> {}, 1, PATIENCE.multipliedBy(2)));
            assertThat(result(waiter)).isZero();
        }
    }

    @Test
    void resetFlushesWhatWaitsBehindAFenceAndNeverPostsIt() throws Exception {
        try (Scene scene = new Scene(SendFlags.NONE)) {
            scene.batch.post();
            scene.pair.reset();
            assertThat(take(scene.completions, 3)).extracting(Done::status).containsOnly(CompletionStatus.FLUSHED);

            scene.pair.connect(scene.pair.localAddress());
            Model.setPaused(false);
            scene.pair.read(4, scene.local, 0, 8, scene.remote.remoteBuffer(), 0, SendFlags.FENCE);
            assertThat(succeed(scene.completions).id()).isEqualTo(4);
            assertThat(scene.remoteWords()).containsExactly(0L, 0L);
        }
    }

    @Test
    void preparedWriteWaitsBehindItsFenceAndWhatIsAddedMeanwhileWaitsForItsSubmit() throws Exception {
        try (Scene scene = new Scene(SendFlags.NONE)) {
            RemoteBuffer remote = scene.remote.remoteBuffer();
            PreparedTransfers fenced = scene.pair.prepareWrites(scene.local, remote, SendFlags.FENCE);
            scene.pair.prepareReads(scene.local, remote).add(1, 0, 0, 8);
            fenced.add(2, 0, 8, 8);
            fenced.submit();
            fenced.add(3, 8, 16, 8);
            Model.setPaused(false);
            assertThat(take(scene.completions, 1)).extracting(Done::id).containsExactly(2L);
            assertQuiet(scene.completions);
            assertThat(scene.remoteWords()).containsExactly(1L, 0L);
            fenced.submit();
            assertThat(succeed(scene.completions).id()).isEqualTo(3);
            assertThat(scene.remoteWords()).containsExactly(1L, 2L);
        }
    }

    static final class Sweep {
        public static void main(String[] arguments) throws Exception {
            int sites = new SiteSweep(Thread.currentThread()::equals, _ -> true).run(() -> {
                Scene scene = SiteSweep.spared(() -> new Scene(SendFlags.NONE));
                SiteSweep.attempt(scene.batch::post);
                SiteSweep.spare(() -> finish(scene));
            });
            assertThat(sites).isGreaterThan(50);
        }

        private static void finish(Scene scene) {
            try (scene) {
                if (scene.pair.sendCounters().posted() == 0) {
                    scene.batch.post();
                }
                scene.local.buffer(8, 8).putLong(0);
                Model.setPaused(false);
                assertThat(take(scene.completions, 3)).extracting(Done::id).containsExactly(1L, 2L, 3L);
                assertThat(scene.remoteWords()).containsExactly(1L, 2L);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }

    @Test
    void whereverAPostFailsItsRequestsAreAllCarriedOutOnceOrNotPosted() throws Exception {
        Child.runWithProbes(Sweep.class);
    }
}
