package io.github.verbs4j.worker;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Worker;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Link;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.BeforeEach;

/** Gives each test a worker, and two connected queue pairs on it whose completions are noted. */
abstract class WorkerFixture extends DeviceFixture {
    static final int DEPTH = 16;

    final List<Done> done = new CopyOnWriteArrayList<>();
    final CompletionHandler note = completion -> done.add(Done.of(completion));
    Worker worker;
    RcQueuePair near;
    RcQueuePair far;

    @BeforeEach
    void connect() throws Exception {
        worker = context.createWorker();
        Link<RcQueuePair> link = linkOn(worker);
        near = link.near();
        far = link.far();
    }

    Link<RcQueuePair> linkOn(Worker chosen) {
        Link<RcQueuePair> link = Link.of(builder().worker(chosen));
        link.near().onCompletion(note);
        link.far().onCompletion(note);
        return link;
    }

    QueuePairBuilder<RcQueuePair> builder() {
        return domain.rcQueuePair().sendDepth(DEPTH).receiveDepth(DEPTH).maxScatter(2);
    }

    void runUntil(BooleanSupplier condition) throws InterruptedException {
        BooleanSupplier polled = () -> worker.poll() >= 0 && condition.getAsBoolean();
        assertThat(worker.awaitUntil(polled, PATIENCE))
                .as(() -> "waiting, with " + done)
                .isTrue();
    }

    /** Runs the worker until exactly {@code count} completions have been noted, and takes them. */
    List<Done> next(int count) throws InterruptedException {
        runUntil(() -> done.size() >= count);
        List<Done> taken = List.copyOf(done);
        done.clear();
        assertThat(taken).hasSize(count);
        return taken;
    }

    /** A signalled write, which needs nothing of the peer. */
    void write(RcQueuePair pair, long id) {
        MemoryRegion memory = blank(8);
        pair.write(id, memory, 0, 4, memory.remoteBuffer(), 4);
    }
}
