package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.CompletionChannel;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionQueueBuilder;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Resource;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Waits end when they should, and cost nothing until then. */
@OnRig(Rig.MODEL)
class WakeUpTest extends DeviceFixture {
    @Test
    void channelsAwaitReturnsWhenUnsignalledRequestsHaveMadeRoom() throws Exception {
        MemoryRegion region = blank(128);
        CompletionChannel channel = context.createCompletionChannel();
        CompletionQueue queue = context.completionQueue(256).channel(channel).create();
        RcQueuePair pair = Link.of(domain.rcQueuePair().sendCompletions(queue)).near();
        while (pair.sendSpace() > 0) {
            pair.write(1, region, 0, 8, region.remoteBuffer(), 64, SendFlags.UNSIGNALLED);
        }
        assertThat(result(inBackground(() -> channel.await(_ -> {}, 16, Duration.ofDays(1)))))
                .isZero();
        assertThat(pair.sendSpace()).isPositive();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void secondWaiterSleepsWhileTheFirstIsInASlowHandler(boolean onChannel) throws Exception {
        MemoryRegion region = blank(128);
        CompletionChannel channel = context.createCompletionChannel();
        CompletionQueueBuilder builder = context.completionQueue(1024);
        CompletionQueue queue = (onChannel ? builder.channel(channel) : builder).create();
        Link<RcQueuePair> link = Link.of(domain.rcQueuePair().completions(queue));
        RcQueuePair leaving = domain.rcQueuePair().completions(queue).create();
        leaving.receive(1, region, 0, 8);
        link.near().write(2, region, 0, 8, region.remoteBuffer(), 64);

        CountDownLatch inside = new CountDownLatch(1);
        Semaphore resume = new Semaphore(0);
        Future<Integer> first = inBackground(() -> await(onChannel, channel, queue, PATIENCE, _ -> {
            // This gives the queue a completion that no other thread can take yet.
            leaving.close();
            inside.countDown();
            resume.acquireUninterruptibly();
        }));
        inside.await();
        List<Long> ids = new ArrayList<>();
        FutureTask<Integer> second = new FutureTask<>(
                () -> await(onChannel, channel, queue, Duration.ofDays(1), done -> ids.add(done.id())));
        Thread waiter = Thread.ofPlatform().daemon().start(second);
        // Unlike its CPU time, a thread's state does not depend on how busy the machine is.
        int asleep = 0;
        for (int sample = 0; sample < 100; sample++) {
            Thread.sleep(3);
            asleep += waiter.getState() == Thread.State.RUNNABLE ? 0 : 1;
        }
        resume.release();

        assertThat(asleep).as("of 100 samples, those in which it slept").isGreaterThan(50);
        assertThat(result(first) + result(second)).isEqualTo(2);
        assertThat(ids).containsExactly(1L);
    }

    private static int await(
            boolean onChannel,
            CompletionChannel channel,
            CompletionQueue queue,
            Duration timeout,
            CompletionHandler handler)
            throws InterruptedException {
        return onChannel ? channel.await(handler, 1, timeout) : queue.await(handler, 1, timeout);
    }

    @Test
    void listenerGetsEveryEventThoughItsExecutorOnceFailedToStartATask() throws Exception {
        AtomicBoolean failed = new AtomicBoolean();
        List<Resource> heard = new CopyOnWriteArrayList<>();
        context.subscribe().listen(event -> heard.add(event.resource()), task -> {
            // What a thread pool throws at the process's limit of threads.
            if (!failed.getAndSet(true)) {
                throw new OutOfMemoryError("unable to create native thread");
            }
            task.run();
        });
        Link<RcQueuePair> link = link();
        Model.failQueue(link.near().number());
        eventually("the executor has failed", failed::get);
        Thread.sleep(MOMENT);
        Model.failQueue(link.far().number());
        eventually("both events are heard", () -> heard.size() == 2);
        assertThat(heard).containsExactly(link.near(), link.far());
    }
}
