package io.github.verbs4j.safety;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.verbs4j.Access;
import io.github.verbs4j.AsyncEvent;
import io.github.verbs4j.CompletionChannel;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionQueueBuilder;
import io.github.verbs4j.Context;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.MemoryWindow;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcBatch;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Resource;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.SharedReceiveQueue;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.WorkQueue;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.error.QueueFullException;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.Rig;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Closes each resource while another thread uses it. */
class RaceTest extends RaceFixture {
    /** Everything that one round closes or uses. */
    private record Scene(
            Context context,
            ProtectionDomain domain,
            CompletionChannel channel,
            CompletionQueue queue,
            SharedReceiveQueue shared,
            Link<RcQueuePair> link,
            MemoryRegion region) {
        static Scene open(boolean withChannel) {
            Context context = Verbs.open(Rig.deviceName());
            ProtectionDomain domain = context.createProtectionDomain();
            CompletionChannel channel = context.createCompletionChannel();
            CompletionQueueBuilder builder = context.completionQueue(64);
            CompletionQueue queue = (withChannel ? builder.channel(channel) : builder).create();
            SharedReceiveQueue shared =
                    domain.sharedReceiveQueue().depth(8).completions(queue).create();
            QueuePairBuilder<RcQueuePair> pairs =
                    domain.rcQueuePair().sendDepth(8).sendCompletions(queue).sharedReceives(shared);
            return new Scene(
                    context, domain, channel, queue, shared, Link.of(pairs), domain.allocate(64, Access.LOCAL_WRITE));
        }

        Resource part(String name) {
            return switch (name) {
                case "context" -> context;
                case "domain" -> domain;
                case "channel" -> channel;
                case "queue" -> queue;
                case "shared" -> shared;
                case "near" -> link.near();
                case "far" -> link.far();
                default -> region;
            };
        }
    }

    /** Inline sends copy from the region as they are posted, and small receives to it as they are polled. */
    @ParameterizedTest
    @ValueSource(strings = {"context", "domain", "channel", "queue", "shared", "near", "far", "region"})
    void closeAgainstPostingAndPollingEndsEveryRequestOnce(String victim) throws Exception {
        for (int round = 0; round < ROUNDS; round++) {
            Scene scene = Scene.open(victim.equals("channel"));
            long[] balance = {0};
            AtomicBoolean posted = new AtomicBoolean();
            CompletionHandler count = done -> balance[0] -= done.id();
            RcBatch batch = scene.link.near().newBatch(1);
            race(
                    () -> {
                        if (scene.shared.receiveSpace() > 0 && scene.link.near().sendSpace() > 1) {
                            scene.shared.receive(1, scene.region, 0, 16);
                            balance[0] += 1;
                            scene.link.near().send(1000, scene.region, 32, 16, SendFlags.INLINE);
                            balance[0] += 1000;
                            batch.send(1_000_000, scene.region, 32, 16, SendFlags.INLINE)
                                    .post();
                            balance[0] += 1_000_000;
                            posted.set(true);
                        }
                        return victim.equals("channel") ? scene.channel.drain(count, 8) : scene.queue.poll(count, 8);
                    },
                    posted::get,
                    scene.part(victim)::close);

            scene.context.close();
            assertThatExceptionOfType(ResourceClosedException.class)
                    .isThrownBy(() -> IntStream.range(0, 99).forEach(i -> scene.queue.poll(count, 64)));
            assertThat(balance[0]).isZero();
            assertThat(scene.region.released()).isDone();
        }
    }

    @Test
    void closeAgainstWaitingConnectingCreatingAndEvents() throws Exception {
        for (int round = 0; round < ROUNDS; round++) {
            Scene scene = Scene.open(round % 8 == 1);
            RcQueuePair pair = scene.link.near();
            EventQueue<AsyncEvent> events = pair.subscribe();
            List<Callable<?>> uses = List.of(
                    () -> scene.queue.await(done -> {}, 1, PATIENCE),
                    () -> scene.channel.await(done -> {}, 1, PATIENCE),
                    () -> events.await(PATIENCE),
                    Executors.callable(() -> {
                        pair.reset();
                        pair.connect(pair.localAddress());
                    }),
                    () -> scene.domain
                            .udQueuePair()
                            .sendDepth(1)
                            .receiveDepth(1)
                            .create(),
                    () -> scene.domain.allocate(1).segment(),
                    Executors.callable(scene.domain::close),
                    Executors.callable(() -> scene.queue.resize(64 + random.nextInt(64))));
            boolean fault = round % 8 == 2 && Rig.current() == Rig.MODEL;
            race(uses.get(round % uses.size()), () -> {
                if (fault) {
                    Model.failQueue(pair.number());
                }
                scene.context.close();
            });
            assertThat(scene.context.registeredBytes()).isZero();
        }
    }

