package io.github.verbs4j.internal.allocator;

import org.jspecify.annotations.Nullable;

/** A range of a region, taken or free. It is on the heap, where no peer and no stale segment can damage it. */
final class Span<R> {
    static final int UNLISTED = -1;

    final Chunk<R> chunk;
    final long offset;
    long size;
    boolean taken;

    /** Its neighbours in the region. */
    @Nullable
    Span<R> before;

    @Nullable
    Span<R> after;

    /** The list of free spans that it is in, and its neighbours there. */
    int bin = UNLISTED;

    @Nullable
    Span<R> previousFree;

    @Nullable
    Span<R> nextFree;

    Span(Chunk<R> chunk, long offset, long size) {
        this.chunk = chunk;
        this.offset = offset;
        this.size = size;
    }
}
