package io.github.verbs4j.overhead;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.ReceiveBatch;

/** Takes 16 receives and posts their buffers again. */
final class Receives implements Workload, CompletionHandler {
    private final CompletionQueue completions;
    private final MemoryRegion region;
    private final ReceiveBatch batch;
    private final long queue;
    long sum;

    Receives() {
        ProtectionDomain domain = Card.open();
        completions = domain.context().completionQueue(2 * MESSAGES).create();
        RcQueuePair pair = Workload.looped(
                domain.rcQueuePair().sendDepth(MESSAGES).receiveDepth(MESSAGES).completions(completions));
        queue = Card.queue(pair.number());
        region = domain.allocate(MESSAGES * SIZE, Access.LOCAL_WRITE);
        batch = pair.newReceiveBatch(BATCH);
        for (long id = 0; id < MESSAGES; id++) {
            pair.receive(id, region, id * SIZE, SIZE);
        }
    }

    @Override
    public void complete() {
        Card.completeReceives(queue, MESSAGES);
    }

    @Override
    public void run() {
        for (int first = 0; first < MESSAGES; first += BATCH) {
            Workload.expect(BATCH, completions.poll(this, BATCH));
            batch.post();
        }
    }

    @Override
    public void onCompletion(Completion done) {
        long id = done.requireSuccess().id();
        sum += done.byteCount();
        batch.receive(id, region, id * SIZE, SIZE);
    }
}
