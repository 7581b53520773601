package io.github.verbs4j.examples;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionManager;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HexFormat;

/** Reads a whole file from a {@link FileServer}, a piece at a time, without the server's CPU. */
final class FileClient {
    private static final int PIECE = 1 << 16;
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private FileClient() {}

    /** Returns the digest of what it read, having checked it against the server's. */
    static String fetch(ConnectionManager manager, InetSocketAddress server) throws InterruptedException, IOException {
        try (Connection connection = manager.connect(server);
                MemoryRegion buffer = connection.domain().allocate(PIECE, Access.LOCAL_WRITE)) {
            RcQueuePair pair = connection.queuePair();
            pair.receive(0, buffer, 0, FileServer.ANSWER_BYTES);
            pair.send(0, buffer, 0, 0);
            finish(pair.sendCompletions());
            finish(pair.receiveCompletions());

            byte[] where = new byte[RemoteBuffer.BYTES];
            byte[] expected = new byte[FileServer.DIGEST_BYTES];
            buffer.buffer(0, FileServer.ANSWER_BYTES).get(where).get(expected);
            RemoteBuffer file = RemoteBuffer.fromBytes(where);
            MessageDigest digest = FileServer.newDigest();
            for (long offset = 0; offset < file.size(); offset += PIECE) {
                int length = (int) Math.min(PIECE, file.size() - offset);
                pair.read(offset, buffer, 0, length, file, offset);
                finish(pair.sendCompletions());
                digest.update(buffer.buffer(0, length));
            }
            if (!MessageDigest.isEqual(digest.digest(), expected)) {
                throw new IOException("What was read does not have the server's digest");
            }
            return HexFormat.of().formatHex(expected);
        }
    }

    private static void finish(CompletionQueue queue) throws InterruptedException, IOException {
        if (queue.await(Completion::requireSuccess, 1, TIMEOUT) == 0) {
            throw new IOException("The server did not answer within " + TIMEOUT);
        }
    }
}
