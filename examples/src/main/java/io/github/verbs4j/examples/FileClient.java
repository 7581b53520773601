package io.github.verbs4j.examples;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionManager;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HexFormat;
import java.util.concurrent.TimeoutException;

/** Reads a whole file from a {@link FileServer}, a piece at a time, without the server's CPU. */
final class FileClient {
    private static final int PIECE = 1 << 16;
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private FileClient() {}

    /** Returns the digest of what it read, having checked it against the server's. */
    static String fetch(ConnectionManager manager, InetSocketAddress server)
            throws InterruptedException, IOException, TimeoutException {
        try (Connection connection = manager.connect(server);
                MemoryRegion buffer = connection.domain().allocate(PIECE, Access.LOCAL_WRITE)) {
            RcQueuePair pair = connection.queuePair();
            pair.receive(0, buffer, 0, FileServer.ANSWER_BYTES);
            pair.send(0, buffer, 0, 0);
            pair.sendCompletions().awaitOne(Completion::requireSuccess, TIMEOUT);
            pair.receiveCompletions().awaitOne(Completion::requireSuccess, TIMEOUT);

            ByteBuffer answer = buffer.buffer(0, FileServer.ANSWER_BYTES);
            RemoteBuffer file = RemoteBuffer.readFrom(answer);
            byte[] expected = new byte[FileServer.DIGEST_BYTES];
            answer.get(expected);
            MessageDigest digest = FileServer.newDigest();
            for (long offset = 0; offset < file.size(); offset += PIECE) {
                int length = (int) Math.min(PIECE, file.size() - offset);
                pair.read(offset, buffer, 0, length, file, offset);
                pair.sendCompletions().awaitOne(Completion::requireSuccess, TIMEOUT);
                digest.update(buffer.buffer(0, length));
            }
            if (!MessageDigest.isEqual(digest.digest(), expected)) {
                throw new IOException("What was read does not have the server's digest");
            }
            return HexFormat.of().formatHex(expected);
        }
    }
}
