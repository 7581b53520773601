package io.github.verbs4j;

import io.github.verbs4j.internal.queue.RequestList;
import io.github.verbs4j.internal.queue.SubmissionQueue;

/** Receives that are posted together. Get one from {@link RequestQueue#newReceiveBatch}. */
public final class ReceiveBatch extends Batch<ReceiveBatch> {
    ReceiveBatch(SubmissionQueue queue, int capacity) {
        super(queue, new RequestList(queue, queue.admitBatch(capacity)));
    }

    /** Adds a {@link RequestQueue#receive}. */
    public ReceiveBatch receive(long id, MemoryRegion buffer, long offset, int length) {
        requests().addReceive(id, buffer.registration, offset, length);
        return this;
    }
}