    @Test
    void closeAgainstDatagramsWindowsAndWorkQueues() throws Exception {
        MemoryRegion region = domain.allocate(64, Access.LOCAL_WRITE, Access.WINDOW_BIND);
        for (int round = 0; round < ROUNDS; round++) {
            try (UdQueuePair datagrams = domain.udQueuePair().create();
                    RcQueuePair pair = domain.rcQueuePair().create()) {
                pair.connect(pair.localAddress());
                Destination self = datagrams.createDestination(datagrams.localAddress());
                race(() -> whenRoom(datagrams, () -> datagrams.send(0, region, 0, 8, self)), self::close);
                MemoryWindow window = domain.createMemoryWindow();
                race(
                        () -> whenRoom(pair, () -> {
                            pair.bind(0, window, region, 0, 8, Access.REMOTE_READ);
                            pair.invalidate(0, window);
                        }),
                        window::close);
            }
            if (context.attributes().supportsRss()) {
                WorkQueue queue = domain.workQueue().create();
                race(
                        Executors.callable(() -> {
                            queue.receive(0, region, 0, 64);
                            queue.modify(WorkQueue.State.RESET);
                            queue.modify(WorkQueue.State.READY);
                        }),
                        queue::close);
            }
        }
        region.close();
        assertThat(region.released()).isDone();
    }

    private static int whenRoom(QueuePair pair, Runnable post) {
        if (pair.sendSpace() > 1) {
            post.run();
        }
        return pair.sendCompletions().poll(done -> {}, 8);
    }

    @Test
    void handlersMayCloseEachOthersQueues() throws Exception {
        MemoryRegion region = blank(8);
        for (int round = 0; round < ROUNDS; round++) {
            Link<RcQueuePair> link = link();
            CyclicBarrier bothInside = new CyclicBarrier(2);
            BiFunction<RcQueuePair, RcQueuePair, Callable<Integer>> closing = (own, other) -> () -> {
                own.write(0, region, 0, 8, region.remoteBuffer(), 0);
                return own.sendCompletions()
                        .await(
                                done -> {
                                    assertThatCode(bothInside::await).doesNotThrowAnyException();
                                    other.sendCompletions().close();
                                },
                                1,
                                PATIENCE);
            };
            Future<Integer> far = rival.submit(closing.apply(link.far(), link.near()));
            assertThat(closing.apply(link.near(), link.far()).call() + result(far))
                    .isEqualTo(2);
            assertThat(link.near().receiveCompletions().isOpen()).isFalse();
        }
    }

    @Test
    void manyThreadsShareOneQueuePair() throws Exception {
        RcQueuePair pair = link().near();
        MemoryRegion counter = blank(16);
        RemoteBuffer remote = counter.remoteBuffer();
        int each = 25 * ROUNDS;
        AtomicIntegerArray ended = new AtomicIntegerArray(3 * each);
        AtomicInteger total = new AtomicInteger();
        CompletionHandler handler = done -> total.addAndGet(
                ended.incrementAndGet((int) done.requireSuccess().id()));
        List<Future<Object>> threads = IntStream.range(0, 3)
                .mapToObj(thread -> inBackground(() -> {
                    for (int id = thread * each; id < (thread + 1) * each || total.get() < 3 * each; ) {
                        try {
                            if (id < (thread + 1) * each) {
                                pair.fetchAndAdd(id, counter, 8, remote, 0, 1, SendFlags.NONE);
                                id++;
                                continue;
                            }
                        } catch (QueueFullException full) {
                            Thread.onSpinWait();
                        }
                        pair.sendCompletions().await(handler, 16, Duration.ofMillis(5));
                    }
                    return (Object) thread;
                }))
                .toList();
        for (Future<Object> thread : threads) {
            thread.get();
        }
        assertThat(counter.segment().get(JAVA_LONG, 0)).isEqualTo(3L * each).isEqualTo(total.get());
    }
}
