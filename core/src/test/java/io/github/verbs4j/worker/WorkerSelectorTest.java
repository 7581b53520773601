package io.github.verbs4j.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.PreparedTransfers;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Worker;
import io.github.verbs4j.WorkerSelector;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.Descriptors;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.Sleeper;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WorkerSelectorTest extends WorkerFixture {
    private final WorkerSelector selector = new WorkerSelector();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void wakesForWhicheverWorkerHasWork(boolean virtual) throws Exception {
        Worker other = context.createWorker();
        List<RcQueuePair> pairs = List.of(near, linkOn(other).near());
        selector.add(worker);
        for (int id = 0; id < 4; id++) {
            Sleeper<Integer> sleeper = Sleeper.start(virtual, () -> selector.await(PATIENCE));
            if (id == 1) {
                selector.add(other);
            }
            write(pairs.get(id % 2), id);
            assertThat(sleeper.result()).isOne();
        }
        assertThat(done).extracting(Done::id).containsExactly(0L, 1L, 2L, 3L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aForeignDescriptorEndsASleep(boolean virtual) throws Exception {
        Worker foreign = context.createWorker();
        selector.add(worker);
        selector.wakeOn(foreign.descriptor());
        assertThat(foreign.arm()).isTrue();
        Sleeper<Integer> sleeper = Sleeper.start(virtual, () -> selector.await(Duration.ofDays(1)));
        assertThat(sleeper.task()).isNotDone();
        foreign.signal();
        assertThat(sleeper.result()).isZero();
        assertThatThrownBy(() -> selector.wakeOn(0)).isExactlyInstanceOf(IllegalStateException.class);
        selector.close();
    }

    @Test
    void anArmedSelectorCallsBackAtAnEventUntilItIsPolled() throws Exception {
        AtomicInteger wakeUps = new AtomicInteger();
        selector.add(worker);
        eventually("all are armed", () -> selector.arm(wakeUps::incrementAndGet));
        assertThat(wakeUps).hasValue(0);
        write(near, 1);
        eventually("the event calls back", () -> wakeUps.get() > 0);
        assertThat(selector.arm(() -> {})).isFalse();
        assertThat(done).extracting(Done::id).containsExactly(1L);

        eventually("all are armed", () -> selector.arm(() -> wakeUps.set(-1)));
        assertThat(selector.poll()).isZero();
        wakeUps.set(0);
        worker.signal();
        assertThat(wakeUps).hasValue(0);
    }

    @Test
    void idleWorkerGetsNoTurnsYetIsHeardWhileAnotherIsBusy() throws Exception {
        AtomicInteger turns = new AtomicInteger();
        selector.add(worker, () -> turns.incrementAndGet() > 0 ? worker.poll() : 0);
        assertThat(selector.await(MOMENT)).isZero();
        selector.add(context.createWorker(), () -> 1);
        turns.set(0);
        for (int i = 0; i < 100; i++) {
            assertThat(selector.poll()).isOne();
        }
        assertThat(turns).hasValue(0);

        write(near, 1);
        eventually("the idle worker is polled", () -> selector.poll() == 2);
    }

    @Test
    void newsThatBringsNoWorkCostsABusyLoopOnlyAFewTurns() throws Exception {
        AtomicInteger turns = new AtomicInteger();
        selector.add(worker, () -> turns.incrementAndGet() > 0 ? worker.poll() : 0);
        assertThat(selector.await(MOMENT)).isZero();
        turns.set(0);
        worker.signal();
        for (int i = 0; i < 100; i++) {
            assertThat(selector.poll()).isZero();
        }
        assertThat(turns.get()).isBetween(1, 10);
    }

    @Test
    void signalAndExpectWorkEachBringATurn() throws Exception {
        AtomicInteger work = new AtomicInteger();
        WorkerSelector.Key key = selector.add(worker, () -> worker.poll() + work.getAndSet(0));
        Sleeper<Integer> sleeper = Sleeper.start(false, () -> selector.await(Duration.ofDays(1)));
        work.set(5);
        worker.signal();
        assertThat(sleeper.result()).isEqualTo(5);

        assertThat(selector.await(MOMENT)).isZero();
        work.set(6);
        key.expectWork();
        assertThat(selector.poll()).isEqualTo(6);
    }

    @Test
    void turnThatKeepsExpectingWorkHidesNoEventOfAnother() throws Exception {
        selector.add(worker);
        AtomicReference<WorkerSelector.Key> own = new AtomicReference<>();
        own.set(selector.add(context.createWorker(), () -> {
            own.get().expectWork();
            return 0;
        }));
        assertThat(selector.await(MOMENT)).isZero();
        Future<Integer> waiter = inBackground(() -> selector.await(PATIENCE.multipliedBy(2)));
        Thread.sleep(MOMENT);
        write(near, 1);
        assertThat(result(waiter)).isOne();
    }

    @Test
    void waitEndsWhenUnsignalledRequestsHaveMadeRoom() throws Exception {
        selector.add(worker);
        PreparedTransfers writes = near.prepareWrites(blank(1), blank(1).remoteBuffer());
        while (near.sendSpace() > 0) {
            writes.add(1, 0, 0, 1);
        }
        Sleeper<Integer> sleeper = Sleeper.start(false, () -> selector.await(Duration.ofDays(1)));
        writes.submitUnsignalled();
        assertThat(sleeper.result()).isZero();
        assertThat(near.sendSpace()).isEqualTo(DEPTH);
    }

    @Test
    void workerMovesToAnotherSelector() throws Exception {
        WorkerSelector.Key key = selector.add(worker);
        assertThatIllegalArgumentException().isThrownBy(() -> selector.add(worker));
        assertThat(selector.await(MOMENT)).isZero();
        key.cancel();
        write(near, 1);
        assertThat(selector.await(MOMENT)).isZero();
        try (WorkerSelector second = new WorkerSelector()) {
            second.add(worker);
            assertThat(second.await(PATIENCE)).isOne();
        }
    }

    @Test
    void turnThatKeepsThrowingStarvesNoOther() {
        selector.add(worker);
        selector.add(context.createWorker(), () -> {
            throw new ArithmeticException();
        });
        selector.add(context.createWorker(), () -> 1);
        far.receive(1, blank(1), 0, 1);
        far.close();
        assertThatExceptionOfType(ArithmeticException.class).isThrownBy(selector::poll);
        assertThat(selector.poll()).isOne();
        assertThat(done).hasSize(1);
    }

    @Test
    void closedWorkerHandsOutWhatItHeldAndLeavesNoDescriptor() throws Exception {
        int before = Descriptors.count();
        Worker other = context.createWorker();
        linkOn(other).far().receive(9, blank(1), 0, 1);
        selector.add(other);
        Sleeper<Integer> sleeper = Sleeper.start(false, () -> selector.await(PATIENCE));
        other.close();
        assertThat(sleeper.result()).isOne();
        assertThat(selector.await(MOMENT)).isZero();
        assertThat(Descriptors.count()).isEqualTo(before);
    }

    @Test
    void sleepEndsForAWakeOrAClose() throws Exception {
        Sleeper<Integer> withNoWorker = Sleeper.start(false, () -> selector.await(Duration.ofDays(1)));
        selector.wake();
        assertThat(withNoWorker.result()).isZero();

        selector.add(worker);
        Sleeper<Integer> sleeper = Sleeper.start(false, () -> selector.await(Duration.ofDays(1)));
        selector.close();
        assertThatThrownBy(sleeper::result).hasCauseInstanceOf(ResourceClosedException.class);
        assertThat(worker.isOpen()).isTrue();
    }

    @Test
    @OnRig(Rig.MODEL)
    void failedWorkerIsReportedOnceAndThenCostsNothing() throws Exception {
        selector.add(worker);
        Model.removeDevice();
        assertThatExceptionOfType(VerbsException.class).isThrownBy(() -> selector.await(PATIENCE));
        assertThat(selector.await(MOMENT)).isZero();
        long before = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        assertThat(selector.await(MOMENT.multipliedBy(4))).isZero();
        assertThat(ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - before)
                .as("nanoseconds of CPU")
                .isLessThan(MOMENT.toNanos() / 2);
    }
}
