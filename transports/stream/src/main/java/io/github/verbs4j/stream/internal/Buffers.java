package io.github.verbs4j.stream.internal;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.error.VerbsException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.TimeUnit;

/**
 * A stream's registered memory. It starts as one small region, with a page for the protocol, a receive ring and a send
 * buffer. Larger buffers are registered only when traffic calls for them, and a stream that cannot get them goes on
 * with those that it has.
 *
 * <p>The peer can write anywhere in the first region, so nothing that is read from there is trusted.
 */
final class Buffers implements AutoCloseable {
    /** A range of a region. The position and limit of {@code bytes} never move. */
    record Buffer(MemoryRegion region, int offset, int size, ByteBuffer bytes, RemoteBuffer remote) {
        Buffer(MemoryRegion region, int offset, int size) {
            this(
                    region,
                    offset,
                    size,
                    region.buffer(offset, size).order(ByteOrder.nativeOrder()),
                    region.remoteBuffer().slice(offset, size));
        }
    }

    private static final int PAGE = 4096;
    private static final int FIRST_SIZE = 16 << 10;
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** The most that a stream starts with. */
    static final int FIRST_REGION = PAGE + 2 * FIRST_SIZE;

    /** Holds the table of targets, and the messages that are not immediate data. */
    final Buffer control;

    final Buffer firstHalf;
    final Buffer secondHalf;
    final Buffer send;

    private final ProtectionDomain domain;
    private final LockedMemory.Account account = new LockedMemory.Account();
    private long nextTry = System.nanoTime();

    Buffers(ProtectionDomain domain, Settings settings) {
        this.domain = domain;
        int half = Math.min(settings.receiveBuffer(), FIRST_SIZE) / 2;
        int sendSize = Math.min(settings.sendBuffer(), FIRST_SIZE);
        MemoryRegion region = domain.allocate(PAGE + 2L * half + sendSize, Access.REMOTE_WRITE);
        control = new Buffer(region, 0, PAGE);
        firstHalf = new Buffer(region, PAGE, half);
        secondHalf = new Buffer(region, PAGE + half, half);
        send = new Buffer(region, PAGE + 2 * half, sendSize);
        account.open(region.size());
    }

    /** A new buffer to use in place of {@code current}, or {@code current} if there is no memory for one. */
    Buffer replace(Buffer current, int size, Access access) {
        if (System.nanoTime() - nextTry < 0) {
            return current;
        }
        try {
            if (size < current.size() || LockedMemory.canSpare(size, domain)) {
                Buffer next = new Buffer(domain.allocate(size, access), 0, size);
                account.add(size);
                return next;
            }
        } catch (VerbsException | OutOfMemoryError shortage) {
            // The stream goes on as it is.
        }
        nextTry = System.nanoTime() + RETRY_NANOS;
        return current;
    }

    /** Frees a buffer that has been replaced, and that neither device will touch again. */
    void release(Buffer replaced) {
        if (!replaced.region.equals(control.region)) {
            replaced.region.close();
            account.add(-replaced.size);
        }
    }

    /** After closing the domain, which frees the regions. */
    @Override
    public void close() {
        account.close();
    }
}
