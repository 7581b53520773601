package io.github.verbs4j.internal.allocator;

import io.github.verbs4j.internal.support.Undo;
import org.jspecify.annotations.Nullable;

/** One region of a pool, which its {@link Span}s cover from end to end. */
final class Chunk<R> {
    final R region;
    final long size;
    final int tier;

    /** Whether it is split among pieces. If not, it holds one piece at a time. */
    final boolean shared;

    final Undo deregistration;
    final Span<R> first;

    /** How many of its spans are taken. With none it is idle. */
    int pieces;

    /** The pool's tick at which it last became idle. */
    long idleSince;

    /** Its neighbours in the list of idle chunks. Once it is retired, {@link #older} links those. */
    @Nullable
    Chunk<R> older;

    @Nullable
    Chunk<R> newer;

    Chunk(R region, Shape shape, Undo deregistration) {
        this.region = region;
        this.deregistration = deregistration;
        size = shape.size();
        tier = shape.tier();
        shared = shape.shared();
        first = new Span<>(this, 0, size);
    }
}
