package org.example.fetch;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.error.VerbsException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.time.Duration;
import java.util.concurrent.TimeoutException;

/** Copies a {@link FileOffer}'s file with one-sided reads, keeping several in flight while it writes out the oldest. */
public final class Fetcher {
    /** How many bytes each read asks for. */
    public static final int CHUNK = 1 << 16;

    /** How many reads are in flight. */
    public static final int WINDOW = 8;

    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private Fetcher() {}

    /**
     * Writes the file that {@code server} offers to {@code sink}, a blocking channel, and returns its size.
     *
     * @param maxSize the largest file to take, since a server can claim any size
     * @throws IOException if the server cannot be reached, offers no such file, or goes away
     */
    public static long fetch(
            ConnectionManager manager, InetSocketAddress server, WritableByteChannel sink, long maxSize)
            throws IOException, InterruptedException {
        try (Connection connection = manager.connect(server);
                MemoryRegion ring = connection.domain().allocate(WINDOW * CHUNK, Access.LOCAL_WRITE)) {
            RemoteBuffer file = offerOf(connection);
            if (file.size() > maxSize) {
                throw new IOException(server + " offers " + file.size() + " bytes, and the limit is " + maxSize);
            }
            copy(connection.queuePair(), file, ring, sink);
            return file.size();
        } catch (VerbsException | TimeoutException e) {
            throw new IOException("Cannot fetch from " + server, e);
        }
    }

    private static RemoteBuffer offerOf(Connection connection) throws IOException {
        try {
            return RemoteBuffer.readFrom(ByteBuffer.wrap(connection.privateData()));
        } catch (IllegalArgumentException e) {
            throw new IOException(connection.remoteAddress() + " offers no file", e);
        }
    }

    private static void copy(RcQueuePair pair, RemoteBuffer file, MemoryRegion ring, WritableByteChannel sink)
            throws IOException, InterruptedException, TimeoutException {
        long requested = 0;
        for (long written = 0; written < file.size(); written += chunkAt(written, file)) {
            while (requested < file.size() && requested - written < ring.size()) {
                int length = chunkAt(requested, file);
                pair.read(requested, ring, requested % ring.size(), length, file, requested);
                requested += length;
            }
            // Reads complete in the order that they were posted, so this is the oldest.
            pair.sendCompletions().awaitOne(Completion::requireSuccess, TIMEOUT);
            ByteBuffer chunk = ring.buffer(written % ring.size(), chunkAt(written, file));
            while (chunk.hasRemaining()) {
                sink.write(chunk);
            }
        }
    }

    private static int chunkAt(long offset, RemoteBuffer file) {
        return (int) Math.min(CHUNK, file.size() - offset);
    }
}
