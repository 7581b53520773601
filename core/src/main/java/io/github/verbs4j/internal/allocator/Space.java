package io.github.verbs4j.internal.allocator;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Which parts of a pool's regions are free. It splits a span to fit a piece, and merges it with its free neighbours
 * when it comes back. It is for one thread at a time.
 *
 * <p>An {@link Error} can at worst leave a free span out of the bins, until it is merged or its chunk is removed.
 */
final class Space<R> {
    /** A cache line. Every span starts and ends on a multiple of it. */
    static final long ALIGNMENT = 64;

    /** A larger chunk is never split, since one small piece that stayed would keep all of it registered. */
    static final long LARGEST_SHARED = 64 << 20;

    long registeredBytes;
    long idleBytes;
    long usedBytes;
    long pieces;

    private final List<Chunk<R>> chunks = new ArrayList<>();
    private final Bins<R> free = new Bins<>();

    /** Takes a span for {@code size} bytes, if one is free. */
    @Nullable
    Span<R> take(long size) {
        long aligned = align(size);
        Span<R> span = free.find(aligned);
        if (span == null || (span.size > LARGEST_SHARED && aligned <= span.size / 2)) {
            return null;
        }
        return cut(span, aligned);
    }

    /** Adds a region, and takes its first {@code size} bytes. */
    Span<R> addAndTake(R region, long regionSize, long size) {
        Chunk<R> chunk = new Chunk<>(region, regionSize);
        chunks.add(chunk);
        registeredBytes += regionSize;
        idleBytes += regionSize;
        return cut(chunk.first, align(size));
    }

    static long align(long size) {
        return (size + ALIGNMENT - 1) & -ALIGNMENT;
    }

    private Span<R> cut(Span<R> span, long size) {
        free.remove(span);
        Chunk<R> chunk = span.chunk;
        if (size < span.size && span.size <= LARGEST_SHARED) {
            Span<R> rest = new Span<>(chunk, span.offset + size, span.size - size);
            rest.before = span;
            rest.after = span.after;
            if (span.after != null) {
                span.after.before = rest;
            }
            span.after = rest;
            span.size = size;
            free.add(rest);
        }
        if (chunk.pieces++ == 0) {
            idleBytes -= chunk.size;
            chunk.stale = false;
        }
        span.taken = true;
        usedBytes += span.size;
        pieces++;
        return span;
    }

    void giveBack(Span<R> span) {
        span.taken = false;
        span.generation++;
        usedBytes -= span.size;
        pieces--;
        if (--span.chunk.pieces == 0) {
            idleBytes += span.chunk.size;
        }
        Span<R> merged = span;
        if (span.after != null && !span.after.taken) {
            merge(span, span.after);
        }
        if (span.before != null && !span.before.taken) {
            merged = span.before;
            merge(merged, span);
        }
        free.add(merged);
    }

    private void merge(Span<R> first, Span<R> second) {
        free.remove(first);
        free.remove(second);
        first.size += second.size;
        first.after = second.after;
        if (second.after != null) {
            second.after.before = first;
        }
        second.before = null;
        second.after = null;
    }

    /** The chunks that hold no piece. */
    List<Chunk<R>> idleChunks() {
        return chunks.stream().filter(chunk -> chunk.pieces == 0).toList();
    }

    void remove(Chunk<R> idle) {
        for (Span<R> span = idle.first; span != null; span = span.after) {
            free.remove(span);
        }
        chunks.remove(idle);
        registeredBytes -= idle.size;
        idleBytes -= idle.size;
    }
}
