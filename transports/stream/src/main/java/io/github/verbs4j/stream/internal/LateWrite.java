package io.github.verbs4j.stream.internal;

import java.net.SocketException;
import java.nio.ByteBuffer;

/**
 * Decides on a write that comes after the peer has closed. TCP takes the first one, so a program that answers a part of
 * a reply expects to go on and read the rest. While bytes are unread, the first is therefore dropped in silence here
 * too. Any other is refused.
 */
final class LateWrite {
    private int dropped;
    private boolean ended;

    /** Drops all of {@code source}, which may be one of several parts of the write, and returns its size. */
    int drop(ByteBuffer source, boolean hasUnread, int sendBuffer) throws SocketException {
        int count = source.remaining();
        if (ended || !hasUnread || count > sendBuffer - dropped) {
            throw new SocketException("Broken pipe");
        }
        dropped += count;
        source.position(source.limit());
        return count;
    }

    /** A write is complete. */
    void end() {
        ended = dropped > 0;
    }

    boolean hasDropped() {
        return dropped > 0;
    }
}
