package io.github.verbs4j.internal.allocator;

import io.github.verbs4j.internal.support.Pages;

/**
 * What kind of region to register for a piece.
 *
 * <p>A region stays pinned until its last piece closes, and pieces cannot move. So pieces are sorted into tiers by
 * size, and a region is for one tier. A piece that would take much of a region gets one to itself, which can be given
 * back as soon as the piece closes, and made again in another size.
 */
record Shape(long size, int tier, boolean shared) {
    static final int TIERS = 4;
    static final long SMALLEST_REGION = 256 << 10;
    static final long LARGEST_SHARED = 64 << 20;

    private static final int FEWEST_SHARING = 8;

    /** The tiers end at 32 KiB, 512 KiB and 8 MiB. */
    static int tierOf(long bytes) {
        return bytes <= 32 << 10 ? 0 : bytes <= 512 << 10 ? 1 : bytes <= 8 << 20 ? 2 : 3;
    }

    /**
     * The largest region within {@code most} bytes, or else the smallest that holds the piece. It takes a whole number
     * of such pieces, since more of the same size are likely to follow.
     */
    static Shape of(long bytes, long most) {
        int tier = tierOf(bytes);
        long pieces = Math.max(1, most / bytes);
        boolean shared = tier == 0 || pieces >= FEWEST_SHARING;
        return new Shape(Pages.roundUp(shared ? pieces * bytes : bytes), tier, shared);
    }
}
