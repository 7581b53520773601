package io.github.verbs4j.examples;

import io.github.verbs4j.Completion;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionManager;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;

/**
 * Writes text into the memory of a {@link HelloServer}. Its arguments are the server's address, its port and the text.
 */
public final class HelloClient {
    private HelloClient() {}

    public static void main(String[] arguments) throws Exception {
        InetSocketAddress server = new InetSocketAddress(arguments[0], Integer.parseInt(arguments[1]));
        byte[] text = arguments[2].getBytes(StandardCharsets.UTF_8);
        CmOptions options = CmOptions.defaults().withTimeout(Duration.ofMinutes(1));
        try (ConnectionManager manager = ConnectionManager.open()) {
            Connection connection = manager.connect(server, options);
            RemoteBuffer inbox = RemoteBuffer.readFrom(ByteBuffer.wrap(connection.privateData()));

            MemoryRegion source = connection.domain().allocate(4096);
            source.buffer(0, text.length).put(text);
            RcQueuePair pair = connection.queuePair();
            pair.write(1, source, 0, text.length, inbox, 0, SendFlags.UNSIGNALLED);
            pair.send(2, source, 0, 0);
            pair.sendCompletions().awaitOne(Completion::requireSuccess, Duration.ofSeconds(30));
        }
    }
}
