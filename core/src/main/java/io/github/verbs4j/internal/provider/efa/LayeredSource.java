package io.github.verbs4j.internal.provider.efa;

import io.github.verbs4j.internal.path.CompletionSource;
import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.RequestWriter;

/** Passes every call on to another source, so that a subclass changes only what it must. */
abstract class LayeredSource extends CompletionSource {
    final CompletionSource below;

    LayeredSource(CompletionSource below) {
        this.below = below;
    }

    @Override
    public int poll(Completions into, int limit) {
        return below.poll(into, limit);
    }

    @Override
    public int arm(boolean solicitedOnly, int events) {
        return below.arm(solicitedOnly, events);
    }

    @Override
    public final int resize(int capacity) {
        return below.resize(capacity);
    }

    @Override
    public boolean hasStaleEntriesFor(NativeQueue queue) {
        return below.hasStaleEntriesFor(queue);
    }

    @Override
    public RequestWriter writerFor(NativeQueue queue) {
        return below.writerFor(queue);
    }
}
