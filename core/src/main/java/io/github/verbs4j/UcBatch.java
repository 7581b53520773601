package io.github.verbs4j;

/** Sends and writes that are posted together. Get one from {@link UcQueuePair#newBatch}. */
public final class UcBatch extends ConnectedBatch<UcBatch> {
    UcBatch(UcQueuePair pair, int capacity) {
        super(pair, capacity, 0);
    }
}
