package io.github.verbs4j.overhead;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.SrdBatch;
import io.github.verbs4j.SrdQueuePair;
import io.github.verbs4j.Worker;

/** Sends on an SRD queue pair of a worker, by one call or added to a batch. Each has a completion of its own. */
final class SrdSends implements Workload, CompletionHandler {
    private final boolean consecutive;
    private final Worker worker;
    private final SrdQueuePair pair;
    private final SrdBatch batch;
    private final Destination self;
    private final MemoryRegion region;
    private final long queue;

    @SuppressWarnings("UnusedVariable") // It keeps the compiler from dropping the handler's work.
    private long sum;

    SrdSends(boolean consecutive) {
        this.consecutive = consecutive;
        ProtectionDomain domain = Card.open();
        worker = domain.context().completionQueue(2 * MESSAGES).createWorker();
        pair = domain.srdQueuePair()
                .sendDepth(MESSAGES)
                .receiveDepth(1)
                .worker(worker)
                .create();
        pair.onCompletion(this);
        batch = pair.newBatch(BATCH);
        self = pair.createDestination(pair.localAddress());
        region = domain.allocate(MESSAGES * SIZE);
        queue = Card.queue(pair.number());
        for (int first = 0; first < MESSAGES; first += BATCH) {
            post(first);
        }
    }

    private void post(int first) {
        if (consecutive) {
            Workload.expectRoom(pair.sendConsecutive(first, region, (long) first * SIZE, SIZE, BATCH, self) == BATCH);
            return;
        }
        for (long id = first; id < first + BATCH; id++) {
            batch.send(id, region, id * SIZE, SIZE, self);
        }
        batch.post();
    }

    @Override
    public void complete() {
        Card.completeSends(queue);
    }

    @Override
    public void run() {
        for (int first = 0; first < MESSAGES; first += BATCH) {
            Workload.expect(BATCH, worker.poll(BATCH));
            post(first);
        }
    }

    @Override
    public void onCompletion(Completion done) {
        sum += done.requireSuccess().id();
    }
}
