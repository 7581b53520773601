package io.github.verbs4j.internal.allocator;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * The pool's record of one piece. The caller makes it, and whatever else it will return, before it asks for memory. So
 * nothing that an {@link Error} could interrupt is left to do once the memory has been taken.
 */
public final class Claim<R> {
    /** What it takes of the budget: the size that was asked for, with its padding. */
    final long bytes;

    @Nullable
    Span<R> span;

    boolean open;

    /** Whether the locked-memory limit has been found to have room for it, once every piece has closed. */
    boolean fitsLimit;

    public Claim(long size) {
        bytes = Math.ceilDiv(size, Space.ALIGNMENT) * Space.ALIGNMENT;
    }

    /** Whether it has been given memory, and has not given it back. */
    public boolean isOpen() {
        return open;
    }

    public R region() {
        return requireNonNull(span).chunk.region;
    }

    public long offset() {
        return requireNonNull(span).offset;
    }
}
