package io.github.verbs4j.overhead;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.PreparedReceives;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Worker;

/** As {@link Receives}, on a worker that posts the buffers again itself. */
final class WorkerReceives implements Workload, CompletionHandler {
    private final Worker worker;
    private final long queue;

    long sum;

    WorkerReceives() {
        ProtectionDomain domain = Card.open();
        worker = domain.context().completionQueue(2 * MESSAGES).createWorker();
        RcQueuePair pair = Workload.looped(
                domain.rcQueuePair().sendDepth(MESSAGES).receiveDepth(MESSAGES).worker(worker));
        queue = Card.queue(pair.number());
        PreparedReceives _ = pair.receiveInto(domain.allocate(MESSAGES * SIZE, Access.LOCAL_WRITE), SIZE, this);
    }

    @Override
    public void complete() {
        Card.completeReceives(queue, MESSAGES);
    }

    @Override
    public void run() {
        for (int first = 0; first < MESSAGES; first += BATCH) {
            Workload.expect(BATCH, worker.poll(BATCH));
        }
    }

    @Override
    public void onCompletion(Completion done) {
        sum += done.requireSuccess().id() + done.byteCount();
    }
}
