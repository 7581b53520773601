package io.github.verbs4j.direct;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.QueuePairState;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.ReceiveBatch;
import io.github.verbs4j.Resource;
import io.github.verbs4j.SharedReceiveQueue;
import io.github.verbs4j.UcQueuePair;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Frames;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.assertj.core.groups.Tuple;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Where the direct path has to do for itself what libmlx5 does for the verbs path. */
@OnRig(Rig.MODEL)
@ParameterizedClass
@EnumSource(DataPath.class)
@EnabledOnOs(architectures = "amd64")
class BothPathsTest extends DeviceFixture {
    @Parameter
    DataPath path;

    private CompletionQueue queueOf(int capacity) {
        return context.completionQueue(capacity).dataPath(path).create();
    }

    private static List<Long> ids(long from, long until) {
        return LongStream.range(from, until).boxed().toList();
    }

    @Test
    void queuePairsInThreadDomainsMoveDataAndLeaveNothing() throws Exception {
        CompletionQueue queue = queueOf(1024);
        MemoryRegion source = filled(random(100, 1));
        MemoryRegion target = blank(400);
        int objects = Model.liveObjects();
        Link<RcQueuePair> reliable = Link.of(domain.rcQueuePair().threadDomain().completions(queue));
        UcQueuePair unreliable =
                domain.ucQueuePair().threadDomain().completions(queue).create();
        unreliable.connect(unreliable.localAddress());
        UdQueuePair datagrams =
                domain.udQueuePair().threadDomain().completions(queue).create();
        Destination self = datagrams.createDestination(datagrams.localAddress());

        reliable.far().receive(0, target, 0, 100);
        reliable.near().send(1, source, 0, 100);
        unreliable.write(2, source, 0, 100, target.remoteBuffer(), 100);
        datagrams.receive(3, target, 200, 100 + RouteHeader.BYTES);
        datagrams.send(4, source, 0, 100, self);
        assertThat(take(queue, 5)).extracting(Done::status).containsOnly(CompletionStatus.SUCCESS);
        for (int offset : new int[] {0, 100, 200 + RouteHeader.BYTES}) {
            assertThat(bytes(target, offset, 100)).isEqualTo(bytes(source));
        }
        assertThat(Ring.ofSends(reliable.near()).register().address())
                .isNotEqualTo(Ring.ofSends(reliable.far()).register().address());

        self.close();
        List.of(reliable.near(), reliable.far(), unreliable, datagrams).forEach(Resource::close);
        assertThat(Model.liveObjects()).isEqualTo(objects);
    }

    @Test
    void resizingKeepsUnreadCompletionsWhereverTheRingHasGotTo() throws Exception {
        Model.setPaused(true);
        Random random = new Random(1);
        CompletionQueue queue = queueOf(7);
        RcQueuePair pair =
                domain.rcQueuePair().sendDepth(7).sendCompletions(queue).create();
        pair.connect(pair.localAddress());
        MemoryRegion region = blank(16);
        long posted = 0;
        long taken = 0;
        for (int round = 0; round < 500; round++) {
            for (int more = random.nextInt(pair.sendSpace() + 1); more > 0; more--) {
                pair.write(posted++, region, 0, 8, region.remoteBuffer(), 8);
            }
            Model.progress();
            for (int resizes = random.nextInt(3); resizes > 0; resizes--) {
                queue.resize(List.of(7, 8, 15, 100).get(random.nextInt(4)));
            }
            int count = random.nextInt((int) (posted - taken) + 1);
            assertThat(take(queue, count)).extracting(Done::id).isEqualTo(ids(taken, taken + count));
            taken += count;
        }
    }

    @Test
    void rawPacketQueuePairReceivesIntoWhatWasPostedInInit() throws Exception {
        RawPacketQueuePair pair =
                domain.rawPacketQueuePair().completions(queueOf(256)).create();
        pair.createFlow(FlowRule.all());
        MemoryRegion region = blank(200);
        List<byte[]> frames = List.of(
                Frames.ethernet(Frames.UNTAGGED, 0x88b5, random(86, 1)),
                Frames.ethernet(Frames.UNTAGGED, 0x88b5, random(86, 2)));
        for (int round = 0; round < 2; round++) {
            pair.reset();
            pair.receive(0, region, 0, 100);
            pair.receive(1, region, 100, 100);
            assertThat(pair.state()).isEqualTo(QueuePairState.INIT);
            assertThat(Ring.ofReceives(pair).counter())
                    .as("receives that the card knows of")
                    .isZero();
            pair.activate();
            frames.forEach(Model::inject);
            assertThat(take(pair.receiveCompletions(), 2)).extracting(Done::id).isEqualTo(ids(0, 2));
            assertThat(List.of(bytes(region, 0, 100), bytes(region, 100, 100))).containsExactlyElementsOf(frames);
            region.segment().fill((byte) 0);
        }
    }

