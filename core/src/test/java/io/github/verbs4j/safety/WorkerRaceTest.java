package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.PreparedReceives;
import io.github.verbs4j.PreparedSends;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.RequestQueue;
import io.github.verbs4j.Resource;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.Worker;
import io.github.verbs4j.WorkerSelector;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.queue.Poller;
import io.github.verbs4j.internal.queue.ReceiveQueue;
import io.github.verbs4j.internal.queue.SendQueue;
import io.github.verbs4j.internal.support.Biases;
import io.github.verbs4j.internal.support.Guard;
import io.github.verbs4j.testing.Descriptors;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.Rig;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Cuts in on a thread that uses a worker, once the guards of the worker and its queues are biased to that thread. */
class WorkerRaceTest extends RaceFixture {
    private static final int BUFFERS = 8;
    private static final boolean BIASES = Biases.arePossible();

    /** One thread's traffic. Inline sends copy from their region, and small receives to theirs, with the CPU. */
    private static final class Scene {
        final Context context = Verbs.open(Rig.deviceName());
        final ProtectionDomain domain = context.createProtectionDomain();
        final Worker worker = context.completionQueue(32).createWorker();
        final MemoryRegion source = domain.allocate(64);
        final MemoryRegion inbox = domain.allocate(16 * BUFFERS, Access.LOCAL_WRITE);
        final Queue<Integer> kept = new ConcurrentLinkedQueue<>();
        final Link<RcQueuePair> link;
        final RequestQueue receiver;
        final PreparedSends sends;
        final PreparedReceives buffers;
        volatile boolean ready;
        long submitted;
        long reported;
        long received;

        Scene(boolean shared) {
            QueuePairBuilder<RcQueuePair> pairs =
                    domain.rcQueuePair().sendDepth(8).receiveDepth(BUFFERS).worker(worker);
            if (shared) {
                pairs.sharedReceives(domain.sharedReceiveQueue()
                        .depth(BUFFERS)
                        .worker(worker)
                        .create());
            }
            link = Link.of(pairs);
            link.near().onCompletion(done -> reported += done.id());
            receiver = shared ? link.far().sharedReceives().orElseThrow() : link.far();
            sends = link.near().prepareSends(source, SendFlags.INLINE);
            buffers = receiver.receiveInto(inbox, 16, this::handle);
        }

        private void handle(Completion done) {
            if (++received % 2 == 0) {
                kept.add(buffers.keep(done));
            }
        }

        void releaseOne() {
            Integer index = kept.poll();
            if (index != null) {
                buffers.release(index);
            }
        }

        private void earnBiases() {
            List<Guard> guards = List.of(
                    guardOf(CompletionQueue.class, worker.completionQueue(), Poller.class),
                    guardOf(RequestQueue.class, link.near(), SendQueue.class),
                    guardOf(RequestQueue.class, receiver, ReceiveQueue.class));
            for (int entry = 0; entry < Biases.STREAK; entry++) {
                worker.poll();
                sends.submit();
                buffers.release(new int[0], 0, 0);
            }
            assertThat(guards).allMatch(guard -> guard.isBiased() == BIASES);
        }

        int use() {
            if (submitted == 0) {
                earnBiases();
            }
            if (link.near().sendSpace() > 1) {
                send();
            }
            if (Rig.current() == Rig.MODEL) {
                Model.progress();
            }
            if (kept.size() > BUFFERS / 2) {
                releaseOne();
            }
            ready = received > 0;
            try {
                return worker.poll();
            } catch (ResourceClosedException closed) {
                assertThat(worker.completionQueue().isOpen())
                        .as("the worker is open, though %s", closed)
                        .isFalse();
                throw closed;
            }
        }

        private void send() {
            try {
                sends.add(0, 0, 16);
                sends.add(1, 16, 16);
                sends.submit();
                submitted++;
            } catch (IllegalStateException refused) {
                if (!refused.getMessage().endsWith("Connect it first.")) {
                    throw refused;
                }
            }
        }

        Runnable action(String name) {
            return switch (name) {
                case "close context" -> context::close;
                case "close worker" -> worker::close;
                case "close sender" -> link.near()::close;
                case "close receiver" -> receiver::close;
                case "close source" -> source::close;
                case "close inbox" -> inbox::close;
                case "reset sender" -> link.near()::reset;
                case "reset receiver" -> link.far()::reset;
                case "grow" -> domain.rcQueuePair().worker(worker)::create;
                default -> () -> IntStream.range(0, BUFFERS).forEach(_ -> releaseOne());
            };
        }
    }

    /** The API hides its guards. */
    private static Guard guardOf(Class<?> declarer, Resource resource, Class<? extends Guard> type) {
        Field field = Stream.of(declarer.getDeclaredFields())
                .filter(candidate -> candidate.getType() == type)
                .findFirst()
                .orElseThrow();
        field.setAccessible(true);
        try {
            return (Guard) field.get(resource);
        } catch (IllegalAccessException e) {
            throw new AssertionError(e);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "close context",
                "close worker",
                "close sender",
                "close receiver",
                "close source",
                "close inbox",
                "reset sender",
                "reset receiver",
                "grow",
                "release"
            })
    void anotherThreadThatCutsInLosesAndRepeatsNoRequestOrBuffer(String action) throws Exception {
        for (int round = 0; round < ROUNDS / 10; round++) {
            Scene scene = new Scene(round % 2 == 0);
            race(scene::use, () -> scene.ready, scene.action(action));
            if (action.equals("grow") || action.equals("release")) {
                eventually("every buffer is posted or kept", () -> {
                    scene.worker.poll();
                    return scene.receiver.receiveCounters().outstanding() + scene.kept.size() == BUFFERS;
                });
            }
            scene.context.close();
            assertThatExceptionOfType(ResourceClosedException.class)
                    .isThrownBy(() -> IntStream.range(0, 99).forEach(_ -> scene.worker.poll()));
            // A reset can drop what has been added, after which the submit has nothing to do.
            assertThat(scene.submitted - scene.reported).isBetween(0L, action.equals("reset sender") ? 1L : 0L);
            assertThat(scene.received)
                    .isEqualTo(scene.receiver.receiveCounters().posted());
            assertThat(List.of(scene.source.released(), scene.inbox.released())).allMatch(Future::isDone);
        }
    }

    @Test
    void closeAgainstWaitingAndJoiningLeavesNoDescriptor() throws Exception {
        context.createWorker().close();
        int before = Descriptors.count();
        for (int round = 0; round < ROUNDS / 2; round++) {
            Worker worker = context.completionQueue(1).createWorker();
            Worker other = context.completionQueue(1).createWorker();
            WorkerSelector selector = new WorkerSelector();
            selector.add(worker);
            List<Callable<?>> uses = List.of(
                    () -> worker.await(PATIENCE.multipliedBy(2)),
                    () -> worker.arm() ? worker.descriptor() : worker.poll(),
                    () -> selector.await(PATIENCE.multipliedBy(2)),
                    selector::poll,
                    () -> {
                        WorkerSelector.Key key = selector.add(other);
                        int work = selector.poll();
                        key.cancel();
                        return work;
                    });
            List<Runnable> closes = new ArrayList<>(List.of(worker::close, selector::close));
            Collections.shuffle(closes, random);
            race(uses.get(round % uses.size()), () -> closes.forEach(Runnable::run));
            other.close();
        }
        assertThat(Descriptors.count()).isEqualTo(before);
    }
}
