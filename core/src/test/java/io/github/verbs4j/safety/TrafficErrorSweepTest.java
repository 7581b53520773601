package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionField;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionQueueBuilder;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueueCounters;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.RequestQueue;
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
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Throws an {@link Error} at each place in posting, polling, resizing and resetting in turn. */
@OnRig(Rig.MODEL)
@Tag("soak")
class TrafficErrorSweepTest {
    /** A queue pair that talks to itself. The model is paused, so each run takes the same course up to its error. */
    static final class Traffic {
        private static final int MESSAGE = 24;

        private final ProtectionDomain domain = Verbs.open(Rig.deviceName()).createProtectionDomain();
        private final MemoryRegion source = domain.allocate(1024, Access.REMOTE_READ);
        private final MemoryRegion target = domain.allocate(1024, Access.LOCAL_WRITE);
        private final CompletionQueue completions;
        private final RcQueuePair pair;
        private final RequestQueue receiver;
        private final List<Done> ended = new ArrayList<>();
        private final List<Long> posted = new ArrayList<>();
        private final CompletionHandler handler = done -> SiteSweep.spare(() -> ended.add(Done.of(done)));

        Traffic(boolean sharedAndExtended) {
            CompletionQueueBuilder queue = domain.context().completionQueue(64);
            completions = (sharedAndExtended ? queue.extended(CompletionField.TIMESTAMP) : queue).create();
            QueuePairBuilder<RcQueuePair> builder = domain.rcQueuePair()
                    .sendDepth(4)
                    .receiveDepth(4)
                    .maxScatter(2)
                    .completions(completions);
            if (sharedAndExtended) {
                builder.sharedReceives(domain.sharedReceiveQueue()
                        .depth(4)
                        .completions(completions)
                        .create());
            }
            pair = builder.create();
            pair.connect(pair.localAddress());
            receiver = sharedAndExtended ? pair.sharedReceives().orElseThrow() : pair;
            source.buffer(0, 1024).put(DeviceFixture.random(1024, 1));
        }

        public static void main(String[] arguments) throws Exception {
            for (boolean variant : new boolean[] {false, true}) {
                int sites = new SiteSweep(Thread.currentThread()::equals, _ -> true).run(() -> {
                    Traffic traffic = SiteSweep.spared(() -> new Traffic(variant));
                    try {
                        traffic.run();
                    } finally {
                        SiteSweep.spare(traffic.domain.context()::close);
                    }
                });
                assertThat(sites).isGreaterThan(300);
            }
        }

        private void run() throws Exception {
            Model.setPaused(true);
            exchange(0);
            SiteSweep.repeat(Executors.callable(() -> completions.resize(128)));
            poll();
            exchange(1);
            SiteSweep.repeat(Executors.callable(pair::reset));
            SiteSweep.spare(() -> pair.connect(pair.localAddress()));
            exchange(2);
            post(receiver::receiveCounters, () -> receiver.receive(-1, target, 0, 1), -1L);
            SiteSweep.spare(this::poll);
            SiteSweep.spare(() -> assertThat(DeviceFixture.bytes(target, 0, 9 * MESSAGE))
                    .isEqualTo(DeviceFixture.bytes(source, 0, 9 * MESSAGE)));
            SiteSweep.repeat(Executors.callable(target::close));
            SiteSweep.repeat(Executors.callable(receiver::close));
            poll();

            assertThat(ended).extracting(Done::id).containsExactlyInAnyOrderElementsOf(posted);
            assertThat(ended)
                    .allMatch(done ->
                            done.status() == (done.id() < 0 ? CompletionStatus.FLUSHED : CompletionStatus.SUCCESS));
            SiteSweep.spare(() -> assertThat(target.released()).isDone());
        }

        /** Moves three messages, which are small enough to arrive inside their completions, and leaves those unread. */
        private void exchange(int round) {
            long id = 10L * round;
            int at = 3 * MESSAGE * round;
            RemoteBuffer remote = SiteSweep.spared(source::remoteBuffer);
            post(receiver::receiveCounters, () -> receiver.receive(id, target, at, MESSAGE), id);
            post(
                    receiver::receiveCounters,
                    () -> receiver.newReceiveBatch(1)
                            .receive(id + 1, target, at + MESSAGE, MESSAGE)
                            .post(),
                    id + 1);
            post(pair::sendCounters, () -> pair.send(id + 2, source, at, MESSAGE, SendFlags.INLINE), id + 2);
            post(
                    pair::sendCounters,
                    () -> pair.newBatch(2)
                            .send(id + 3, source, at + MESSAGE, 1)
                            .and(source, at + MESSAGE + 1, MESSAGE - 1)
                            .read(id + 4, target, at + 2 * MESSAGE, MESSAGE, remote, at + 2 * MESSAGE)
                            .post(),
                    id + 3,
                    id + 4);
            Model.progress();
        }

        /** The queue's counters tell whether a post that was cut short has been made. If not, it is made again. */
        private void post(Supplier<QueueCounters> counters, Runnable post, Long... ids) {
            long before = SiteSweep.spared(() -> counters.get().posted());
            SiteSweep.attempt(post);
            if (SiteSweep.spared(() -> counters.get().posted()) == before) {
                post.run();
            }
            posted.addAll(List.of(ids));
        }

        /** Polls often enough to take everything, even if one poll is cut short. */
        private void poll() {
            for (int turn = 0; turn < 8; turn++) {
                SiteSweep.attempt(() -> completions.poll(handler, 2));
            }
        }
    }

    @Test
    void whereverItFailsEveryRequestEndsOnceAndItsDataArrives() throws Exception {
        Child.runWithProbes(Traffic.class);
    }
}
