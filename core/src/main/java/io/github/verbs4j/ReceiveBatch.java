package io.github.verbs4j;

/** Receives that are posted together. Get one from {@link RequestQueue#newReceiveBatch}. */
public final class ReceiveBatch extends Batch<ReceiveBatch> {
    ReceiveBatch(NativeQueue queue, ProtectionDomain domain, int capacity) {
        super(queue, new RequestList(domain, queue.limits, queue.admitBatch(capacity), false));
    }

    /** Adds a {@link RequestQueue#receive}. */
    public ReceiveBatch receive(long id, MemoryRegion buffer, long offset, int length) {
        requests().addReceive(id, buffer, offset, length);
        return this;
    }
}
