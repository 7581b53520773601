package io.github.verbs4j.stream.internal;

import java.nio.ByteBuffer;
import java.util.LinkedList;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Unread bytes that have been moved out of a stream's ring to the heap. Peers decide how much they send, so all streams
 * together keep to a share of the heap.
 */
final class Overflow {
    private static final long SHARE = Runtime.getRuntime().maxMemory() / 8;
    private static final AtomicLong HELD_BY_ALL = new AtomicLong();

    /** Linked, since an ArrayDeque that cannot grow loses what it holds. */
    @SuppressWarnings("JdkObsolete")
    private final Queue<ByteBuffer> pieces = new LinkedList<>();

    static boolean hasRoom() {
        return HELD_BY_ALL.get() < SHARE;
    }

    /** Peers with large send buffers get only half of the share, so that they cannot crowd the others out. */
    static boolean hasRoomToSpare() {
        return HELD_BY_ALL.get() < SHARE / 2;
    }

    boolean isEmpty() {
        return pieces.isEmpty();
    }

    /** Copies bytes to the end, and returns false if the heap is full. */
    boolean add(ByteBuffer source, int offset, int count) {
        try {
            pieces.add(ByteBuffer.allocate(count).put(0, source, offset, count));
        } catch (OutOfMemoryError heapIsFull) {
            return false;
        }
        HELD_BY_ALL.addAndGet(count);
        return true;
    }

    /** Moves up to {@code most} bytes to index {@code at} of {@code target}, and returns how many. */
    int read(ByteBuffer target, int at, int most) {
        ByteBuffer first = pieces.element();
        int count = Math.min(most, first.remaining());
        target.put(at, first, first.position(), count);
        if (!first.position(first.position() + count).hasRemaining()) {
            removeFirst();
        }
        return count;
    }

    void clear() {
        while (!pieces.isEmpty()) {
            removeFirst();
        }
    }

    private void removeFirst() {
        HELD_BY_ALL.addAndGet(-pieces.remove().capacity());
    }
}
