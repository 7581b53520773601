package io.github.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.error.QueueFullException;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every signalled request and every receive ends exactly once, and no queue can wedge or overrun. */
class AccountingTest extends DeviceFixture {
    @Test
    void reusedBatchMindsOnlyTheRegionsThatItNamesNow() throws Exception {
        RcQueuePair pair = link().near();
        RemoteBuffer target = blank(8).remoteBuffer();
        RcBatch batch = pair.newBatch(2);
        MemoryRegion first = blank(8);
        MemoryRegion second = blank(8);
        batch.write(1, first, 0, 8, target, 0).post();
        first.close();
        assertThatExceptionOfType(ResourceClosedException.class)
                .isThrownBy(() -> batch.write(0, first, 0, 8, target, 0));
        batch.write(2, second, 0, 8, target, 0).post();

        batch.write(3, second, 0, 8, target, 0);
        second.close();
        assertThatExceptionOfType(ResourceClosedException.class).isThrownBy(batch::post);
        assertThat(pair.sendCounters().posted()).isEqualTo(2);
    }

    @Test
    void fullQueueIsAStateAndABatchThatDoesNotFitPostsNothing() throws Exception {
        RcQueuePair pair = Link.of(domain.rcQueuePair().sendDepth(5)).near();
        MemoryRegion region = blank(8);
        RemoteBuffer remote = region.remoteBuffer();
        for (int id = 0; id < 4; id++) {
            pair.write(id, region, 0, 8, remote, 0);
        }
        RcBatch batch = pair.newBatch(2).write(4, region, 0, 8, remote, 0).write(5, region, 0, 8, remote, 0);
        assertThat(pair.sendSpace()).isEqualTo(1);
        assertThatExceptionOfType(QueueFullException.class)
                .isThrownBy(batch::post)
                .withMessageContaining("room for 1");
        assertThat(pair.sendCounters().posted()).isEqualTo(4);

        take(pair.sendCompletions(), 1);
        batch.post();
        assertThat(take(pair.sendCompletions(), 5)).extracting(Done::id).containsExactly(1L, 2L, 3L, 4L, 5L);
        assertThat(pair.sendSpace()).isEqualTo(5);
    }

    @ParameterizedTest
    @CsvSource({"1,1", "8,1", "8,3", "8,8", "9,7"})
    void queueThatIsNeverSignalledKeepsMoving(int depth, int batchSize) throws Exception {
        RcQueuePair pair = Link.of(domain.rcQueuePair().sendDepth(depth)).near();
        MemoryRegion counter = blank(16);
        RcBatch batch = pair.newBatch(batchSize);
        List<Done> reported = new ArrayList<>();
        int posted = 0;
        for (int round = 0; round < 60; round++) {
            int size = round % 2 == 0 ? 1 : batchSize;
            for (int i = 0; i < size; i++) {
                batch.fetchAndAdd(posted++, counter, 8, counter.remoteBuffer(), 0, 1, SendFlags.UNSIGNALLED);
            }
            while (pair.sendSpace() < size) {
                pair.sendCompletions().await(done -> reported.add(Done.of(done)), 16, PATIENCE);
            }
            batch.post();
        }
        long total = posted;
        eventually("all are done", () -> counter.segment().get(JAVA_LONG, 0) == total);
        assertThat(reported).isEmpty();
    }

