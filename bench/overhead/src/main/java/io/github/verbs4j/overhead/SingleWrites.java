package io.github.verbs4j.overhead;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.address.RemoteBuffer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Signalled writes, one a call, in turn over some queue pairs on one completion queue and from some regions. */
final class SingleWrites implements Workload, CompletionHandler {
    private final CompletionQueue completions;
    private final RcQueuePair[] pairs;
    private final MemoryRegion[] regions;
    private final long[] queues;
    private final RemoteBuffer remote;
    private final int stride;
    private int nextPair;
    private int nextRegion;
    long sum;

    SingleWrites(int pairCount, int regionCount) {
        ProtectionDomain domain = Card.open();
        int depth = pairCount > 1 ? 4 : MESSAGES;
        completions = domain.context().completionQueue(2 * depth * pairCount).create();
        QueuePairBuilder<RcQueuePair> builder = domain.rcQueuePair()
                .sendDepth(depth)
                .receiveDepth(depth)
                .maxInline(0)
                .completions(completions);
        pairs = Stream.generate(() -> Workload.looped(builder)).limit(pairCount).toArray(RcQueuePair[]::new);
        queues = Stream.of(pairs).mapToLong(pair -> Card.queue(pair.number())).toArray();
        stride = regionCount > 1 ? 0 : SIZE;
        regions = Stream.generate(() -> domain.allocate(Math.max(SIZE, MESSAGES * stride), Access.REMOTE_WRITE))
                .limit(regionCount)
                .toArray(MemoryRegion[]::new);
        remote = regions[0].remoteBuffer();
        IntStream.range(0, MESSAGES).forEach(this::post);
    }

    private void post(int id) {
        RcQueuePair pair = pairs[nextPair];
        MemoryRegion region = regions[nextRegion];
        nextPair = nextPair + 1 == pairs.length ? 0 : nextPair + 1;
        nextRegion = nextRegion + 1 == regions.length ? 0 : nextRegion + 1;
        pair.write(id, region, (long) id * stride, SIZE, remote, (long) id * stride);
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
            Workload.expect(1, completions.poll(this, 1));
            post(id);
        }
    }

    @Override
    public void onCompletion(Completion done) {
        sum += done.requireSuccess().id();
    }
}
