package io.github.verbs4j;

import io.github.verbs4j.internal.support.Ranges;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Hands out the equal pieces of one region, by their offsets. Any thread may take and return them, and neither
 * allocates nor blocks.
 */
public final class BufferPool {
    /** What {@link #acquire} returns when every buffer is taken. */
    public static final long NONE = -1;

    private static final int MAX_BUFFERS = 1 << 26;
    private static final int END = -1;
    private static final int TAKEN = -2;
    private static final long CHANGE = 1L << Integer.SIZE;

    private final MemoryRegion region;
    private final int bufferSize;
    private final AtomicIntegerArray next;

    /** The first free buffer, under a count of changes that tells a stale view of it from a fresh one. */
    private final AtomicLong top = new AtomicLong();

    /** Divides {@code region} into as many buffers as fit, up to 2^26. */
    public BufferPool(MemoryRegion region, int bufferSize) {
        this.region = region;
        this.bufferSize =
                Ranges.check("A buffer size", bufferSize, 1, (int) Math.min(region.size(), Integer.MAX_VALUE));
        int count = Ranges.check(
                "The number of buffers", (int) Math.min(region.size() / bufferSize, Integer.MAX_VALUE), 1, MAX_BUFFERS);
        next = new AtomicIntegerArray(count);
        for (int i = 0; i < count; i++) {
            next.setPlain(i, i + 1 < count ? i + 1 : END);
        }
    }

    /** The region that the offsets are in. */
    public MemoryRegion region() {
        return region;
    }

    /** The size of each buffer. */
    public int bufferSize() {
        return bufferSize;
    }

    /** How many buffers there are in all. */
    public int capacity() {
        return next.length();
    }

    /** Takes a buffer. Returns its offset, which makes a good request id, or {@link #NONE}. */
    public long acquire() {
        while (true) {
            long seen = top.get();
            int index = (int) seen;
            if (index == END) {
                return NONE;
            }
            if (replaceTop(seen, next.get(index))) {
                next.setRelease(index, TAKEN);
                return (long) index * bufferSize;
            }
        }
    }

    /**
     * Returns a buffer.
     *
     * @throws IllegalArgumentException unless a buffer at that offset is taken
     */
    public void release(long offset) {
        long index = offset / bufferSize;
        if (offset < 0
                || offset % bufferSize != 0
                || index >= capacity()
                || !next.compareAndSet((int) index, TAKEN, END)) {
            throw new IllegalArgumentException("No buffer at offset " + offset + " is taken from this pool");
        }
        long seen;
        do {
            seen = top.get();
            next.setRelease((int) index, (int) seen);
        } while (!replaceTop(seen, (int) index));
    }

    private boolean replaceTop(long seen, int index) {
        return top.compareAndSet(seen, ((seen & -CHANGE) + CHANGE) | Integer.toUnsignedLong(index));
    }
}
