package io.github.verbs4j.internal.allocator;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.internal.support.Pages;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which parts of a pool's regions are free. It splits a span to fit a piece, and merges it with its free neighbours
 * when it comes back. It is for one thread at a time.
 *
 * <p>Each change takes effect with stores that follow its last call, so an {@link Error} leaves it made or not made.
 */
final class Space<R> {
    /** A cache line. Every span starts and ends on a multiple of it. */
    static final long ALIGNMENT = 64;

    /** How many spans of about the right size {@link #take} looks at, which keeps its cost constant. */
    private static final int TRIES = 8;

    /** Regions that hold a single piece may waste up to {@link #peakBytes} divided by this. */
    private static final int SLACK_DIVISOR = 8;

    long registeredBytes;
    long idleBytes;
    long usedBytes;
    long pieces;

    /** The pool's clock. */
    long tick;

    /** The chunk that has been idle longest. */
    @Nullable
    Chunk<R> oldestIdle;

    /** Chunks that no longer count as registered, and are still to be deregistered. */
    @Nullable
    Chunk<R> retired;

    private final List<Bins<R>> sharedByTier =
            Stream.generate(Bins<R>::new).limit(Shape.TIERS).toList();
    private final Bins<R> unshared = new Bins<>();
    private final long[] bytesByTier = new long[Shape.TIERS];

    private @Nullable Chunk<R> newestIdle;
    private long peakBytes;
    private long slackBytes;

    /** A free span that may still have to be merged and put in its bins. Every method starts by doing that. */
    private @Nullable Span<R> unlisted;

    /** The size of the regions that are for the same tier as a piece of {@code bytes}. */
    long tierBytes(long bytes) {
        return bytesByTier[Shape.tierOf(bytes)];
    }

    /** Takes a free span, but none that would let the piece keep a much larger region pinned. */
    boolean take(Claim<R> claim) {
        settle();
        Span<R> span = findShared(claim.bytes, Shape.tierOf(claim.bytes), TRIES);
        if (span == null) {
            span = unshared.find(claim.bytes, TRIES);
            if (span == null || !isCloseFit(span.size, claim.bytes)) {
                return false;
            }
        }
        cut(span, claim);
        return true;
    }

    private boolean isCloseFit(long regionSize, long bytes) {
        long slack = regionSize - bytes;
        // Where pages are large, a small piece must not take a whole one that others could share.
        return (regionSize == Pages.roundUp(bytes) && Shape.tierOf(bytes) > 0)
                || (slack <= bytes / 2 && slackBytes + slack <= peakBytes / SLACK_DIVISOR);
    }

    /** The last resort: searches every shared region for any gap that is large enough. */
    boolean takeAnyGap(Claim<R> claim) {
        settle();
        Span<R> span = findShared(claim.bytes, Shape.TIERS - 1, Integer.MAX_VALUE);
        if (span == null) {
            return false;
        }
        cut(span, claim);
        return true;
    }

    private @Nullable Span<R> findShared(long bytes, int highestTier, int tries) {
        Span<R> span = null;
        for (int tier = highestTier; span == null && tier >= 0; tier--) {
            span = sharedByTier.get(tier).find(bytes, tries);
        }
        return span;
    }

    /** Takes the start of an idle chunk. */
    void takeFrom(Chunk<R> chunk, Claim<R> claim) {
        settle();
        cut(chunk.first, claim);
    }

    private void cut(Span<R> span, Claim<R> claim) {
        Chunk<R> chunk = span.chunk;
        Bins<R> bins = binsOf(chunk);
        unlisted = span;
        bins.remove(span);
        if (chunk.shared && claim.bytes < span.size) {
            Span<R> rest = new Span<>(chunk, span.offset + claim.bytes, span.size - claim.bytes);
            rest.before = span;
            rest.after = span.after;
            if (span.after != null) {
                span.after.before = rest;
            }
            span.after = rest;
            span.size = claim.bytes;
            bins.add(rest);
        }
        if (chunk.pieces == 0) {
            removeIdle(chunk);
        }
        unlisted = null;
        span.taken = true;
        chunk.pieces++;
        pieces++;
        usedBytes += claim.bytes;
        slackBytes += span.size - claim.bytes;
        claim.span = span;
        claim.open = true;
    }

    /** Does nothing unless the claim is open. */
    void giveBack(Claim<R> claim) {
        settle();
        if (!claim.open) {
            return;
        }
        Span<R> span = requireNonNull(claim.span);
        if (span.chunk.pieces == 1) {
            addIdle(span.chunk);
        }
        claim.open = false;
        span.taken = false;
        span.chunk.pieces--;
        pieces--;
        usedBytes -= claim.bytes;
        slackBytes -= span.size - claim.bytes;
        unlisted = span;
    }

    /** Adds an idle chunk. */
    void add(Chunk<R> chunk) {
        settle();
        long peak = Math.max(peakBytes, registeredBytes + chunk.size);
        addIdle(chunk);
        registeredBytes += chunk.size;
        bytesByTier[chunk.tier] += chunk.size;
        peakBytes = peak;
        unlisted = chunk.first;
    }

    /** Retires idle chunks, oldest first, until no more than {@code bytes} are registered or none is idle. */
    void shrinkTo(long bytes) {
        while (oldestIdle != null && registeredBytes > bytes) {
            retire(oldestIdle);
        }
    }

    void retire(Chunk<R> idle) {
        settle();
        unlisted = idle.first;
        binsOf(idle).remove(idle.first);
        removeIdle(idle);
        unlisted = null;
        registeredBytes -= idle.size;
        bytesByTier[idle.tier] -= idle.size;
        idle.older = retired;
        retired = idle;
    }

    private void settle() {
        Span<R> span = unlisted;
        if (span == null) {
            return;
        }
        Bins<R> bins = binsOf(span.chunk);
        if (span.before != null && !span.before.taken) {
            span = span.before;
            unlisted = span;
        }
        bins.remove(span);
        for (Span<R> next = span.after; next != null && !next.taken; next = span.after) {
            bins.remove(next);
            span.size += next.size;
            span.after = next.after;
            if (next.after != null) {
                next.after.before = span;
            }
            next.before = null;
            next.after = null;
        }
        bins.add(span);
        unlisted = null;
    }

    private Bins<R> binsOf(Chunk<R> chunk) {
        return chunk.shared ? sharedByTier.get(chunk.tier) : unshared;
    }

    private void addIdle(Chunk<R> chunk) {
        if (newestIdle == null) {
            oldestIdle = chunk;
        } else {
            newestIdle.newer = chunk;
        }
        chunk.older = newestIdle;
        chunk.idleSince = tick;
        newestIdle = chunk;
        idleBytes += chunk.size;
    }

    private void removeIdle(Chunk<R> chunk) {
        if (chunk.older == null) {
            oldestIdle = chunk.newer;
        } else {
            chunk.older.newer = chunk.newer;
        }
        if (chunk.newer == null) {
            newestIdle = chunk.older;
        } else {
            chunk.newer.older = chunk.older;
        }
        chunk.older = null;
        chunk.newer = null;
        idleBytes -= chunk.size;
    }
}