    @Test
    void failureOfAnUnsignalledRequestIsReportedWithItsQueue() throws Exception {
        RcQueuePair pair = link().near();
        MemoryRegion region = blank(8);
        pair.attach("session");
        pair.write(7, region, 0, 8, domain.allocate(8).remoteBuffer(), 0, SendFlags.UNSIGNALLED);

        int handled = pair.sendCompletions()
                .await(
                        done -> {
                            assertThat(Done.of(done))
                                    .isEqualTo(new Done(
                                            7,
                                            CompletionStatus.REMOTE_ACCESS_ERROR,
                                            Operation.WRITE,
                                            pair,
                                            0,
                                            null,
                                            0));
                            assertThat(done.attachment()).isEqualTo("session");
                            assertThatExceptionOfType(VerbsException.class)
                                    .isThrownBy(done::requireSuccess)
                                    .withMessageContainingAll("WRITE 7", "lack remote access");
                        },
                        1,
                        PATIENCE);
        assertThat(handled).isEqualTo(1);
        assertThat(pair.sendCounters().failed()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"reset", "close", "error", "context"})
    void requestsEndOnceHoweverTheirQueueDoes(String ending) throws Exception {
        CompletionQueue queue = context.completionQueue(512).create();
        Link<RcQueuePair> link = Link.of(
                domain.rcQueuePair().completions(queue).create(),
                domain.rcQueuePair().create(),
                Link.OPTIONS);
        RcQueuePair pair = link.near();
        MemoryRegion region = blank(64);
        for (int id = 0; id < 100; id++) {
            pair.receive(id, region, 0, 64);
        }
        pair.send(100, region, 0, 8);
        link.far().send(0, region, 0, 8);
        succeed(link.far().sendCompletions());
        switch (ending) {
            case "reset" -> pair.reset();
            case "close" -> pair.close();
            case "error" -> pair.modify(QueuePairAttributes.of(QueuePairState.ERROR));
            default -> context.close();
        }

        List<Done> ended = take(queue, 101);
        assertThat(ended)
                .extracting(Done::id)
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.rangeClosed(0, 100).boxed().toList());
        assertThat(ended)
                .allMatch(done -> done.queue() == pair
                        && done.status() == (done.id() == 0 ? CompletionStatus.SUCCESS : CompletionStatus.FLUSHED));
        if (queue.isOpen()) {
            assertQuiet(queue);
        } else {
            assertThatExceptionOfType(ResourceClosedException.class).isThrownBy(() -> queue.poll(done -> {}, 1));
        }
    }

    @Test
    void resetQueuePairConnectsAgain() throws Exception {
        Link<RcQueuePair> link = link();
        MemoryRegion region = filled(random(16, 1));
        link.far().receive(1, region, 0, 8);
        link.near().reset();
        link.far().reset();
        link.far().receive(2, region, 8, 8);
        Link.of(link.near(), link.far(), Link.OPTIONS).near().send(3, region, 0, 8);

        assertThat(take(link.far().receiveCompletions(), 2))
                .extracting(Done::status)
                .containsExactly(CompletionStatus.FLUSHED, CompletionStatus.SUCCESS);
        assertThat(bytes(region, 8, 8)).isEqualTo(bytes(region, 0, 8));
    }

    @Test
    void completionQueueCannotBeOverbookedButCanGrow() throws Exception {
        CompletionQueue queue = context.completionQueue(8).create();
        QueuePairBuilder<RcQueuePair> builder =
                domain.rcQueuePair().sendDepth(4).receiveDepth(4).completions(queue);
        RcQueuePair first = builder.create();
        MemoryRegion region = blank(8);
        first.receive(1, region, 0, 8);
        first.modify(QueuePairAttributes.of(QueuePairState.ERROR));
        assertThatIllegalArgumentException().isThrownBy(builder::create).withMessageContaining("could overrun");
        assertThatIllegalArgumentException().isThrownBy(() -> queue.resize(7)).withMessageContaining("room for 8");

        queue.resize(2000);
        RcQueuePair second = builder.receiveDepth(1000).create();
        for (int id = 0; id < 1000; id++) {
            second.receive(id, region, 0, 8);
        }
        second.modify(QueuePairAttributes.of(QueuePairState.ERROR));
        assertThat(take(queue, 1001)).filteredOn(done -> done.queue() == first).hasSize(1);
    }

    @Test
    void handlerThatThrowsLosesNoOtherCompletion() throws Exception {
        RcQueuePair pair = link().near();
        MemoryRegion region = blank(8);
        for (int id = 0; id < 10; id++) {
            pair.write(id, region, 0, 8, region.remoteBuffer(), 0);
        }
        List<Long> seen = new ArrayList<>();
        while (seen.size() < 10) {
            assertThatThrownBy(() -> pair.sendCompletions()
                            .await(
                                    done -> {
                                        seen.add(done.id());
                                        throw new ArithmeticException();
                                    },
                                    16,
                                    PATIENCE))
                    .isInstanceOf(ArithmeticException.class);
        }
        assertThat(seen).isEqualTo(LongStream.range(0, 10).boxed().toList());
    }

    @Test
    void handlerMayPollPostAndCloseButNotKeepItsCompletion() throws Exception {
        RcQueuePair pair = link().near();
        CompletionQueue queue = pair.sendCompletions();
        MemoryRegion region = blank(8);
        pair.write(1, region, 0, 8, region.remoteBuffer(), 0);
        List<Completion> kept = new ArrayList<>();
        queue.await(
                done -> {
                    pair.write(2, region, 0, 8, region.remoteBuffer(), 0);
                    assertThat(queue.poll(kept::add, 1)).isZero();
                    context.close();
                    assertThat(done.queue()).isSameAs(pair);
                    kept.add(done);
                },
                1,
                PATIENCE);

        assertThatIllegalStateException().isThrownBy(kept.getFirst()::id).withMessageContaining("only in its handler");
        assertThat(take(queue, 1).getFirst().id()).isEqualTo(2);
    }

    @Test
    void extendedQueueGivesEachCompletionOnce() throws Exception {
        CompletionQueue queue = context.completionQueue(512).extended().create();
        Link<RcQueuePair> link = Link.of(domain.rcQueuePair().completions(queue));
        MemoryRegion region = blank(64);
        for (int round = 1; round < 20; round++) {
            for (int id = 0; id < round; id++) {
                link.far().receive(id, region, 0, 64);
                link.near().sendWithImmediate(id, region, 0, id, id, SendFlags.NONE);
            }
            assertThat(take(queue, 2 * round))
                    .filteredOn(done -> done.queue() == link.far())
                    .hasSize(round)
                    .allMatch(done -> done.immediate() == done.id() && done.byteCount() == done.id());
            assertThat(queue.poll(done -> {}, 16)).isZero();
        }
    }

    @Test
    @OnRig({Rig.MODEL, Rig.HOST})
    void optionalFieldsAreThereOnlyIfAskedFor() throws Exception {
        assumeTrue(context.attributes().supportsTimestamps());
        CompletionQueue queue = context.completionQueue(512)
                .extended(CompletionField.TIMESTAMP, CompletionField.WALL_CLOCK)
                .create();
        Link<RcQueuePair> link = Link.of(domain.rcQueuePair().receiveCompletions(queue));
        MemoryRegion region = blank(64);
        long before = context.readClock();
        link.far().receive(1, region, 0, 64);
        link.near().writeWithImmediate(1, region, 0, 40, region.remoteBuffer(), 0, 77, SendFlags.NONE);

        assertThat(queue.await(
                        done -> {
                            assertThat(Done.of(done))
                                    .extracting(Done::operation, Done::immediate, Done::byteCount)
                                    .containsExactly(Operation.RECEIVE_OF_WRITE, 77, 40);
                            assertThat(done.timestamp()).isBetween(before, context.readClock());
                            assertThat(done.wallClockNanos()).isPositive();
                            assertThatIllegalStateException()
                                    .isThrownBy(done::flowTag)
                                    .withMessageContaining("FLOW_TAG");
                        },
                        1,
                        PATIENCE))
                .isEqualTo(1);
    }
}
