package io.github.verbs4j.examples;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcBatch;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.address.RemoteBuffer;

/** Streams writes in batches, with one completion for each batch. Its argument is a device. */
public final class Batching {
    private static final int BLOCK = 256;
    private static final int BLOCKS = 1024;

    private Batching() {}

    public static void main(String[] arguments) {
        try (Context context = Verbs.open(arguments[0])) {
            ProtectionDomain domain = context.createProtectionDomain();
            MemoryRegion source = domain.allocate(BLOCK * BLOCKS);
            MemoryRegion target = domain.allocate(BLOCK * BLOCKS, Access.REMOTE_WRITE);
            RemoteBuffer remote = target.remoteBuffer();
            RcQueuePair pair = domain.rcQueuePair().create();
            pair.connect(pair.localAddress());
            source.segment().fill((byte) 7);

            RcBatch batch = pair.newBatch(16);
            for (long block = 0; block < BLOCKS; block++) {
                boolean last = batch.size() == batch.capacity() - 1;
                SendFlags flags = last ? SendFlags.NONE : SendFlags.UNSIGNALLED;
                batch.write(block, source, block * BLOCK, BLOCK, remote, block * BLOCK, flags);
                if (last) {
                    while (pair.sendSpace() < batch.size()) {
                        pair.sendCompletions().poll(Completion::requireSuccess, 16);
                    }
                    batch.post();
                }
            }

            while (pair.sendCounters().outstanding() > 0) {
                pair.sendCompletions().poll(Completion::requireSuccess, 16);
            }
            System.out.println(
                    target.segment().mismatch(source.segment()) < 0 ? "All blocks arrived" : "Some blocks differ");
        }
    }
}
