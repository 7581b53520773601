package io.github.verbs4j.rss;

import java.util.stream.IntStream;

/** The sizes of one queue of a group. Immutable; each {@code with} gives a copy. */
public final class QueueOptions {
    private static final int MAX_DEPTH = 1 << 16;
    private static final int MAX_BUFFER = 1 << 16;
    private static final int MAX_PIECES = 16;
    private static final QueueOptions DEFAULTS = new QueueOptions(256, new int[] {2048}, 0);

    final int depth;
    final int[] pieces;
    final int sendDepth;

    private QueueOptions(int depth, int[] pieces, int sendDepth) {
        this.depth = depth;
        this.pieces = pieces;
        this.sendDepth = sendDepth;
    }

    /** 256 buffers of 2048 bytes, and no sending. */
    public static QueueOptions defaults() {
        return DEFAULTS;
    }

    /** How many packets it can hold, waiting or retained; up to 65,536. It drops what comes while it is full. */
    public QueueOptions withDepth(int packets) {
        return new QueueOptions(check("A queue's depth", packets, 1, MAX_DEPTH), pieces, sendDepth);
    }

    /**
     * The size of a buffer, up to 64 KiB, or of each of up to 16 scatter entries that make one up. Longer packets are
     * dropped. The hardware engine keeps each piece of all buffers together, headers with headers; in the software
     * engine pieces are views.
     */
    public QueueOptions withBuffer(int... pieceSizes) {
        int[] sizes = pieceSizes.clone();
        check("The number of a buffer's pieces", sizes.length, 1, MAX_PIECES);
        check(
                "The size of a buffer",
                IntStream.of(sizes)
                        .map(size -> check("The size of a buffer's piece", size, 1, MAX_BUFFER))
                        .sum(),
                1,
                MAX_BUFFER);
        return new QueueOptions(depth, sizes, sendDepth);
    }

    /** Gives it a {@link RssQueue#sender} with this many requests; 0 for none. */
    public QueueOptions withSendDepth(int requests) {
        return new QueueOptions(depth, pieces, check("A queue's send depth", requests, 0, MAX_DEPTH));
    }

    int bufferSize() {
        return IntStream.of(pieces).sum();
    }

    static int check(String name, int value, int least, int most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(name + " must be from " + least + " to " + most + ", not " + value);
        }
        return value;
    }
}
