package io.github.verbs4j.rss;

import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.rss.internal.GroupSettings;
import java.util.List;
import java.util.stream.IntStream;

/** The sizes of one queue of a group. Immutable; each {@code with} gives a copy. */
public final class RssQueueOptions {
    private static final int MAX_DEPTH = 1 << 16;
    private static final int MAX_BUFFER = 1 << 16;
    private static final int MAX_PIECES = 16;
    private static final RssQueueOptions DEFAULTS = new RssQueueOptions(0, new int[0], 0);

    /** 0 if none was given: the default depends on how much memory can be locked. */
    final int depth;

    /** Empty if no size was given: the default depends on the traffic and the port. */
    private final int[] pieces;

    private final int sendDepth;

    private RssQueueOptions(int depth, int[] pieces, int sendDepth) {
        this.depth = depth;
        this.pieces = pieces;
        this.sendDepth = sendDepth;
    }

    /**
     * 256 buffers that fit the port's MTU, and no sending. If the locked-memory limit has no room for a group, its
     * queues get half as many buffers, and so on down to 16.
     */
    public static RssQueueOptions defaults() {
        return DEFAULTS;
    }

    /** How many packets it can hold, waiting or retained; up to 65,536. It drops what comes while it is full. */
    public RssQueueOptions withDepth(int packets) {
        return new RssQueueOptions(Ranges.check("A queue's depth", packets, 1, MAX_DEPTH), pieces, sendDepth);
    }

    /** The size of a buffer, up to 64 KiB. Longer packets are dropped. */
    public RssQueueOptions withBufferSize(int bytes) {
        return withPieces(bytes);
    }

    /**
     * In place of {@link #withBufferSize}: the size of each of up to 16 scatter entries that make up a buffer. The
     * hardware engine keeps each piece of all buffers together, headers with headers; in the software engine pieces are
     * views.
     */
    public RssQueueOptions withPieces(int... pieceSizes) {
        int[] sizes = pieceSizes.clone();
        Ranges.check("The number of a buffer's pieces", sizes.length, 1, MAX_PIECES);
        Ranges.check(
                "The size of a buffer",
                IntStream.of(sizes)
                        .map(size -> Ranges.check("The size of a buffer's piece", size, 1, MAX_BUFFER))
                        .sum(),
                1,
                MAX_BUFFER);
        return new RssQueueOptions(depth, sizes, sendDepth);
    }

    /** Gives it a {@link RssQueue#sender} with this many requests; 0 for none. */
    public RssQueueOptions withSendDepth(int requests) {
        return new RssQueueOptions(depth, pieces, Ranges.check("A queue's send depth", requests, 0, MAX_DEPTH));
    }

    /** Its sizes, with these in place of any that were not given. */
    GroupSettings.Queue withDefaults(int defaultDepth, int defaultBufferSize) {
        return new GroupSettings.Queue(
                depth == 0 ? defaultDepth : depth,
                pieces.length == 0
                        ? List.of(defaultBufferSize)
                        : IntStream.of(pieces).boxed().toList(),
                sendDepth);
    }
}
