package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AllocationTest extends DeviceFixture {
    private static final int DEPTH = 64;

    private final CompletionHandler handler = this::count;
    private Link<RcQueuePair> link;
    private MemoryRegion region;
    private RemoteBuffer remote;
    private RcBatch sends;
    private ReceiveBatch receives;
    private long completed;

    private void count(Completion done) {
        completed += done.requireSuccess().id()
                + (done.status() == CompletionStatus.SUCCESS && done.queue() != null ? 0 : 1);
    }

    /** Each round posts 64 requests: singly and in batches, sends and receives. */
    private void run(int rounds) {
        for (int round = 0; round < rounds; round++) {
            long goal = completed + 3 + 30;
            link.far().receive(1, region, 0, 64);
            for (int i = 0; i < 29; i++) {
                receives.receive(1, region, 0, 64);
                sends.send(1, region, 0, 32, SendFlags.UNSIGNALLED.with(SendFlags.INLINE));
            }
            receives.post();
            sends.write(1, region, 0, 64, remote, 64, SendFlags.UNSIGNALLED)
                    .read(1, region, 0, 8, remote, 0)
                    .post();
            link.near().write(1, region, 0, 64, remote, 64);
            link.near().send(1, region, 0, 64);
            while (completed < goal) {
                link.near().sendCompletions().poll(handler, 16);
                link.far().receiveCompletions().poll(handler, 16);
            }
        }
    }

    @Test
    @OnRig(mainVmOnly = true)
    void millionPostsAndPollsAllocateNothing() {
        link = Link.of(domain.rcQueuePair().sendDepth(DEPTH).receiveDepth(DEPTH));
        region = blank(128);
        remote = region.remoteBuffer();
        sends = link.near().newBatch(31);
        receives = link.far().newReceiveBatch(29);
        int rounds = Rig.current() == Rig.VM ? 500 : 16_000;
        assertAllocatesNothing(() -> run(rounds));
    }

    private static void assertAllocatesNothing(Runnable work) {
        work.run();

        // The JVM itself allocates a little as it swaps compiled code in, so that may take a few tries to settle.
        long allocated = allocatedBy(work);
        for (int tries = 0; tries < 3 && allocated > 0; tries++) {
            allocated = allocatedBy(work);
        }
        assertThat(allocated).isZero();
    }

    /** Prepared sends and writes, and buffers of which every other is kept for a moment. */
    private final class Traffic {
        final Worker worker = context.createWorker();
        private final Link<RcQueuePair> pairs = Link.of(domain.rcQueuePair().worker(worker));
        private final PreparedSends messages = pairs.near().prepareSends(blank(64), SendFlags.INLINE);
        private final PreparedTransfers writes =
                pairs.near().prepareWrites(blank(64), blank(64).remoteBuffer());
        private final PreparedReceives buffers = pairs.far().receiveInto(blank(64 * DEPTH), 64, this::receive);
        private final int[] kept = new int[DEPTH];
        private int keptCount;
        private int awaited;

        Traffic() {
            pairs.near().onCompletion(_ -> awaited--);
        }

        private void receive(Completion done) {
            if (awaited-- % 2 == 0) {
                kept[keptCount++] = buffers.keep(done.requireSuccess());
            }
        }

        void exchange(Callable<?> wait) {
            for (int i = 0; i < 8; i++) {
                messages.add(1, 0, 32);
                writes.add(1, 0, 0, 64);
            }
            writes.submit();
            awaited += 9;
            while (awaited > 0) {
                call(wait);
            }
            buffers.release(kept[0]);
            buffers.release(kept, 1, keptCount - 1);
            keptCount = 0;
        }

        static void call(Callable<?> wait) {
            try {
                wait.call();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        }
    }

    @Test
    @OnRig(Rig.MODEL)
    void workersRequestsBuffersAndPollsAllocateNothing() {
        Traffic traffic = new Traffic();
        Callable<?> poll = traffic.worker::poll;
        assertAllocatesNothing(() -> {
            for (int round = 0; round < 2000; round++) {
                traffic.exchange(poll);
            }
        });
    }

    /** The wait that finds nothing really sleeps, and reads the event that the exchange before it has left. */
    @ParameterizedTest
    @ValueSource(strings = {"worker", "condition", "selector"})
    @OnRig(Rig.MODEL)
    void sleepingOnAPlatformThreadAllocatesNothing(String way) {
        Traffic traffic = new Traffic();
        Worker worker = traffic.worker;
        Duration moment = Duration.ofMillis(1);
        BooleanSupplier handled = () -> worker.poll() > 0;
        WorkerSelector selector = new WorkerSelector();
        if (way.equals("selector")) {
            selector.add(worker);
        }
        Callable<?> wait = switch (way) {
            case "worker" -> () -> worker.await(moment);
            case "condition" -> () -> worker.awaitUntil(handled, 1, TimeUnit.MILLISECONDS);
            default -> () -> selector.await(moment);
        };
        assertAllocatesNothing(() -> {
            for (int round = 0; round < 50; round++) {
                traffic.exchange(wait);
                Traffic.call(wait);
            }
        });
    }
}
