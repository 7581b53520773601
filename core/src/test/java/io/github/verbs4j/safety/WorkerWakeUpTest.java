package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Worker;
import io.github.verbs4j.WorkerSelector;
import io.github.verbs4j.testing.Descriptors;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.Sleeper;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** News comes at every moment of falling asleep, and each of a worker's waiters must hear of it with no timeout. */
@OnRig(Rig.MODEL)
class WorkerWakeUpTest extends DeviceFixture {
    private static final int ROUNDS = Integer.getInteger("verbs4j.rounds", 400);
    private static final Duration FOR_EVER = Duration.ofDays(1);

    /** How many completions have been handled, and signals given. */
    private final AtomicInteger news = new AtomicInteger();

    private Worker worker;

    private final class Waiter implements Callable<Integer> {
        final String way;
        volatile int seen;

        Waiter(String way) {
            this.way = way;
        }

        /** Returns how much is new. */
        private int look() {
            worker.poll();
            int before = seen;
            int now = news.get();
            seen = now;
            return now - before;
        }

        @Override
        public Integer call() throws InterruptedException {
            try (WorkerSelector selector = new WorkerSelector()) {
                if (way.equals("selector")) {
                    selector.add(worker, this::look);
                }
                while (seen < ROUNDS) {
                    switch (way) {
                        case "selector" -> selector.await(FOR_EVER);
                        case "loop" -> turnOfOwnLoop();
                        default -> worker.awaitUntil(() -> look() > 0, 1, TimeUnit.DAYS);
                    }
                }
            }
            return seen;
        }

        private void turnOfOwnLoop() {
            boolean maySleep = worker.arm();
            if (look() == 0 && maySleep) {
                Descriptors.isReadable(worker.descriptor(), PATIENCE.multipliedBy(2));
            }
        }

        @Override
        public String toString() {
            return way + " at " + seen;
        }
    }

    @ParameterizedTest
    @CsvSource({
        "await,false",
        "selector,false",
        "loop,false",
        "await await,false",
        "await loop,false",
        "await selector selector loop,false",
        "await selector,true"
    })
    void noWaiterMissesACompletionOrASignal(String ways, boolean virtual) throws Exception {
        Model.setPaused(true);
        worker = context.createWorker();
        RcQueuePair pair = Link.of(domain.rcQueuePair().worker(worker)).near();
        pair.onCompletion(_ -> news.incrementAndGet());
        MemoryRegion region = blank(8);
        List<Waiter> waiters = Stream.of(ways.split(" ")).map(Waiter::new).toList();
        List<Sleeper<Integer>> threads = new ArrayList<>();
        for (Waiter waiter : waiters) {
            threads.add(Sleeper.start(virtual, waiter));
        }
        Random random = new Random(1);
        for (int round = 1; round <= ROUNDS; round++) {
            for (long end = System.nanoTime() + random.nextInt(40_000); System.nanoTime() < end; ) {
                Thread.onSpinWait();
            }
            if (random.nextInt(4) == 0) {
                news.incrementAndGet();
                worker.signal();
            } else {
                pair.write(1, region, 0, 4, region.remoteBuffer(), 4);
                Model.progress();
            }
            awaitAll(waiters, round);
        }
        for (Sleeper<Integer> thread : threads) {
            assertThat(thread.result()).isEqualTo(ROUNDS);
        }
    }

    /** It yields and does not sleep, so that the next news comes while they are still on their way to sleep. */
    private static void awaitAll(List<Waiter> waiters, int round) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (waiters.stream().anyMatch(waiter -> waiter.seen < round)) {
            assertThat(System.nanoTime() - deadline)
                    .as(() -> "in round " + round + ", with " + waiters)
                    .isNegative();
            Thread.yield();
        }
    }
}
