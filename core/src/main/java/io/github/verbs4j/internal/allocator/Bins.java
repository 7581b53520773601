package io.github.verbs4j.internal.allocator;

import org.jspecify.annotations.Nullable;

/**
 * Free spans in lists by size, sixteen to each power of two, with bitmaps of the lists that are not empty: two-level
 * segregated fit. Each change is made by stores alone, so an {@link Error} cannot leave a list broken.
 */
final class Bins<R> {
    private static final int STEP_BITS = 4;
    private static final int STEPS = 1 << STEP_BITS;

    @SuppressWarnings("unchecked")
    private final @Nullable Span<R>[] heads = (Span<R>[]) new Span<?>[Long.SIZE * STEPS];

    private final int[] stepsInUse = new int[Long.SIZE];
    private long powersInUse;

    private static int binOf(long size) {
        int power = Long.SIZE - 1 - Long.numberOfLeadingZeros(size);
        return power * STEPS + ((int) (size >>> (power - STEP_BITS)) & (STEPS - 1));
    }

    /**
     * One of the smallest spans that have at least {@code size} bytes, or null. The list for that size also has spans
     * that are a little too small, and only the first {@code tries} of it are looked at.
     */
    @Nullable
    Span<R> find(long size, int tries) {
        int bin = binOf(size);
        Span<R> similar = heads[bin];
        for (int tried = 0; similar != null && tried < tries; tried++) {
            if (similar.size >= size) {
                return similar;
            }
            similar = similar.nextFree;
        }
        return firstAbove(bin);
    }

    private @Nullable Span<R> firstAbove(int bin) {
        int power = bin >>> STEP_BITS;
        int steps = stepsInUse[power] & (-2 << (bin & (STEPS - 1)));
        if (steps == 0) {
            long powers = powersInUse & (-2L << power);
            if (powers == 0) {
                return null;
            }
            power = Long.numberOfTrailingZeros(powers);
            steps = stepsInUse[power];
        }
        return heads[power * STEPS + Integer.numberOfTrailingZeros(steps)];
    }

    void add(Span<R> span) {
        int bin = binOf(span.size);
        Span<R> head = heads[bin];
        if (head != null) {
            head.previousFree = span;
        }
        span.nextFree = head;
        span.bin = bin;
        heads[bin] = span;
        stepsInUse[bin >>> STEP_BITS] |= 1 << (bin & (STEPS - 1));
        powersInUse |= 1L << (bin >>> STEP_BITS);
    }

    /** Does nothing to a span that is in no list. */
    void remove(Span<R> span) {
        int bin = span.bin;
        if (bin == Span.UNLISTED) {
            return;
        }
        Span<R> previous = span.previousFree;
        Span<R> next = span.nextFree;
        if (next != null) {
            next.previousFree = previous;
        }
        if (previous != null) {
            previous.nextFree = next;
        } else {
            heads[bin] = next;
        }
        if (heads[bin] == null) {
            int power = bin >>> STEP_BITS;
            stepsInUse[power] &= ~(1 << (bin & (STEPS - 1)));
            if (stepsInUse[power] == 0) {
                powersInUse &= ~(1L << power);
            }
        }
        span.previousFree = null;
        span.nextFree = null;
        span.bin = Span.UNLISTED;
    }
}
