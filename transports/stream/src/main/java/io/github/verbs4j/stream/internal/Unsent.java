package io.github.verbs4j.stream.internal;

import java.nio.ByteBuffer;

/**
 * Bytes that a non-blocking write has taken before the peer had room, as TCP's send buffer does. Whoever polls the
 * stream sends them on. Closing and exiting wait for that, and ask the peer's library to take them unread.
 */
final class Unsent {
    /** Well within what a peer holds on request, on top of the send buffer that it holds anyway. */
    private static final int MOST = 1 << 20;

    private final Overflow pieces = new Overflow();
    private int size;

    boolean isEmpty() {
        return size == 0;
    }

    int size() {
        return size;
    }

    /** Takes all of {@code source} if that and {@code following} more bytes fit, and else none. */
    void add(ByteBuffer source, long following, int sendBuffer) {
        int count = source.remaining();
        if (size + following + count <= Math.min(sendBuffer, MOST)
                && Overflow.hasRoom()
                && pieces.add(source, source.position(), count)) {
            size += count;
            source.position(source.limit());
        }
    }

    /** Moves up to {@code most} bytes to index {@code at} of {@code target}, and returns how many. */
    int moveTo(ByteBuffer target, int at, int most) {
        int count = Math.min(most, size);
        for (int moved = 0; moved < count; ) {
            moved += pieces.read(target, at + moved, count - moved);
        }
        size -= count;
        return count;
    }

    /** Frees the bytes of a stream that has ended. They still count as unsent. */
    void discard() {
        pieces.clear();
    }
}