    /** libmlx5 names a queue pair in its completions by an index, which it gives to the next one that is made. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void unreadCompletionsOfAClosedQueuePairAreNotTakenForItsSuccessors(boolean sharing) throws Exception {
        Model.setPaused(true);
        CompletionQueue queue = queueOf(1024);
        QueuePairBuilder<RcQueuePair> builder = domain.rcQueuePair().completions(queue);
        SharedReceiveQueue shared =
                domain.sharedReceiveQueue().completions(queue).create();
        MemoryRegion source = filled(random(40, 1));
        MemoryRegion target = blank(40);
        List<Tuple> expected = new ArrayList<>();
        for (int round = 0; round < 5; round++) {
            try (RcQueuePair pair = (sharing ? builder.sharedReceives(shared) : builder).create()) {
                pair.connect(pair.localAddress());
                (sharing ? shared : pair).receive(round, target, 8 * round, 8);
                pair.send(10 + round, source, 8 * round, 8);
                Model.progress();
                expected.add(tuple((long) round, CompletionStatus.SUCCESS, pair));
                expected.add(tuple(10L + round, CompletionStatus.SUCCESS, pair));
            }
        }
        assertThat(take(queue, 10))
                .extracting(Done::id, Done::status, Done::queue)
                .containsExactlyInAnyOrderElementsOf(expected);
        assertThat(bytes(target)).isEqualTo(bytes(source));
    }

    @Test
    void queuePairMaySendOnOnePathAndReceiveOnTheOther() throws Exception {
        DataPath other = path == DataPath.VERBS ? DataPath.DIRECT : DataPath.VERBS;
        RcQueuePair pair = domain.rcQueuePair()
                .sendCompletions(queueOf(128))
                .receiveCompletions(context.completionQueue(128).dataPath(other).create())
                .create();
        MemoryRegion target = blank(24);
        for (int round = 0; round < 300; round++) {
            if (round % 200 == 0) {
                pair.reset();
                pair.connect(pair.localAddress());
            }
            target.buffer(0, 8).put(random(8, round));
            pair.receive(round, target, 8, 8);
            pair.send(round, target, 0, 8);
            pair.read(round, target, 16, 8, target.remoteBuffer(), 0);
            assertThat(succeed(pair.receiveCompletions()).id()).isEqualTo(round);
            assertThat(take(pair.sendCompletions(), 2)).extracting(Done::status).containsOnly(CompletionStatus.SUCCESS);
            assertThat(List.of(bytes(target, 8, 8), bytes(target, 16, 8))).containsOnly(random(8, round));
        }
    }

    /** The card is told the number of consumed entries in 24 bits. */
    @Test
    void completionsStayInOrderAndWakeAWaiterPastTheWrapOfTheConsumerIndex() throws Exception {
        Model.setPaused(true);
        int depth = 4096;
        CompletionQueue queue = queueOf(depth);
        RcQueuePair pair = domain.rcQueuePair()
                .receiveDepth(depth)
                .receiveCompletions(queue)
                .create();
        pair.connect(pair.localAddress());
        MemoryRegion region = blank(16);
        ReceiveBatch batch = pair.newReceiveBatch(depth);
        long[] next = {0};
        CompletionHandler inOrder = done -> next[0] += done.id() == next[0] ? 1 : 0;
        for (long first = 0; first <= 1 << 24; first += depth) {
            for (int i = 0; i < depth; i++) {
                batch.receive(first + i, region, 0, 8);
            }
            batch.post();
            Model.completeReceives(pair.number(), depth, 8);
            while (queue.poll(inOrder, depth) > 0) {
                Thread.onSpinWait();
            }
            assertThat(next[0]).isEqualTo(first + depth);
        }
        assertThat(Ring.ofCompletions(queue).counter()).isEqualTo(depth);

        Model.setPaused(false);
        pair.receive(1, region, 0, 8);
        Future<Integer> waiter = blocked(() -> queue.await(_ -> {}, 1, Duration.ofDays(1)));
        pair.send(2, region, 8, 8);
        assertThat(result(waiter)).isOne();
    }
}
