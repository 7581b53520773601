package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.Settings;
import io.github.verbs4j.stream.internal.Stream;
import java.util.concurrent.TimeUnit;

/**
 * Goes on sending the messages that were flushed before a channel was closed, or its output shut down.
 *
 * <p>A TCP socket takes a buffer's worth of bytes at once, so programs write and then close without waiting. A stream
 * takes only what its peer has offered room for, and getting more takes a round trip. A drain gives the peer that time.
 */
final class Drain {
    /** How long a peer that has said that its buffers are full is given to read on. */
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** How long one that has said nothing is given. Its process may be paused, where TCP's kernel would go on. */
    private static final long SILENCE_NANOS = TimeUnit.SECONDS.toNanos(25);

    /** The most that Linux lets a TCP socket's send buffer grow to, by default. */
    private static final int LARGEST_TCP_BUFFER = 4 << 20;

    private final StreamWriter writer;
    private final Stream stream;
    private final long startNanos = System.nanoTime();

    /** Up to this position the drain goes on however slow the peer is. */
    private final long guaranteed;

    /** Up to this one it goes on if that is quick. */
    private final long furthest;

    Drain(StreamWriter writer, Stream stream) {
        this.writer = writer;
        this.stream = stream;
        Settings settings = stream.settings();
        long buffers = (long) settings.receiveBuffer() + settings.sendBuffer();
        guaranteed = writer.position() + buffers;
        furthest = writer.position() + Math.max(buffers, LARGEST_TCP_BUFFER);
        writer.refuseLaterMessages();
    }

    /**
     * Whether there are messages to send, and a peer that may yet take them. One that has been silent for too long is
     * reset, since TCP might have taken the messages, and an orderly end would hide that they are missing.
     */
    static boolean keepsTrying(StreamWriter writer, Stream stream) {
        if (!writer.hasUnsent()) {
            return false;
        }
        if (writer.stalledNanos() < PATIENCE_NANOS || (stream.poll() & Stream.WRITABLE) != 0) {
            return true;
        }
        if (stream.isPeerFull()) {
            return false;
        }
        if (writer.stalledNanos() < SILENCE_NANOS) {
            return true;
        }
        stream.discard();
        return false;
    }

    /** Sends what the stream takes, and returns whether the drain is over. Netty fails any message that is left. */
    boolean advance() {
        try {
            writer.send();
        } catch (Exception failure) {
            writer.failFlushed(failure);
            return true;
        }
        long limit = System.nanoTime() - startNanos < PATIENCE_NANOS ? furthest : guaranteed;
        return writer.position() >= limit || !keepsTrying(writer, stream);
    }
}
