package io.github.verbs4j.overhead;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.PreparedTransfers;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Worker;
import java.util.stream.IntStream;

/** As {@link SingleWrites} from one region, with the queue pairs on a worker and their writes prepared. */
final class WorkerSingleWrites implements Workload, CompletionHandler {
    private final Worker worker;
    private final PreparedTransfers[] writers;
    private final long[] queues;
    private int next;

    long sum;

    WorkerSingleWrites(int pairCount) {
        ProtectionDomain domain = Card.open();
        int depth = pairCount > 1 ? 4 : MESSAGES;
        worker = domain.context().completionQueue(2 * depth * pairCount).createWorker();
        QueuePairBuilder<RcQueuePair> builder = domain.rcQueuePair()
                .sendDepth(depth)
                .receiveDepth(depth)
                .maxInline(0)
                .worker(worker);
        MemoryRegion region = domain.allocate(MESSAGES * SIZE, Access.REMOTE_WRITE);
        writers = new PreparedTransfers[pairCount];
        queues = new long[pairCount];
        for (int i = 0; i < pairCount; i++) {
            RcQueuePair pair = Workload.looped(builder);
            pair.onCompletion(this);
            writers[i] = pair.prepareWrites(region, region.remoteBuffer());
            queues[i] = Card.queue(pair.number());
        }
        IntStream.range(0, MESSAGES).forEach(this::post);
    }

    private void post(long id) {
        PreparedTransfers writes = writers[next];
        next = next + 1 == writers.length ? 0 : next + 1;
        Workload.expectRoom(writes.add(id, id * SIZE, id * SIZE, SIZE));
        writes.submit();
    }

    @Override
    public void complete() {
        for (long queue : queues) {
            Card.completeSends(queue);
        }
    }

    @Override
    public void run() {
        for (int id = 0; id < MESSAGES; id++) {
            Workload.expect(1, worker.poll(1));
            post(id);
        }
    }

    @Override
    public void onCompletion(Completion done) {
        sum += done.requireSuccess().id();
    }
}
