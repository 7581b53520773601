package io.github.verbs4j.overhead;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.PreparedSends;
import io.github.verbs4j.PreparedTransfers;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.Worker;

/** As {@link BatchedSends}, with the queue pair on a worker and its requests prepared. One call adds a batch. */
abstract class WorkerBatches implements Workload, CompletionHandler {
    final RcQueuePair pair;
    final MemoryRegion region;
    long sum;

    private final Worker worker;
    private final long queue;

    WorkerBatches(int inline) {
        ProtectionDomain domain = Card.open();
        worker = domain.context().completionQueue(2 * MESSAGES).createWorker();
        pair = Workload.looped(domain.rcQueuePair()
                .sendDepth(MESSAGES)
                .receiveDepth(MESSAGES)
                .maxInline(inline)
                .worker(worker));
        pair.onCompletion(this);
        queue = Card.queue(pair.number());
        region = domain.allocate(MESSAGES * SIZE, Access.REMOTE_WRITE);
    }

    abstract void post(int first);

    final void fill() {
        for (int first = 0; first < MESSAGES; first += BATCH) {
            post(first);
        }
    }

    @Override
    public void complete() {
        Card.completeSends(queue);
    }

    @Override
    public void run() {
        for (int first = 0; first < MESSAGES; first += BATCH) {
            Workload.expect(1, worker.poll(1));
            post(first);
        }
    }

    @Override
    public void onCompletion(Completion done) {
        sum += done.requireSuccess().id();
    }

    static final class WritesAddedSingly extends WorkerBatches {
        private final PreparedTransfers writes;

        WritesAddedSingly() {
            super(0);
            writes = pair.prepareWrites(region, region.remoteBuffer());
            fill();
        }

        @Override
        void post(int first) {
            for (long id = first; id < first + BATCH; id++) {
                Workload.expectRoom(writes.add(id, id * SIZE, id * SIZE, SIZE));
            }
            writes.submit();
        }
    }

    static final class Writes extends WorkerBatches {
        private final PreparedTransfers writes;

        Writes() {
            super(0);
            writes = pair.prepareWrites(region, region.remoteBuffer());
            fill();
        }

        @Override
        void post(int first) {
            Workload.expectRoom(
                    writes.addConsecutive(first, (long) first * SIZE, (long) first * SIZE, SIZE, BATCH) == BATCH);
            writes.submit();
        }
    }

    static final class InlineSends extends WorkerBatches {
        private final PreparedSends sends;

        InlineSends() {
            super(SIZE);
            sends = pair.prepareSends(region, SendFlags.INLINE);
            fill();
        }

        @Override
        void post(int first) {
            Workload.expectRoom(sends.addConsecutive(first, (long) first * SIZE, SIZE, BATCH) == BATCH);
            sends.submit();
        }
    }
}
