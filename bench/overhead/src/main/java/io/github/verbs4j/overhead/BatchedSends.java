package io.github.verbs4j.overhead;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcBatch;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.address.RemoteBuffer;

/** Batches of 16 with the last signalled. */
abstract class BatchedSends implements Workload, CompletionHandler {
    final MemoryRegion region;
    final RemoteBuffer remote;
    final RcBatch batch;
    long sum;

    private final CompletionQueue completions;
    private final long queue;

    BatchedSends(int inline) {
        ProtectionDomain domain = Card.open();
        completions = domain.context().completionQueue(2 * MESSAGES).create();
        RcQueuePair pair = Workload.looped(domain.rcQueuePair()
                .sendDepth(MESSAGES)
                .receiveDepth(MESSAGES)
                .maxInline(inline)
                .completions(completions));
        queue = Card.queue(pair.number());
        region = domain.allocate(MESSAGES * SIZE, Access.REMOTE_WRITE);
        remote = region.remoteBuffer();
        batch = pair.newBatch(BATCH);
        for (int first = 0; first < MESSAGES; first += BATCH) {
            post(first);
        }
    }

    abstract void post(int first);

    @Override
    public void complete() {
        Card.completeSends(queue);
    }

    @Override
    public void run() {
        for (int first = 0; first < MESSAGES; first += BATCH) {
            Workload.expect(1, completions.poll(this, 1));
            post(first);
        }
    }

    @Override
    public void onCompletion(Completion done) {
        sum += done.requireSuccess().id();
    }

    static final class Writes extends BatchedSends {
        Writes() {
            super(0);
        }

        @Override
        void post(int first) {
            int last = first + BATCH - 1;
            for (long id = first; id < last; id++) {
                batch.write(id, region, id * SIZE, SIZE, remote, id * SIZE, SendFlags.UNSIGNALLED);
            }
            batch.write(last, region, (long) last * SIZE, SIZE, remote, (long) last * SIZE)
                    .post();
        }
    }

    static final class InlineSends extends BatchedSends {
        private static final SendFlags QUIET = SendFlags.INLINE.with(SendFlags.UNSIGNALLED);

        InlineSends() {
            super(SIZE);
        }

        @Override
        void post(int first) {
            int last = first + BATCH - 1;
            for (long id = first; id < last; id++) {
                batch.send(id, region, id * SIZE, SIZE, QUIET);
            }
            batch.send(last, region, (long) last * SIZE, SIZE, SendFlags.INLINE).post();
        }
    }
}
