package io.github.verbs4j.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.Worker;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.Descriptors;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.Sleeper;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WorkerTest extends WorkerFixture {
    @Test
    void eachQueueHasItsOwnHandler() throws Exception {
        List<Long> fars = new ArrayList<>();
        far.onCompletion(completion -> fars.add(completion.id()));
        far.receive(7, blank(8), 0, 8);
        near.send(8, blank(8), 0, 8);
        runUntil(() -> !fars.isEmpty());
        assertThat(next(1)).extracting(Done::id).containsExactly(8L);
        assertThat(fars).containsExactly(7L);
        assertThatIllegalStateException()
                .isThrownBy(() -> near.sendCompletions().poll(note, 1));
    }

    @Test
    void growsAsQueuesJoinAndKeepsWhatItHolds() throws Exception {
        worker = context.completionQueue(4 * DEPTH).createWorker();
        write(linkOn(worker).near(), 0);
        for (long id = 1; id < 5; id++) {
            write(linkOn(worker).near(), id);
        }
        assertThat(next(5)).extracting(Done::id).containsExactlyInAnyOrder(0L, 1L, 2L, 3L, 4L);
        assertThat(worker.completionQueue().capacity()).isEqualTo(511);
    }

    @Test
    void sleeperHearsOfACompletionAfterTheWorkerHasGrown() throws Exception {
        worker = context.completionQueue(4 * DEPTH).createWorker();
        Sleeper<Integer> sleeper = Sleeper.start(false, () -> worker.await(Duration.ofDays(1)));
        linkOn(worker);
        write(linkOn(worker).near(), 1);
        assertThat(sleeper.result()).isOne();
    }

    @Test
    void closesItsQueuesAndHandsOutWhatTheyHeld() throws Exception {
        far.receive(7, blank(8), 0, 8);
        worker.close();
        assertThat(far.isOpen()).isFalse();
        assertThat(worker.poll()).isOne();
        assertThat(done).extracting(Done::id, Done::status).containsExactly(tuple(7L, CompletionStatus.FLUSHED));
        assertThatExceptionOfType(ResourceClosedException.class).isThrownBy(() -> worker.await(PATIENCE));
    }

    @Test
    void closesWithItsCompletionQueue() {
        worker.completionQueue().close();
        assertThat(worker.isOpen()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void sleepEndsForACompletionAWakeAnInterruptOrAClose(boolean virtual) throws Exception {
        Sleeper<Integer> first = Sleeper.start(virtual, () -> worker.await(PATIENCE));
        write(near, 1);
        assertThat(first.result()).isOne();

        Sleeper<Integer> second = Sleeper.start(virtual, () -> worker.await(Duration.ofDays(1)));
        worker.wake();
        assertThat(second.result()).isZero();

        Sleeper<Integer> third = Sleeper.start(virtual, () -> worker.await(Duration.ofDays(1)));
        third.thread().interrupt();
        assertThatThrownBy(third::result).hasCauseInstanceOf(InterruptedException.class);

        Sleeper<Integer> fourth = Sleeper.start(virtual, () -> worker.await(Duration.ofDays(1)));
        worker.close();
        assertThatThrownBy(fourth::result).hasCauseInstanceOf(ResourceClosedException.class);
    }

    @Test
    void platformThreadSleepsOnTheDescriptorItself() throws Exception {
        Sleeper<Integer> sleeper = Sleeper.start(false, () -> worker.await(PATIENCE));
        assertThat(Sleeper.isInEpoll(sleeper.thread())).isTrue();
        worker.wake();
        assertThat(sleeper.result()).isZero();
    }

    @Test
    void wakeThatComesFirstEndsOnlyTheNextWait() throws Exception {
        worker.wake();
        assertThat(result(inBackground(() -> worker.await(Duration.ofDays(1))))).isZero();
        long start = System.nanoTime();
        assertThat(worker.await(MOMENT)).isZero();
        assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(MOMENT.toNanos());
    }

    @Test
    void waitersHearOfWhatAnotherHasHandledAndTakeOverFromEachOther() throws Exception {
        List<Sleeper<Boolean>> sleepers = new ArrayList<>();
        for (int i = 1; i <= 3; i++) {
            int wanted = i;
            BooleanSupplier condition = () -> {
                synchronized (this) {
                    return worker.poll() >= 0 && done.size() >= wanted;
                }
            };
            sleepers.add(Sleeper.start(false, () -> worker.awaitUntil(condition, 1, TimeUnit.DAYS)));
        }
        for (Sleeper<Boolean> sleeper : sleepers) {
            assertThat(sleeper.task()).isNotDone();
            write(near, 1);
            assertThat(sleeper.result()).isTrue();
        }
    }

    @Test
    void signalHasConditionsTestedAgain() throws Exception {
        AtomicBoolean flag = new AtomicBoolean();
        Sleeper<Boolean> sleeper = Sleeper.start(false, () -> worker.awaitUntil(flag::get, 1, TimeUnit.DAYS));
        flag.set(true);
        worker.signal();
        assertThat(sleeper.result()).isTrue();
    }

    @Test
    void collectingInAHandlerUpdatesTheCountersAndLeavesTheCompletion() throws Exception {
        near.onCompletion(completion -> {
            note.onCompletion(completion);
            if (completion.id() == 1) {
                write(near, 2);
                assertThatNoException()
                        .isThrownBy(() -> eventually("the second write has ended", () -> {
                            worker.collect();
                            return near.sendCounters().outstanding() == 0;
                        }));
                assertThat(done).hasSize(1);
            }
        });
        write(near, 1);
        assertThat(next(2)).extracting(Done::id).containsExactly(1L, 2L);
    }

    @Test
    void descriptorServesALoopOfOnesOwn() throws Exception {
        int descriptor = worker.descriptor();
        for (long id = 0; id < 6; id++) {
            assertThat(worker.arm()).isTrue();
            assertThat(Descriptors.isReadable(descriptor, Duration.ZERO)).isFalse();
            write(near, id);
            assertThat(Descriptors.isReadable(descriptor, PATIENCE)).isTrue();
            assertThat(worker.poll()).isOne();
        }
        assertThat(worker.arm()).isTrue();
        worker.signal();
        assertThat(Descriptors.isReadable(descriptor, Duration.ZERO)).isTrue();
        assertThat(worker.arm()).isFalse();
        assertThat(worker.arm()).isTrue();
        assertThat(Descriptors.isReadable(descriptor, Duration.ZERO)).isFalse();

        write(near, 6);
        assertThat(Descriptors.isReadable(descriptor, PATIENCE)).isTrue();
        assertThat(worker.arm()).isFalse();
    }

    @Test
    void loopOfOnesOwnHearsOfAnEventThatAnotherWaiterTook() throws Exception {
        int descriptor = worker.descriptor();
        assertThat(worker.arm()).isTrue();
        Sleeper<Integer> sleeper = Sleeper.start(false, () -> worker.await(PATIENCE));
        write(near, 1);
        assertThat(sleeper.result()).isOne();
        write(near, 2);
        assertThat(Descriptors.isReadable(descriptor, PATIENCE)).isTrue();
    }

    @Test
    void leavesNoDescriptorBehind() throws Exception {
        assertThat(worker.await(Duration.ofMillis(1))).isZero();
        int before = Descriptors.count();
        try (Worker another = context.createWorker()) {
            assertThat(another.await(MOMENT)).isZero();
            assertThat(Descriptors.count()).isGreaterThan(before);
        }
        assertThat(Descriptors.count()).isEqualTo(before);
    }

    @Test
    @OnRig(Rig.MODEL)
    void removalOfTheDeviceEndsASleep() throws Exception {
        Sleeper<Integer> sleeper = Sleeper.start(false, () -> worker.await(Duration.ofDays(1)));
        Model.removeDevice();
        assertThatThrownBy(sleeper::result)
                .cause()
                .isInstanceOf(VerbsException.class)
                .hasMessageContaining("removed");
    }

    @Test
    @OnRig(Rig.MODEL)
    void workersTakeTheInterruptVectorsInTurn() {
        int onFirst = Model.queuesOnVector(0);
        int onSecond = Model.queuesOnVector(1);
        for (int i = 0; i < 64; i++) {
            context.completionQueue(1).createWorker();
        }
        assertThat(Model.queuesOnVector(1) - onSecond)
                .isEqualTo(Model.queuesOnVector(0) - onFirst)
                .isPositive();
    }
}
