package io.github.verbs4j.internal.allocator;

/** One region of a pool, which its {@link Span}s cover from end to end. */
final class Chunk<R> {
    final R region;
    final long size;
    final Span<R> first;

    /** How many of its spans are taken. With none it is idle. */
    int pieces;

    /** Whether it has been idle ever since the pool last looked for chunks to give back. */
    boolean stale;

    Chunk(R region, long size) {
        this.region = region;
        this.size = size;
        first = new Span<>(this, 0, size);
    }
}
