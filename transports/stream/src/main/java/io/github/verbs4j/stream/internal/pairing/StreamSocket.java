package io.github.verbs4j.stream.internal.pairing;

import io.github.verbs4j.stream.internal.Settings;
import io.github.verbs4j.stream.internal.Stream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * A stream that stands in for a TCP connection: it has that connection's addresses, and the calls of a non-blocking
 * socket. One thread at a time may read, and one may write.
 */
public record StreamSocket(Stream stream, InetSocketAddress local, InetSocketAddress remote) {
    /** Returns 0 if nothing has come, and -1 after the last byte. */
    public int read(ByteBuffer target) throws IOException {
        if (target.isReadOnly()) {
            throw new IllegalArgumentException("Read-only buffer");
        }
        return target.hasRemaining() ? stream.read(target) : 0;
    }

    public long read(ByteBuffer[] targets, int offset, int length) throws IOException {
        for (int i = offset; i < offset + length; i++) {
            if (targets[i].isReadOnly()) {
                throw new IllegalArgumentException("Read-only buffer");
            }
        }
        long total = 0;
        // Asking for more than is there might find a failure, which would hide the count.
        for (int i = offset; i < offset + length && (total == 0 || stream.available() > 0); i++) {
            total += read(targets[i]);
            if (targets[i].hasRemaining()) {
                break;
            }
        }
        return total;
    }

    /**
     * Takes what the peer has room for, and returns how much.
     *
     * @param keepsRest whether to take the rest too if the send buffer holds it, for a caller that will not wait
     */
    public int write(ByteBuffer source, boolean keepsRest) throws IOException {
        int size = source.remaining();
        return size == 0 || stream.trySend(source) ? size : (int) write(new ByteBuffer[] {source}, 0, 1, keepsRest);
    }

    /** The same. Small buffers leave together. */
    public long write(ByteBuffer[] sources, int offset, int length, boolean keepsRest) throws IOException {
        long size = 0;
        for (int i = offset; i < offset + length; i++) {
            size += sources[i].remaining();
        }
        long left = size;
        try {
            for (int i = offset; i < offset + length; i++) {
                ByteBuffer source = sources[i];
                left -= take(source, left - source.remaining(), keepsRest);
                if (source.hasRemaining()) {
                    break;
                }
            }
        } catch (VirtualMachineError shortage) {
            // The caller cannot tell how much was taken, and would repeat bytes or leave some out.
            stream.errorFlag.raised = true;
            throw shortage;
        } finally {
            stream.flush();
        }
        return size - left;
    }

    private int take(ByteBuffer source, long following, boolean keepsRest) throws IOException {
        int size = source.remaining();
        while (source.hasRemaining() && stream.append(source) > 0) {
            // Each full transfer has left.
        }
        if (source.hasRemaining() && keepsRest) {
            stream.keep(source, following);
        }
        return size - source.remaining();
    }

    /** Takes the sizes of a TCP socket's buffers, where those are larger than a stream's. */
    public void fitBuffers(int receiveBytes, int sendBytes) {
        Settings now = stream.settings();
        stream.resizeBuffers(
                Math.max(now.receiveBuffer(), Settings.nearestBuffer(receiveBytes)),
                Math.max(now.sendBuffer(), Settings.nearestBuffer(sendBytes)));
    }

    /** Closes it as {@code SO_LINGER} says, and so waits only if that is above 0. */
    public void close(int lingerSeconds) {
        CompletableFuture<Boolean> closed = lingerSeconds == 0 ? stream.abort() : stream.close();
        if (lingerSeconds > 0) {
            closed.completeOnTimeout(false, lingerSeconds, TimeUnit.SECONDS).join();
        }
    }
}
